! What makes a kernel's metadata valid Fortran.
module argument_mod
  implicit none

  ! The function spaces are in the order of the library's families.
  enum, bind(c)
    enumerator :: v0, v1, v2, v2v, v3, vtheta, any_space, r_scalar, i_scalar
    enumerator :: gh_read, gh_write, gh_rw, gh_inc, gh_sum
    enumerator :: fe, pointwise, cells, dofs
  end enum

  type :: arg_type
    integer :: access, space
    integer :: stencil = fe
    logical :: basis = .false., diff_basis = .false., gaussian_quadrature = .false.
  end type
end module

module kernel_mod
  implicit none

  type :: kernel_type
  end type
end module
