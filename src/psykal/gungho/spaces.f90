! Meshes and function spaces. Both are handles, which are cheap to copy and last as long as the program.
module gungho_spaces
  use argument_mod, only: v0, vtheta
  use gungho_bindings
  use heddle_job, only: refuse, settle
  implicit none
  private
  public :: mesh_type, route_type, gaussian_quadrature_type, function_space_type
  public :: cubed_sphere, periodic_plane

  integer, parameter, public :: dp = c_double
  integer, parameter, public :: ngp = 3  ! The default number of Gauss points along an axis.

  ! The cells in the one order in which they add to shared dofs. The patches of a colour share none.
  type :: route_type
    integer, pointer, contiguous :: cells(:) => null()
    integer, pointer, contiguous :: patches(:) => null()  ! Where each starts, and then the end.
    integer, pointer, contiguous :: colours(:) => null()  ! The same, in the patches.
  end type

  type :: mesh_type
    type(mesh_tables) :: tables
    type(route_type), pointer :: route => null()
  contains
    procedure :: get_whole_cells
  end type

  ! On the unit cube. The points and the weights are those along one axis.
  type :: gaussian_quadrature_type
    integer :: ngp = 0
    real(dp), pointer, contiguous :: points(:) => null(), weights(:) => null()
  contains
    procedure :: integrate
  end type

  type :: function_space_type
    integer :: which = -1
    type(mesh_type) :: mesh
    type(space_tables), pointer :: tables => null()
    type(gaussian_quadrature_type), pointer :: gaussian_quadrature => null()
    integer, pointer, contiguous, private :: maps(:, :) => null(), orientations(:) => null()
    real(dp), pointer, contiguous, private :: bases(:, :, :, :, :, :) => null()
    real(dp), pointer, contiguous, private :: diff_bases(:, :, :, :, :, :) => null()
  contains
    procedure :: get_ndf, get_cell_dofmap
    procedure :: get_basis, get_diff_basis, get_cell_basis, get_cell_diff_basis
  end type

  interface function_space_type
    module procedure new_space
  end interface

contains

  type(mesh_type) function cubed_sphere(cells, layers, radius, height)
    integer, intent(in) :: cells, layers
    real(dp), intent(in), optional :: radius, height
    cubed_sphere = new_mesh(1, [cells, cells], layers, [or_one(radius), 0.0_dp, or_one(height)])
  end function

  type(mesh_type) function periodic_plane(nx, ny, layers, width, length, height)
    integer, intent(in) :: nx, ny, layers
    real(dp), intent(in), optional :: width, length, height
    periodic_plane = new_mesh(0, [nx, ny], layers, [or_one(width), or_one(length), or_one(height)])
  end function

  real(dp) function or_one(given)
    real(dp), intent(in), optional :: given
    or_one = 1
    if (present(given)) or_one = given
  end function

  type(mesh_type) function new_mesh(is_sphere, cells, layers, size) result(mesh)
    integer, intent(in) :: is_sphere, cells(2), layers
    real(dp), intent(in) :: size(3)
    call settle(c_mesh(mesh%tables, is_sphere, cells, layers, size))
    allocate (mesh%route)
    call c_f_pointer(mesh%tables%in_turn, mesh%route%cells, [mesh%tables%cells])
    call c_f_pointer(mesh%tables%patches, mesh%route%patches, [mesh%tables%patch_count + 1])
    call c_f_pointer(mesh%tables%colours, mesh%route%colours, [mesh%tables%colour_count + 1])
  end function

  integer function get_whole_cells(self)
    class(mesh_type), intent(in) :: self
    get_whole_cells = self%tables%whole_cells
  end function

  pure real(dp) function integrate(self, f)
    class(gaussian_quadrature_type), intent(in) :: self
    real(dp), intent(in) :: f(self%ngp, self%ngp, self%ngp)
    integer :: j, k
    integrate = 0
    do k = 1, self%ngp
      do j = 1, self%ngp
        integrate = integrate + self%weights(j) * self%weights(k) * sum(self%weights * f(:, j, k))
      end do
    end do
  end function

  type(function_space_type) function new_space(mesh, which, order, points) result(space)
    type(mesh_type), intent(in) :: mesh
    integer, intent(in) :: which
    integer, intent(in), optional :: order, points
    integer :: degree, n, ways
    if (.not. associated(mesh%route)) call refuse("make a mesh with cubed_sphere or periodic_plane first")
    if (which < v0 .or. which > vtheta) call refuse("a function space is v0, v1, v2, v2v, v3 or vtheta")
    degree = 0
    if (present(order)) degree = order
    n = ngp
    if (present(points)) n = points
    space%which = which
    space%mesh = mesh
    allocate (space%tables, space%gaussian_quadrature)
    call settle(c_space(space%tables, mesh%tables%handle, which, degree, n))
    associate (t => space%tables, rule => space%gaussian_quadrature)
      call c_f_pointer(t%map, space%maps, [t%ndf, mesh%tables%cells])
      call c_f_pointer(t%orientations, space%orientations, [mesh%tables%cells])
      ways = max(0, maxval(space%orientations))
      call c_f_pointer(t%basis, space%bases, [t%ndf, n, n, n, t%components, ways])
      call c_f_pointer(t%diff_basis, space%diff_bases, [t%ndf, n, n, n, t%slope_components, ways])
      rule%ngp = n
      call c_f_pointer(t%nodes, rule%points, [n])
      call c_f_pointer(t%weights, rule%weights, [n])
    end associate
  end function

  integer function get_ndf(self)
    class(function_space_type), intent(in) :: self
    get_ndf = self%tables%ndf
  end function

  ! For the cell's lowest layer. Layer k has these dofs plus k.
  subroutine get_cell_dofmap(self, cell, map)
    class(function_space_type), intent(in) :: self
    integer, intent(in) :: cell
    integer, pointer, intent(out) :: map(:)
    map => self%maps(:, cell)
  end subroutine

  ! By dof, by point along each axis, and by component. Each cell of v1 or v2 has its own signs.
  subroutine get_basis(self, basis)
    class(function_space_type), intent(in) :: self
    real(dp), pointer, intent(out) :: basis(:, :, :, :, :)
    basis => self%bases(:, :, :, :, :, 1)
  end subroutine

  subroutine get_cell_basis(self, cell, basis)
    class(function_space_type), intent(in) :: self
    integer, intent(in) :: cell
    real(dp), pointer, intent(out) :: basis(:, :, :, :, :)
    basis => self%bases(:, :, :, :, :, self%orientations(cell))
  end subroutine

  ! A scalar's gradient, the curl in v1, or else the divergence.
  subroutine get_diff_basis(self, basis)
    class(function_space_type), intent(in) :: self
    real(dp), pointer, intent(out) :: basis(:, :, :, :, :)
    basis => self%diff_bases(:, :, :, :, :, 1)
  end subroutine

  subroutine get_cell_diff_basis(self, cell, basis)
    class(function_space_type), intent(in) :: self
    integer, intent(in) :: cell
    real(dp), pointer, intent(out) :: basis(:, :, :, :, :)
    basis => self%diff_bases(:, :, :, :, :, self%orientations(cell))
  end subroutine
end module
