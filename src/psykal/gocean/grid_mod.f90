module region_mod
  implicit none

  type :: region_type
    integer :: nx = 0, ny = 0, xstart = 0, xstop = 0, ystart = 0, ystop = 0
  end type
end module

module decomposition_mod
  use region_mod, only: region_type
  implicit none

  ! `internal` is in the rank's arrays. `global` says where that is in the whole grid, and its nx and
  ! ny include the halos.
  type :: subdomain_type
    type(region_type) :: internal, global
  end type

  type :: decomposition_type
    integer :: global_nx = 0, global_ny = 0, ndomains = 0
  end type
end module

module gocean_bindings
  use, intrinsic :: iso_c_binding
  use region_mod, only: region_type
  implicit none

  interface
    integer(c_int) function c_make(made, points, is_periodic, blocks, width, first, last, stored) &
      bind(c, name="heddle_blocks_make")
      import
      type(c_ptr), intent(out) :: made
      integer(c_int), intent(in) :: points(2), is_periodic(2), blocks(2)
      integer(c_int), value :: width
      integer(c_int), intent(out) :: first(2), last(2), stored(2)
    end function
    integer(c_int) function c_exchange(blocks, data, depth) bind(c, name="heddle_blocks_exchange")
      import
      type(c_ptr), value :: blocks
      real(c_double), intent(inout) :: data(*)
      integer(c_int), value :: depth
    end function
    integer(c_int) function c_gather(blocks, data, whole) bind(c, name="heddle_blocks_gather")
      import
      type(c_ptr), value :: blocks
      real(c_double), intent(in) :: data(*)
      real(c_double), intent(inout) :: whole(*)
    end function
  end interface

contains

  pure type(region_type) function region(xstart, xstop, ystart, ystop)
    integer, intent(in) :: xstart, xstop, ystart, ystop
    region = region_type(xstop - xstart + 1, ystop - ystart + 1, xstart, xstop, ystart, ystop)
  end function
end module

module grid_mod
  use decomposition_mod, only: decomposition_type, subdomain_type
  use gocean_bindings, only: c_make, c_ptr, c_null_ptr, c_associated, region
  use heddle_job, only: get_num_ranks, refuse, settle, text_of
  use kind_params_mod, only: go_wp
  implicit none
  private
  public :: grid_type, grid_init

  integer, parameter, public :: go_arakawa_c = 0
  integer, parameter, public :: go_offset_sw = 0, go_offset_ne = 3, go_offset_any = 4
  integer, parameter, public :: go_bc_periodic = 0, go_bc_external = 1, go_bc_none = 2

  type :: grid_type
    integer :: name = go_arakawa_c, offset = go_offset_sw, boundary_conditions(3) = go_bc_none
    integer :: global_nx = 0, global_ny = 0
    integer :: nx = 0, ny = 0  ! Of every array on this rank.
    real(go_wp) :: dx = 0, dy = 0
    type(subdomain_type) :: subdomain
    type(decomposition_type) :: decomp
    integer, allocatable :: tmask(:, :)
    real(go_wp), allocatable, dimension(:, :) :: dx_t, dx_u, dx_v, dx_f, dy_t, dy_u, dy_v, dy_f
    real(go_wp), allocatable, dimension(:, :) :: area_t, area_u, area_v, gphiu, gphiv, gphif, xt, yt
    type(c_ptr) :: blocks = c_null_ptr  ! For field_mod.
  contains
    procedure :: decompose, get_tmask
  end type

  interface grid_type
    module procedure new_grid
  end interface

contains

  type(grid_type) function new_grid(grid_name, boundary_conditions, grid_offsets) result(grid)
    integer, intent(in) :: grid_name, boundary_conditions(3), grid_offsets
    if (grid_name /= go_arakawa_c) call refuse("a grid must be go_arakawa_c")
    if (all(grid_offsets /= [go_offset_sw, go_offset_ne])) then
      call refuse("a grid's offset must be go_offset_sw or go_offset_ne")
    end if
    if (any(boundary_conditions < go_bc_periodic .or. boundary_conditions > go_bc_none)) then
      call refuse("a grid's boundaries must be go_bc_periodic, go_bc_external or go_bc_none")
    end if
    grid%offset = grid_offsets
    grid%boundary_conditions = boundary_conditions
  end function

  subroutine decompose(self, domainx, domainy, ndomains, ndomainx, ndomainy, halo_width)
    class(grid_type), intent(inout) :: self
    integer, intent(in) :: domainx, domainy
    integer, intent(in), optional :: ndomains, ndomainx, ndomainy, halo_width
    integer :: blocks(2), first(2), last(2), stored(2), width
    if (present(ndomains)) then
      if (ndomains /= get_num_ranks()) call refuse("ndomains must be the number of ranks")
    end if
    blocks = 0
    if (present(ndomainx)) blocks(1) = ndomainx
    if (present(ndomainy)) blocks(2) = ndomainy
    width = 1
    if (present(halo_width)) width = halo_width
    call settle(c_make(self%blocks, [domainx, domainy], &
                       merge(1, 0, self%boundary_conditions(1:2) == go_bc_periodic), &
                       blocks, width, first, last, stored))
    self%nx = stored(1)
    self%ny = stored(2)
    self%decomp = decomposition_type(domainx, domainy, get_num_ranks())
    self%global_nx = domainx
    self%global_ny = domainy
    associate (internal => self%subdomain%internal, global => self%subdomain%global)
      global = region(first(1), last(1), first(2), last(2))
      internal = region(width + 1, width + global%nx, width + 1, width + global%ny)
      global%nx = global%nx + 2 * width
      global%ny = global%ny + 2 * width
    end associate
  end subroutine

  ! `tmask` is indexed like the rank's fields. Without one, every point is wet.
  subroutine grid_init(grid, dxarg, dyarg, tmask)
    type(grid_type), intent(inout) :: grid
    real(go_wp), intent(in) :: dxarg, dyarg
    integer, intent(in), optional :: tmask(:, :)
    real(go_wp), allocatable :: ones(:, :)
    if (.not. c_associated(grid%blocks)) call refuse("call grid%decompose before grid_init")
    grid%dx = dxarg
    grid%dy = dyarg
    allocate (ones(grid%nx, grid%ny), source=1.0_go_wp)
    grid%tmask = int(ones)
    if (present(tmask)) call take_mask(grid, tmask)

    grid%dx_t = dxarg * ones
    grid%dx_u = grid%dx_t
    grid%dx_v = grid%dx_t
    grid%dx_f = grid%dx_t
    grid%dy_t = dyarg * ones
    grid%dy_u = grid%dy_t
    grid%dy_v = grid%dy_t
    grid%dy_f = grid%dy_t
    grid%area_t = dxarg * dyarg * ones
    grid%area_u = grid%area_t
    grid%area_v = grid%area_t
    grid%gphiu = 50 * ones
    grid%gphiv = grid%gphiu
    grid%gphif = grid%gphiu
    associate (internal => grid%subdomain%internal, global => grid%subdomain%global)
      grid%xt = spread(centres(grid%nx, global%xstart - internal%xstart) * dxarg, 2, grid%ny)
      grid%yt = spread(centres(grid%ny, global%ystart - internal%ystart) * dyarg, 1, grid%nx)
    end associate
  end subroutine

  ! In cells. `shift` takes the rank's indices to the whole grid's.
  pure function centres(count, shift)
    integer, intent(in) :: count, shift
    real(go_wp) :: centres(count)
    integer :: at
    centres = [(at + shift - 0.5_go_wp, at=1, count)]
  end function

  ! The points farther out repeat those next to the internal ones, unless the mask has them.
  subroutine take_mask(grid, tmask)
    type(grid_type), intent(inout) :: grid
    integer, intent(in) :: tmask(:, :)
    integer :: needed(2), last(2), i, j
    needed = [grid%subdomain%internal%xstop, grid%subdomain%internal%ystop] + 1
    if (any(shape(tmask) < needed)) then
      call refuse("this rank's tmask must have at least "//text_of(needed(1))//" x "// &
                  text_of(needed(2))//" points; see grid%subdomain%global%nx and ny")
    end if
    last = min(shape(tmask), [grid%subdomain%global%nx, grid%subdomain%global%ny])
    do j = 1, grid%ny
      do i = 1, grid%nx
        grid%tmask(i, j) = tmask(min(i, last(1)), min(j, last(2)))
      end do
    end do
  end subroutine

  function get_tmask(self) result(tmask)
    class(grid_type), intent(in), target :: self
    integer, pointer :: tmask(:, :)
    tmask => self%tmask
  end function
end module
