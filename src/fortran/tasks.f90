! Scopes and tasks. A task's arguments are a `parcel`, and then the user's bytes.
module heddle_tasks
  use heddle_calls
  implicit none
  private
  public :: heddle_task, heddle_procedure, heddle_define_task, heddle_spawn, heddle_wait, &
            heddle_wait_on, heddle_end, heddle_use_cluster, heddle_configure

  abstract interface
    subroutine heddle_procedure(task)
      import
      type(heddle_call), intent(inout) :: task
    end subroutine
  end interface

  type :: heddle_task
    private
    type(c_ptr) :: handle = c_null_ptr
    integer :: number = 0
  end type

  ! Another rank has its procedures at other addresses, so it finds them by the task's number.
  type :: definition
    type(c_funptr) :: procedures(3) = c_null_funptr
    type(definition), pointer :: next => null()
  end type

  type, bind(c) :: parcel
    type(c_funptr) :: procedure
    integer(c_int) :: number, data_count
    integer(c_size_t) :: argument_bytes
  end type

  interface heddle_spawn
    module procedure spawn_procedure, spawn_named
  end interface

  type(definition), target :: before_first

contains

  integer(c_int) function run(arguments, data, implementation)
    type(c_ptr), intent(in) :: arguments, data
    integer, intent(in) :: implementation
    type(parcel), pointer :: head
    type(definition), pointer :: defined
    procedure(heddle_procedure), pointer :: body
    integer(c_int8_t), pointer :: bytes(:)
    type(heddle_call) :: task
    integer :: number

    call c_f_pointer(arguments, head)
    call c_f_pointer(arguments, bytes, [c_sizeof(head) + head%argument_bytes])
    call c_f_pointer(data, task%data, [head%data_count])
    task%arguments => bytes(c_sizeof(head) + 1:)
    defined => before_first
    do number = 1, head%number
      defined => defined%next
    end do
    call c_f_procpointer(merge(defined%procedures(implementation), head%procedure, head%number > 0), body)
    call body(task)
    run = outcome_of(task)
  end function

  integer(c_int) function run_on_cpu(arguments, data) bind(c, name="")
    type(c_ptr), value :: arguments, data
    run_on_cpu = run(arguments, data, 1)
  end function

  integer(c_int) function run_on_cuda(arguments, data) bind(c, name="")
    type(c_ptr), value :: arguments, data
    run_on_cuda = run(arguments, data, 2)
  end function

  integer(c_int) function run_on_opencl(arguments, data) bind(c, name="")
    type(c_ptr), value :: arguments, data
    run_on_opencl = run(arguments, data, 3)
  end function

  ! One thread defines every task, in the same order on each rank.
  subroutine heddle_define_task(task, name, cpu, cuda, opencl, status)
    type(heddle_task), intent(out) :: task
    character(*), intent(in) :: name
    procedure(heddle_procedure), optional :: cpu, cuda, opencl
    integer, intent(out), optional :: status
    type(c_implementation) :: all(3)
    type(definition), pointer :: last
    logical :: is_given(3)

    last => before_first
    task%number = 1
    do while (associated(last%next))
      last => last%next
      task%number = task%number + 1
    end do
    allocate (last%next)
    if (present(cpu)) last%next%procedures(1) = c_funloc(cpu)
    if (present(cuda)) last%next%procedures(2) = c_funloc(cuda)
    if (present(opencl)) last%next%procedures(3) = c_funloc(opencl)

    is_given = [present(cpu), present(cuda), present(opencl)]
    all%processor = [heddle_cpu, heddle_cuda, heddle_opencl]
    all(1)%function = c_funloc(run_on_cpu)
    all(2)%function = c_funloc(run_on_cuda)
    all(3)%function = c_funloc(run_on_opencl)
    call settle(c_define_task(task%handle, trim(name)//c_null_char, pack(all, is_given), &
                              count(is_given, kind=c_size_t)), status)
  end subroutine

  integer(c_int) function spawn(scope, task, procedure, options, data, arguments, label, priority)
    type(heddle_scope), intent(inout), target :: scope
    type(heddle_task), intent(in), optional :: task
    type(c_funptr), intent(in) :: procedure
    type(c_options), value :: options
    type(heddle_data), intent(in), optional :: data(:)
    type(*), intent(in), optional, target :: arguments(..)
    character(*), intent(in), optional :: label
    integer, intent(in), optional :: priority
    character(:), allocatable, target :: c_label
    integer(c_int8_t), allocatable :: bytes(:)
    type(parcel) :: head

    head = parcel(procedure, 0, 0, 0)
    if (present(task)) head%number = task%number
    if (present(data)) head%data_count = size(data)
    if (present(arguments)) head%argument_bytes = size(bytes_of(arguments), kind=c_size_t)
    allocate (bytes(c_sizeof(head) + head%argument_bytes))
    bytes(:c_sizeof(head)) = transfer(head, bytes)
    if (present(arguments)) bytes(c_sizeof(head) + 1:) = [bytes_of(arguments)]

    if (present(priority)) options%priority = priority
    if (present(label)) then
      c_label = trim(label)//c_null_char
      options%label = c_loc(c_label)
    end if
    associate (length => size(bytes, kind=c_size_t), entries => int(head%data_count, c_size_t))
      if (present(task)) then
        spawn = c_spawn_named(scope, options, task%handle, bytes, length, data, entries)
      else
        spawn = c_spawn_with(scope, options, c_funloc(run_on_cpu), bytes, length, data, entries)
      end if
    end associate
  end function

  subroutine spawn_procedure(scope, body, data, arguments, label, priority, status)
    type(heddle_scope), intent(inout), target :: scope
    procedure(heddle_procedure) :: body
    type(heddle_data), intent(in), optional :: data(:)
    type(*), intent(in), optional, target, contiguous :: arguments(..)
    character(*), intent(in), optional :: label
    integer, intent(in), optional :: priority
    integer, intent(out), optional :: status
    call settle(spawn(scope, procedure=c_funloc(body), options=c_options(), data=data, &
                      arguments=arguments, label=label, priority=priority), status)
  end subroutine

  subroutine spawn_named(scope, task, data, arguments, label, priority, processors, node, status)
    type(heddle_scope), intent(inout), target :: scope
    type(heddle_task), intent(in) :: task
    type(heddle_data), intent(in), optional :: data(:)
    type(*), intent(in), optional, target, contiguous :: arguments(..)
    character(*), intent(in), optional :: label
    integer, intent(in), optional :: priority, processors, node
    integer, intent(out), optional :: status
    type(c_options) :: options
    if (present(processors)) options%processors = processors
    if (present(node)) options = c_options(processors=options%processors, has_node=1, node=node)
    call settle(spawn(scope, task, c_null_funptr, options, data, arguments, label, priority), status)
  end subroutine

  subroutine heddle_wait(scope, noflush, status)
    type(heddle_scope), intent(inout), target :: scope
    logical, intent(in), optional :: noflush
    integer, intent(out), optional :: status
    logical :: leaves_data
    leaves_data = .false.
    if (present(noflush)) leaves_data = noflush
    if (leaves_data) then
      call settle(c_wait_noflush(scope), status)
    else
      call settle(c_wait(scope), status)
    end if
  end subroutine

  subroutine heddle_wait_on(scope, data, status)
    type(heddle_scope), intent(inout), target :: scope
    type(heddle_data), intent(in) :: data(:)
    integer, intent(out), optional :: status
    call settle(c_wait_on(scope, data, size(data, kind=c_size_t)), status)
  end subroutine

  subroutine heddle_end(scope, status)
    type(heddle_scope), intent(inout), target :: scope
    integer, intent(out), optional :: status
    call settle(c_end(scope), status)
  end subroutine

  subroutine heddle_use_cluster(status)
    integer, intent(out), optional :: status
    call settle(c_use_cluster(), status)
  end subroutine

  subroutine heddle_configure(name, value, status)
    character(*), intent(in) :: name, value
    integer, intent(out), optional :: status
    call settle(c_configure(trim(name)//c_null_char, trim(value)//c_null_char), status)
  end subroutine
end module
