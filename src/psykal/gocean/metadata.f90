! What makes a kernel's metadata valid Fortran. Only the generator reads the values.
module kind_params_mod
  implicit none
  integer, parameter :: go_wp = selected_real_kind(12, 307)
end module

module argument_mod
  implicit none

  enum, bind(c)
    enumerator :: go_read, go_write, go_readwrite, go_inc
    enumerator :: go_cu, go_cv, go_ct, go_cf, go_every, go_r_scalar, go_i_scalar
    enumerator :: go_grid_area_t, go_grid_area_u, go_grid_area_v, go_grid_mask_t
    enumerator :: go_grid_dx_t, go_grid_dx_u, go_grid_dx_v, go_grid_dx_const
    enumerator :: go_grid_dy_t, go_grid_dy_u, go_grid_dy_v, go_grid_dy_const
    enumerator :: go_grid_lat_u, go_grid_lat_v, go_grid_nx, go_grid_ny
    enumerator :: go_grid_x_min_index, go_grid_x_max_index, go_grid_y_min_index, go_grid_y_max_index
  end enum

  type :: go_stencil
    integer :: first_row, second_row, third_row
  end type

  type :: go_arg
    integer :: arg_intent, element
    type(go_stencil) :: stencil_type = go_stencil(0, 0, 0)
  end type
end module

module kernel_mod
  use argument_mod
  implicit none

  enum, bind(c)
    enumerator :: go_internal_pts, go_external_pts, go_all_pts, go_dofs
    enumerator :: go_orthogonal_regular, go_orthogonal_curvilinear
  end enum

  type(go_stencil), parameter :: go_pointwise = go_stencil(000, 010, 000)

  type :: kernel_type
  end type
end module

! The first metadata had no prefixes. Its names are apart, since they would clash with a model's.
module early_kernel_mod
  use kind_params_mod, only: wp => go_wp
  use kernel_mod, only: kernel_type, arg => go_arg, pointwise => go_pointwise, &
                        read => go_read, write => go_write, readwrite => go_readwrite, &
                        cu => go_cu, cv => go_cv, ct => go_ct, cf => go_cf, every => go_every, &
                        r => go_r_scalar, r_scalar => go_r_scalar, i_scalar => go_i_scalar, &
                        dofs => go_dofs, internal_pts => go_internal_pts, &
                        external_pts => go_external_pts, all_pts => go_all_pts
end module
