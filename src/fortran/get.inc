! The body of heddle_get, for any rank and type of `array`.
    type(heddle_call), intent(in) :: task
    integer, intent(in) :: position
    integer, intent(out), optional :: status
    integer(c_int) :: code
    array => null()
    code = check_entry(task, position)
    if (code == heddle_ok) code = point(array, task%data(position))
    call settle(code, status)
