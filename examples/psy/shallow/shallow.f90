! The shallow-water equations on a doubly periodic grid, by Sadourny's scheme.
!
! usage: shallow [M N STEPS [FILE]]. The file gets p, u and v as raw doubles.
program shallow
  use, intrinsic :: iso_fortran_env, only: int64
  use field_mod
  use gocean_mod
  use grid_mod
  use kind_params_mod
  use state_mod, only: argument, depth, save_state, set_initial_state, spacing
  use diagnostics_mod, only: flux_u, flux_v, vorticity, height
  use advance_mod, only: advance_u, advance_v, advance_p
  use rotate_mod, only: smooth_u, smooth_v, smooth_p, copy_u, copy_v, copy_p
  implicit none

  real(go_wp), parameter :: dt = 90
  type(grid_type), target :: grid
  type(r2d_field) :: u, v, p, uold, vold, pold, unew, vnew, pnew, cu, cv, z, h
  real(go_wp) :: tau, alpha
  integer :: m, n, steps, step
  integer(int64) :: started, ended, ticks

  call gocean_initialise()
  m = argument(1, 128)
  n = argument(2, 128)
  steps = argument(3, 2000)
  grid = grid_type(go_arakawa_c, [go_bc_periodic, go_bc_periodic, go_bc_none], go_offset_sw)
  call grid%decompose(m, n)
  call grid_init(grid, spacing, spacing)

  u = r2d_field(grid, go_u_points)
  v = r2d_field(grid, go_v_points)
  p = r2d_field(grid, go_t_points)
  call set_initial_state(u, v, p, m, n)
  uold = u
  vold = v
  pold = p
  unew = r2d_field(grid, go_u_points)
  vnew = r2d_field(grid, go_v_points)
  pnew = r2d_field(grid, go_t_points)
  cu = r2d_field(grid, go_u_points)
  cv = r2d_field(grid, go_v_points)
  z = r2d_field(grid, go_f_points)
  h = r2d_field(grid, go_t_points)

  ! The first step is Euler's, with no filter. The others leapfrog.
  tau = dt
  alpha = 0
  call system_clock(started, ticks)
  do step = 1, steps
    call invoke(flux_u(cu, p, u), flux_v(cv, p, v), vorticity(z, p, u, v), height(h, p, u, v), &
                advance_u(unew, uold, z, cv, h, tau), &
                advance_v(vnew, vold, z, cu, h, tau), &
                advance_p(pnew, pold, cu, cv, tau), &
                smooth_u(uold, u, unew, alpha), &
                smooth_v(vold, v, vnew, alpha), &
                smooth_p(pold, p, pnew, alpha), &
                copy_u(u, unew), copy_v(v, vnew), copy_p(p, pnew), &
                name="step")
    tau = 2 * dt
    alpha = 0.001_go_wp
  end do
  call system_clock(ended)

  call model_write_log("('sum_p ', es23.16)", field_checksum(p))
  call model_write_log("('sum_u ', es23.16)", field_checksum(u))
  call model_write_log("('sum_v ', es23.16)", field_checksum(v))
  call model_write_log("('ns ', f0.3)", 1e9_go_wp * (ended - started) / ticks / steps / m / n)
  if (abs(field_checksum(p) / m / n - depth) > 1e-6_go_wp) call gocean_stop("mass was not conserved")
  if (command_argument_count() == 4) call save_state(u, v, p)
  call gocean_finalise()
end program shallow
