module gungho_fields
  use gungho_bindings, only: c_associated, c_exchange, c_gather, c_positions
  use gungho_spaces
  use heddle_job, only: get_num_ranks, on_master, refuse, settle
  implicit none
  private
  public :: field_type, field_link, are_apart, coordinate_field

  integer, parameter :: only_owned = -1

  ! The dofs that the rank owns come first in `data`.
  type :: field_type
    type(function_space_type) :: vspace
    type(gaussian_quadrature_type), pointer :: gaussian_quadrature => null()
    real(dp), allocatable :: data(:)
    ! How far its values are right: at 0 for the rank's own cells, and at 1 for the ring around them.
    integer, private :: clean_depth = only_owned
  contains
    procedure :: assign, gather, set_dirty
    ! For the layer.
    procedure :: get_nlayers, get_ncell, get_ndofs, get_route
    procedure :: get_owned_cells, get_owned_dofs, get_halo_route, is_dirty, halo_exchange
    procedure :: require_space, require_space_of, require_mesh_of
  end type

  interface field_type
    module procedure new_field
  end interface

  type :: field_link
    type(field_type), pointer :: to
  end type

  abstract interface
    real(dp) function of_position(position)
      import
      real(dp), intent(in) :: position(3)
    end function
  end interface

contains

  type(field_type) function new_field(space) result(field)
    type(function_space_type), intent(in) :: space
    if (.not. associated(space%tables)) call refuse("make a space with function_space_type first")
    field%vspace = space
    field%gaussian_quadrature => space%gaussian_quadrature
    allocate (field%data(space%tables%stored_dofs), source=0.0_dp)
  end function

  subroutine require_made(field)
    type(field_type), intent(in) :: field
    if (.not. allocated(field%data)) call refuse("a field was used before field_type made it")
  end subroutine

  subroutine find_positions(field, positions)
    type(field_type), intent(in) :: field
    real(dp), allocatable, intent(out) :: positions(:, :)
    allocate (positions(3, field%get_owned_dofs()))
    call settle(c_positions(field%vspace%tables%handle, positions))
  end subroutine

  ! Each dof has its position along the axis, which is 1, 2 or 3.
  type(field_type) function coordinate_field(space, axis) result(field)
    type(function_space_type), intent(in) :: space
    integer, intent(in) :: axis
    real(dp), allocatable :: positions(:, :)
    if (axis < 1 .or. axis > 3) call refuse("a coordinate's axis is 1, 2 or 3")
    field = new_field(space)
    call find_positions(field, positions)
    field%data(:size(positions, 2)) = positions(axis, :)
  end function

  subroutine assign(self, value_at)
    class(field_type), intent(inout) :: self
    procedure(of_position) :: value_at
    real(dp), allocatable :: positions(:, :)
    integer :: dof
    call find_positions(self, positions)
    do dof = 1, size(positions, 2)
      self%data(dof) = value_at(positions(:, dof))
    end do
    call self%set_dirty()
  end subroutine

  ! Collective. The first rank gets every dof, in an order that only the mesh decides.
  subroutine gather(self, whole)
    class(field_type), intent(in) :: self
    real(dp), allocatable, intent(out) :: whole(:)
    call require_made(self)
    allocate (whole(self%vspace%tables%whole_dofs * merge(1, 0, on_master())))
    call settle(c_gather(self%vspace%tables%handle, self%data, whole))
  end subroutine

  ! Every rank calls it after a change to `data`.
  subroutine set_dirty(self)
    class(field_type), intent(inout) :: self
    self%clean_depth = only_owned
  end subroutine

  logical function is_dirty(self, depth)
    class(field_type), intent(in) :: self
    integer, intent(in) :: depth
    is_dirty = get_num_ranks() > 1
    is_dirty = is_dirty .and. depth > max(self%clean_depth, -self%vspace%tables%is_continuous)
  end function

  subroutine halo_exchange(self, depth)
    class(field_type), intent(inout) :: self
    integer, intent(in) :: depth
    call require_made(self)
    if (depth < 0 .or. depth > 1) call refuse("a mesh's halo has the depth 0 or 1")
    call settle(c_exchange(self%vspace%tables%handle, self%data, depth))
    self%clean_depth = max(self%clean_depth, depth)
  end subroutine

  integer function get_nlayers(self)
    class(field_type), intent(in) :: self
    call require_made(self)
    get_nlayers = self%vspace%mesh%tables%layers
  end function

  integer function get_owned_cells(self)
    class(field_type), intent(in) :: self
    call require_made(self)
    get_owned_cells = self%vspace%mesh%tables%owned_cells
  end function

  integer function get_owned_dofs(self)
    class(field_type), intent(in) :: self
    call require_made(self)
    get_owned_dofs = self%vspace%tables%owned_dofs
  end function

  function get_halo_route(self) result(route)
    class(field_type), intent(in) :: self
    type(route_type), pointer :: route
    call require_made(self)
    route => self%vspace%mesh%route
  end function

  ! A layer without halo exchanges calls the next three, and would be wrong on several ranks.

  subroutine require_one_rank()
    if (get_num_ranks() > 1) call refuse("this layer is for one rank; generate it with -dm")
  end subroutine

  integer function get_ncell(self)
    class(field_type), intent(in) :: self
    call require_one_rank()
    get_ncell = self%get_owned_cells()
  end function

  integer function get_ndofs(self)
    class(field_type), intent(in) :: self
    call require_one_rank()
    get_ndofs = self%get_owned_dofs()
  end function

  function get_route(self) result(route)
    class(field_type), intent(in) :: self
    type(route_type), pointer :: route
    call require_one_rank()
    route => self%get_halo_route()
  end function

  subroutine require_space(self, which, what)
    class(field_type), intent(in) :: self
    integer, intent(in) :: which
    character(*), intent(in) :: what
    call require_made(self)
    if (self%vspace%which /= which) call refuse(what//" is not in the space that its metadata names")
  end subroutine

  subroutine require_space_of(self, other, what)
    class(field_type), intent(in) :: self, other
    character(*), intent(in) :: what
    call self%require_mesh_of(other, what)
    if (self%vspace%which /= other%vspace%which .or. self%vspace%get_ndf() /= other%vspace%get_ndf()) then
      call refuse(what//" is not in the space of the fields that share its dofs' numbers")
    end if
  end subroutine

  subroutine require_mesh_of(self, other, what)
    class(field_type), intent(in) :: self, other
    character(*), intent(in) :: what
    call require_made(self)
    call require_made(other)
    if (.not. have_one_mesh(self, other)) call refuse(what//" is not on the mesh of the other fields")
  end subroutine

  pure logical function have_one_mesh(a, b)
    type(field_type), intent(in) :: a, b
    have_one_mesh = c_associated(a%vspace%mesh%tables%handle, b%vspace%mesh%tables%handle)
  end function

  ! Whether they are different fields of one mesh, as a schedule takes them to be.
  logical function are_apart(fields)
    type(field_link), intent(in) :: fields(:)
    integer :: a, b
    are_apart = .true.
    do a = 2, size(fields)
      are_apart = are_apart .and. have_one_mesh(fields(a)%to, fields(1)%to)
      are_apart = are_apart .and. .not. any([(associated(fields(a)%to, fields(b)%to), b=1, a - 1)])
    end do
  end function
end module

! All that a model uses.
module lfric
  use argument_mod
  use kernel_mod
  use gungho_fields, only: coordinate_field, field_type
  use gungho_spaces, only: cubed_sphere, dp, function_space_type, gaussian_quadrature_type, &
                           mesh_type, ngp, periodic_plane
  use heddle_job, only: get_num_ranks, get_rank, on_master
end module

! What only a generated layer uses.
module lfric_layer
  use gungho_fields, only: are_apart, field_link
  use gungho_spaces, only: route_type
  use heddle_job, only: add_exactly
end module
