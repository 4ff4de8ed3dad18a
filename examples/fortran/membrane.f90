! A loaded circular membrane, by bilinear finite elements on a square grid.
!
! An adaptive loop integrates the elements. Tasks then factor the skyline matrix by panels of
! columns, each of which reads only the earlier panels that its tallest column reaches.
module membrane
  use heddle
  implicit none

  integer, parameter :: cells = 96, panel = 32
  real(8), parameter :: h = 2d0/cells

  integer :: unknowns
  integer, allocatable :: corners(:, :)      ! Each element's unknowns, or 0 on the rim.
  real(8), allocatable :: centres(:, :)
  integer, allocatable :: top(:)             ! The first row that each column stores.
  integer, allocatable :: diagonal(:)        ! Where each column ends. Entry 0 is 0.

contains

  subroutine make_mesh()
    integer :: number(0:cells, 0:cells), i, j, e
    number = 0
    unknowns = 0
    do j = 0, cells
      do i = 0, cells
        if (hypot(i*h - 1, j*h - 1) < 1 - h/4) then
          unknowns = unknowns + 1
          number(i, j) = unknowns
        end if
      end do
    end do
    allocate (corners(4, cells**2), centres(2, cells**2), diagonal(0:unknowns))
    top = [(i, i=1, unknowns)]
    do e = 1, cells**2
      i = mod(e - 1, cells)
      j = (e - 1)/cells
      corners(:, e) = reshape(number(i:i + 1, j:j + 1), [4])
      centres(:, e) = [i + 0.5d0, j + 0.5d0]*h - 1
      associate (own => pack(corners(:, e), corners(:, e) > 0))
        top(own) = min(top(own), minval(own))
      end associate
    end do
    diagonal(0) = 0
    do j = 1, unknowns
      diagonal(j) = diagonal(j - 1) + j - top(j) + 1
    end do
  end subroutine

  ! The tension grows towards the rim. It is sampled at the element's four Gauss points.
  subroutine integrate(first, last, task)
    integer, intent(in) :: first, last
    type(heddle_call), intent(inout) :: task
    real(8), parameter :: sx(4) = [-1, 1, -1, 1], sy(4) = [-1, -1, 1, 1], gauss = 1/sqrt(3d0)
    real(8), pointer :: stiffness(:, :, :)
    real(8) :: gradients(2, 4), point(2)
    integer :: e, q
    call heddle_get(task, 1, stiffness)
    do e = first, last
      stiffness(:, :, e) = 0
      do q = 1, 4
        point = gauss*[sx(q), sy(q)]
        gradients(1, :) = sx*(1 + sy*point(2))/4
        gradients(2, :) = sy*(1 + sx*point(1))/4
        stiffness(:, :, e) = stiffness(:, :, e) + (1 + sum((centres(:, e) + point*h/2)**2))* &
                             matmul(transpose(gradients), gradients)
      end do
    end do
  end subroutine

  subroutine assemble(stiffness, matrix, load)
    real(8), intent(in) :: stiffness(:, :, :)
    real(8), intent(out) :: matrix(:), load(:)
    integer :: e, a, b, i, j
    matrix = 0
    load = 0
    do e = 1, cells**2
      do b = 1, 4
        j = corners(b, e)
        if (j == 0) cycle
        load(j) = load(j) + h**2/4
        do a = 1, 4
          i = corners(a, e)
          if (i > 0 .and. i <= j) matrix(diagonal(j) - j + i) = matrix(diagonal(j) - j + i) + stiffness(a, b, e)
        end do
      end do
    end do
  end subroutine

  ! Finishes one panel's rows of another's columns, in the factor U of U'U. They may be one panel.
  subroutine eliminate(task)
    type(heddle_call), intent(inout) :: task
    real(8), pointer :: rows(:), columns(:)
    integer :: starts(2), i, j, low, in_rows, in_columns
    real(8) :: rest
    call heddle_get_arguments(task, starts)
    call heddle_get(task, 1, rows)
    call heddle_get(task, 2, columns)
    do j = starts(2), min(starts(2) + panel - 1, unknowns)
      in_columns = diagonal(j) - j - diagonal(starts(2) - 1)
      do i = max(starts(1), top(j)), min(starts(1) + panel - 1, j)
        in_rows = diagonal(i) - i - diagonal(starts(1) - 1)
        low = max(top(i), top(j))
        rest = columns(in_columns + i) - dot_product(rows(in_rows + low:in_rows + i - 1), &
                                                     columns(in_columns + low:in_columns + i - 1))
        if (i == j .and. rest <= 0) then
          call heddle_fail(task, 1, "the matrix is not positive definite")
          return
        end if
        columns(in_columns + i) = merge(sqrt(abs(rest)), rest/rows(in_rows + i), i == j)
      end do
    end do
  end subroutine

  subroutine factor(matrix)
    real(8), intent(inout), target :: matrix(:)
    type(heddle_scope) :: tasks
    integer :: first, last, above
    call heddle_begin(tasks)
    do first = 1, unknowns, panel
      last = min(first + panel - 1, unknowns)
      do above = 1 + (minval(top(first:last)) - 1)/panel*panel, first, panel
        call heddle_spawn(tasks, eliminate, &
                          [heddle_in(matrix(diagonal(above - 1) + 1:diagonal(min(above + panel - 1, unknowns)))), &
                           heddle_inout(matrix(diagonal(first - 1) + 1:diagonal(last)))], &
                          arguments=[above, first], label="eliminate")
      end do
    end do
    call heddle_end(tasks)
  end subroutine

  function solution(factors, load) result(x)
    real(8), intent(in) :: factors(:), load(:)
    real(8) :: x(size(load))
    integer :: j
    do j = 1, unknowns
      x(j) = (load(j) - dot_product(factors(diagonal(j - 1) + 1:diagonal(j) - 1), x(top(j):j - 1)))/factors(diagonal(j))
    end do
    do j = unknowns, 1, -1
      x(j) = x(j)/factors(diagonal(j))
      x(top(j):j - 1) = x(top(j):j - 1) - x(j)*factors(diagonal(j - 1) + 1:diagonal(j) - 1)
    end do
  end function
end module

program main
  use membrane
  implicit none
  real(8), allocatable, target :: stiffness(:, :, :), matrix(:)
  real(8), allocatable :: load(:)
  real(8) :: deflection

  call make_mesh()
  allocate (stiffness(4, 4, cells**2), matrix(diagonal(unknowns)), load(unknowns))
  call heddle_parallel_for(1, cells**2, integrate, [heddle_out(stiffness)])
  call assemble(stiffness, matrix, load)
  call factor(matrix)
  deflection = maxval(solution(matrix, load))

  ! With a tension of 1 + r^2, the centre of a true disc moves by log(2) / 4.
  print "(a, i0)", "unknowns    ", unknowns
  print "(a, f8.6)", "deflection  ", deflection
  print "(a, f8.6)", "exact       ", log(2d0)/4
  if (abs(deflection - log(2d0)/4) > h/10) error stop "the deflection is wrong"
  print "(a)", "correct     yes"
end program
