# The tests that qemu-user 7.2 cannot run.
#   Fork.*                  it crashes when a forked child creates a thread
#   *CannotBeCreated*       it ignores a limit on the address space
#   *Binding*               the cross build has no hwloc
#   *OrProcessEnds          the program executes itself again, which needs a binfmt entry
#   api.without_membarrier  it has no seccomp
set(process_filter TEST_FILTER "-Fork.*:*CannotBeCreated*:*Binding*")
set(openmp_filter TEST_FILTER "-Fork.*:*OrProcessEnds")
set(has_seccomp FALSE)
