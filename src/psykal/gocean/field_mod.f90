module halo_mod
  use region_mod, only: region_type
  implicit none

  type :: halo_type
    type(region_type) :: source, dest
  end type
end module

module field_mod
  use gocean_bindings, only: c_exchange, c_gather, region
  use grid_mod, only: grid_type, go_bc_periodic, go_offset_sw
  use halo_mod, only: halo_type
  use heddle_job, only: add_exactly, get_num_ranks, on_master, refuse, settle, text_of
  use kind_params_mod, only: go_wp
  use region_mod, only: region_type
  implicit none
  private
  public :: r2d_field, copy_field, set_field, field_checksum, free_field

  integer, parameter, public :: go_u_points = 0, go_v_points = 1, go_t_points = 2
  integer, parameter, public :: go_f_points = 3, go_all_points = 4

  type :: r2d_field
    integer :: defined_on = go_t_points
    type(grid_type), pointer :: grid => null()
    type(region_type) :: internal, whole
    integer :: num_halos = 0
    type(halo_type), allocatable :: halo(:)  ! The periodic ends that are both on this rank.
    real(go_wp), allocatable :: data(:, :)
  contains
    procedure :: halo_exchange, get_data, set_data, gather_inner_data
  end type

  interface r2d_field
    module procedure new_field
  end interface

  interface copy_field
    module procedure copy_all, copy_patch, copy_array, copy_array_patch
  end interface

  interface field_checksum
    module procedure checksum_of_field, checksum_of_array
  end interface

contains

  ! `do_tile` has no effect. `init_global_data` has the whole grid's internal points.
  type(r2d_field) function new_field(grid, grid_points, do_tile, init_global_data) result(field)
    type(grid_type), intent(in), target :: grid
    integer, intent(in) :: grid_points
    logical, intent(in), optional :: do_tile
    real(go_wp), intent(in), optional :: init_global_data(:, :)
    if (present(do_tile)) continue
    if (.not. allocated(grid%tmask)) call refuse("call grid_init before making a field")
    if (grid_points < go_u_points .or. grid_points > go_all_points) then
      call refuse("a field is on go_u_points, go_v_points, go_t_points, go_f_points or go_all_points")
    end if
    field%grid => grid
    field%defined_on = grid_points
    call set_regions(field)
    call list_halos(field)
    allocate (field%data(grid%nx, grid%ny), source=0.0_go_wp)
    if (.not. present(init_global_data)) return
    if (any(shape(init_global_data) /= [grid%global_nx, grid%global_ny])) then
      call refuse("init_global_data must have the shape of the whole grid")
    end if
    associate (own => grid%subdomain%internal, global => grid%subdomain%global)
      field%data(own%xstart:own%xstop, own%ystart:own%ystop) = &
        init_global_data(global%xstart:global%xstop, global%ystart:global%ystop)
    end associate
  end function

  ! With the south-west offset, the first faces of a closed axis are in its wall.
  subroutine set_regions(field)
    type(r2d_field), intent(inout) :: field
    logical :: has_wall(2)
    associate (grid => field%grid, own => field%grid%subdomain%internal)
      has_wall = grid%offset == go_offset_sw .and. grid%boundary_conditions(1:2) /= go_bc_periodic
      has_wall = has_wall .and. [grid%subdomain%global%xstart, grid%subdomain%global%ystart] == 1
      has_wall = has_wall .and. (field%defined_on == go_f_points .or. &
                                 field%defined_on == [go_u_points, go_v_points])
      field%internal = region(own%xstart + merge(1, 0, has_wall(1)), own%xstop, &
                              own%ystart + merge(1, 0, has_wall(2)), own%ystop)
      field%whole = region(field%internal%xstart - 1, own%xstop + 1, &
                           field%internal%ystart - 1, own%ystop + 1)
      if (field%defined_on == go_all_points) then
        field%internal = region(1, grid%nx, 1, grid%ny)
        field%whole = field%internal
      end if
    end associate
  end subroutine

  ! Whether each axis is periodic, and all on this rank.
  function wraps_here(grid)
    type(grid_type), intent(in) :: grid
    logical :: wraps_here(2)
    wraps_here(1) = grid%subdomain%internal%nx == grid%global_nx
    wraps_here(2) = grid%subdomain%internal%ny == grid%global_ny
    wraps_here = wraps_here .and. grid%boundary_conditions(1:2) == go_bc_periodic
  end function

  ! Columns come first, so that the rows then bring the corners.
  subroutine list_halos(field)
    type(r2d_field), intent(inout) :: field
    logical :: wraps(2)
    wraps = wraps_here(field%grid) .and. field%defined_on /= go_all_points
    associate (west => field%internal%xstart, east => field%internal%xstop, &
               south => field%internal%ystart, north => field%internal%ystop)
      field%halo = pack( &
        [halo_type(region(west, west, south, north), region(east + 1, east + 1, south, north)), &
         halo_type(region(east, east, south, north), region(west - 1, west - 1, south, north)), &
         halo_type(region(west - 1, east + 1, south, south), &
                   region(west - 1, east + 1, north + 1, north + 1)), &
         halo_type(region(west - 1, east + 1, north, north), &
                   region(west - 1, east + 1, south - 1, south - 1))], wraps([1, 1, 2, 2]))
    end associate
    field%num_halos = size(field%halo)
  end subroutine

  ! Collective. It fills the halos from other ranks and from periodic ends, corners too.
  subroutine halo_exchange(self, depth)
    class(r2d_field), intent(inout) :: self
    integer, intent(in) :: depth
    logical :: wraps(2)
    call require_made(self)
    wraps = wraps_here(self%grid)
    if (depth < 0 .or. depth >= self%grid%subdomain%internal%xstart) then
      call refuse("a stencil needs a halo of depth "//text_of(depth)// &
                  "; give grid%decompose that halo_width")
    end if
    if (get_num_ranks() > 1) then
      call settle(c_exchange(self%grid%blocks, self%data, depth))
    else
      call wrap(self%data, self%grid%nx, self%grid%ny, self%grid%subdomain%internal, wraps, depth)
    end if
  end subroutine

  subroutine wrap(data, nx, ny, own, wraps, depth)
    integer, intent(in) :: nx, ny, depth
    real(go_wp), intent(inout) :: data(nx, ny)
    type(region_type), intent(in) :: own
    logical, intent(in) :: wraps(2)
    integer :: margin(2), west, east, out, j
    margin = merge(depth, own%xstart - 1, wraps)  ! All the external points of a closed axis.
    west = own%xstart - margin(1)
    east = own%xstop + margin(1)
    do out = 1, merge(depth, 0, wraps(1))
      do j = own%ystart - margin(2), own%ystop + margin(2)
        data(own%xstart - out, j) = data(own%xstop + 1 - out, j)
        data(own%xstop + out, j) = data(own%xstart - 1 + out, j)
      end do
    end do
    do out = 1, merge(depth, 0, wraps(2))
      data(west:east, own%ystart - out) = data(west:east, own%ystop + 1 - out)
      data(west:east, own%ystop + out) = data(west:east, own%ystart - 1 + out)
    end do
  end subroutine

  subroutine require_made(field)
    type(r2d_field), intent(in) :: field
    if (.not. allocated(field%data)) call refuse("a field was used before r2d_field made it, or after free_field")
    if (size(field%data, 1) /= field%grid%nx .or. size(field%data, 2) /= field%grid%ny) then
      call refuse("a field's data must keep the shape (grid%nx, grid%ny)")
    end if
  end subroutine

  function get_data(self) result(data)
    class(r2d_field), intent(in), target :: self
    real(go_wp), pointer :: data(:, :)
    data => self%data
  end function

  integer function set_data(self, array) result(flag)
    class(r2d_field), intent(inout) :: self
    real(go_wp), intent(in) :: array(:, :)
    self%data = array
    call require_made(self)
    flag = 0
  end function

  ! Collective. Only the first rank gets the values.
  subroutine gather_inner_data(self, global_data)
    class(r2d_field), intent(in) :: self
    real(go_wp), allocatable, intent(out) :: global_data(:, :)
    call require_made(self)
    allocate (global_data(self%grid%global_nx, merge(self%grid%global_ny, 0, on_master())))
    call settle(c_gather(self%grid%blocks, self%data, global_data))
  end subroutine

  subroutine copy_all(field_in, field_out)
    type(r2d_field), intent(in) :: field_in
    type(r2d_field), intent(inout) :: field_out
    field_out%data = field_in%data
    call require_made(field_out)
  end subroutine

  subroutine copy_patch(field, src, dest)
    type(r2d_field), intent(inout) :: field
    type(region_type), intent(in) :: src, dest
    call copy_array_patch(field%data, src, dest)
  end subroutine

  subroutine copy_array(field_in, field_out)
    real(go_wp), intent(in) :: field_in(:, :)
    real(go_wp), intent(out) :: field_out(:, :)
    field_out = field_in
  end subroutine

  subroutine copy_array_patch(field, src, dest)
    real(go_wp), intent(inout) :: field(:, :)
    type(region_type), intent(in) :: src, dest
    field(dest%xstart:dest%xstop, dest%ystart:dest%ystop) = &
      field(src%xstart:src%xstop, src%ystart:src%ystop)
  end subroutine

  subroutine set_field(fld, val)
    type(r2d_field), intent(inout) :: fld
    real(go_wp), intent(in) :: val
    call require_made(fld)
    fld%data = val
  end subroutine

  subroutine free_field(fld)
    type(r2d_field), intent(inout) :: fld
    if (allocated(fld%data)) deallocate (fld%data)
  end subroutine

  ! Collective. The exact sum of the internal points' magnitudes, and so the same on any ranks.
  real(go_wp) function checksum_of_field(field) result(total)
    type(r2d_field), intent(in) :: field
    call require_made(field)
    associate (own => field%internal)
      total = checksum_of_array(field%data, own%xstart, own%xstop, own%ystart, own%ystop)
    end associate
  end function

  real(go_wp) function checksum_of_array(field, xstart, xstop, ystart, ystop) result(total)
    real(go_wp), intent(in) :: field(:, :)
    integer, intent(in), optional :: xstart, xstop, ystart, ystop
    total = 0
    if (present(xstart)) then
      call add_exactly(total, [abs(field(xstart:xstop, ystart:ystop))])
    else
      call add_exactly(total, [abs(field)])
    end if
  end function
end module
