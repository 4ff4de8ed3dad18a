module gungho_bindings
  use, intrinsic :: iso_c_binding
  implicit none

  type, bind(c) :: mesh_tables
    type(c_ptr) :: handle = c_null_ptr, in_turn = c_null_ptr
    type(c_ptr) :: patches = c_null_ptr, colours = c_null_ptr
    integer(c_int) :: whole_cells = 0, owned_cells = 0, cells = 0, layers = 0
    integer(c_int) :: patch_count = 0, colour_count = 0
  end type

  type, bind(c) :: space_tables
    type(c_ptr) :: handle, map, orientations, basis, diff_basis, nodes, weights
    integer(c_int64_t) :: whole_dofs
    integer(c_int) :: ndf, owned_dofs, stored_dofs, components, slope_components, is_continuous
  end type

  interface
    integer(c_int) function c_mesh(made, is_sphere, cells, layers, size) &
      bind(c, name="heddle_columns_make")
      import
      type(mesh_tables), intent(out) :: made
      integer(c_int), value :: is_sphere, layers
      integer(c_int), intent(in) :: cells(2)
      real(c_double), intent(in) :: size(3)
    end function
    integer(c_int) function c_space(made, mesh, family, order, points) &
      bind(c, name="heddle_elements_make")
      import
      type(space_tables), intent(out) :: made
      type(c_ptr), value :: mesh
      integer(c_int), value :: family, order, points
    end function
    integer(c_int) function c_positions(space, positions) bind(c, name="heddle_elements_positions")
      import
      type(c_ptr), value :: space
      real(c_double), intent(out) :: positions(3, *)
    end function
    integer(c_int) function c_exchange(space, data, level) bind(c, name="heddle_elements_exchange")
      import
      type(c_ptr), value :: space
      real(c_double), intent(inout) :: data(*)
      integer(c_int), value :: level
    end function
    integer(c_int) function c_gather(space, data, whole) bind(c, name="heddle_elements_gather")
      import
      type(c_ptr), value :: space
      real(c_double), intent(in) :: data(*)
      real(c_double), intent(inout) :: whole(*)
    end function
  end interface
end module
