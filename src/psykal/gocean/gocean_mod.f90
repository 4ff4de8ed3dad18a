module parallel_mod
  use decomposition_mod, only: decomposition_type, subdomain_type
  use heddle_job, only: get_rank, get_num_ranks, on_master
end module

module gocean_mod
  use, intrinsic :: iso_fortran_env, only: output_unit
  use heddle_job, only: get_num_ranks, on_master, refuse
  use kind_params_mod, only: go_wp
  implicit none
  private
  public :: gocean_initialise, gocean_finalise, gocean_stop, model_write_log

  ! Each takes a format first. Only the first rank writes.
  interface model_write_log
    module procedure log_text, log_integer, log_real, log_both
  end interface

contains

  ! Under a launcher, it starts MPI, which then ends with the program.
  subroutine gocean_initialise()
    if (get_num_ranks() < 1) call refuse("the job has no ranks")
  end subroutine

  subroutine gocean_finalise()
    flush (output_unit)
  end subroutine

  subroutine gocean_stop(msg)
    character(*), intent(in) :: msg
    call refuse(msg)
  end subroutine

  subroutine log_text(form, text)
    character(*), intent(in) :: form, text
    if (on_master()) write (output_unit, form) text
  end subroutine

  subroutine log_integer(form, step)
    character(*), intent(in) :: form
    integer, intent(in) :: step
    if (on_master()) write (output_unit, form) step
  end subroutine

  subroutine log_real(form, number)
    character(*), intent(in) :: form
    real(go_wp), intent(in) :: number
    if (on_master()) write (output_unit, form) number
  end subroutine

  subroutine log_both(form, step, number)
    character(*), intent(in) :: form
    integer, intent(in) :: step
    real(go_wp), intent(in) :: number
    if (on_master()) write (output_unit, form) step, number
  end subroutine
end module
