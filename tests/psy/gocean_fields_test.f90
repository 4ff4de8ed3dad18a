! The GOcean field library, on any number of ranks.
program gocean_fields_test
  use field_mod
  use gocean_mod
  use grid_mod
  use kind_params_mod
  use parallel_mod
  use region_mod
  implicit none

  call gocean_initialise()
  call check_halos(12, 10, 1, go_bc_periodic, go_bc_periodic)
  call check_halos(9, 40, 2, go_bc_external, go_bc_periodic)
  call check_halos(4, 2, 5, go_bc_periodic, go_bc_periodic)  ! Deeper than the whole grid.
  call check_halos(70, 61, 1, go_bc_external, go_bc_external)
  call check_regions(go_offset_ne, 0)
  call check_regions(go_offset_sw, 1)
  call check_periodic_patches()
  call gocean_finalise()

contains

  subroutine require(holds, what)
    logical, intent(in) :: holds
    character(*), intent(in) :: what
    if (.not. holds) call gocean_stop("failed: "//what)
  end subroutine

  subroutine make(grid, nx, ny, width, x_ends, y_ends, offset)
    type(grid_type), intent(out) :: grid
    integer, intent(in) :: nx, ny, width, x_ends, y_ends, offset
    grid = grid_type(go_arakawa_c, [x_ends, y_ends, go_bc_none], offset)
    call grid%decompose(nx, ny, halo_width=width)
    call grid_init(grid, 2.0_go_wp, 3.0_go_wp)
  end subroutine

  subroutine check_halos(nx, ny, width, x_ends, y_ends)
    integer, intent(in) :: nx, ny, width, x_ends, y_ends
    type(grid_type), target :: grid
    type(r2d_field) :: field
    real(go_wp), allocatable :: whole(:, :), gathered(:, :)
    integer :: i, j, x, y
    call make(grid, nx, ny, width, x_ends, y_ends, go_offset_ne)
    whole = reshape([(i, i=1, nx * ny)], [nx, ny])
    field = r2d_field(grid, go_t_points, init_global_data=whole)
    call field%halo_exchange(width)
    do j = 1, field%internal%ystop + width
      do i = 1, field%internal%xstop + width
        x = i - field%internal%xstart + grid%subdomain%global%xstart
        y = j - field%internal%ystart + grid%subdomain%global%ystart
        call require(grid%xt(i, j) == 2 * x - 1 .and. grid%area_u(i, j) == 6, "the grid's arrays")
        if (x_ends == go_bc_periodic) x = modulo(x - 1, nx) + 1
        if (y_ends == go_bc_periodic) y = modulo(y - 1, ny) + 1
        if (x < 1 .or. x > nx .or. y < 1 .or. y > ny) then
          call require(field%data(i, j) == 0, "an external point")
        else
          call require(field%data(i, j) == whole(x, y), "a halo")
        end if
      end do
    end do
    call require(field_checksum(field) == sum(whole), "the checksum")
    call field%gather_inner_data(gathered)
    if (on_master()) call require(all(gathered == whole), "the gathered field")
  end subroutine

  ! `walls` is how many faces of a closed axis are not internal.
  subroutine check_regions(offset, walls)
    integer, intent(in) :: offset, walls
    type(grid_type), target :: grid
    type(r2d_field) :: field
    integer, parameter :: points(4) = [go_t_points, go_u_points, go_v_points, go_f_points]
    integer :: counts(4), at
    call make(grid, 8, 6, 1, go_bc_external, go_bc_external, offset)
    counts = [8 * 6, (8 - walls) * 6, 8 * (6 - walls), (8 - walls) * (6 - walls)]
    do at = 1, 4
      field = r2d_field(grid, points(at))
      call set_field(field, -1.0_go_wp)
      call require(field_checksum(field) == counts(at), "the internal points")
      call require(field%whole%nx == field%internal%nx + 2 .and. field%num_halos == 0, "whole")
    end do
  end subroutine

  subroutine check_periodic_patches()
    type(grid_type), target :: grid
    type(r2d_field) :: by_hand, exchanged
    integer :: at
    call make(grid, 5, 7, 1, go_bc_periodic, go_bc_periodic, go_offset_sw)
    by_hand = r2d_field(grid, go_u_points)
    exchanged = r2d_field(grid, go_u_points)
    call require(by_hand%set_data(grid%xt + 100 * grid%yt) == 0, "set_data")
    call copy_field(by_hand, exchanged)
    do at = 1, by_hand%num_halos
      call copy_field(by_hand, by_hand%halo(at)%source, by_hand%halo(at)%dest)
    end do
    call exchanged%halo_exchange(1)
    if (get_num_ranks() == 1) call require(all(by_hand%get_data() == exchanged%data), "patches")
    call free_field(by_hand)
    call require(.not. allocated(by_hand%data), "free_field")
  end subroutine
end program
