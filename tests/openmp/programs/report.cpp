// Prints which runtime it has, and what that makes of the environment.
#include <dlfcn.h>
#include <omp.h>

#include <cstdio>

int main() {
  int members = 0;
#pragma omp parallel reduction(+ : members)
  members += 1;
  omp_sched_t kind{};
  int chunk = 0;
  omp_get_schedule(&kind, &chunk);
  Dl_info runtime{.dli_fname = "none", .dli_fbase = {}, .dli_sname = {}, .dli_saddr = {}};
  dladdr(dlsym(RTLD_DEFAULT, "omp_get_schedule"), &runtime);

  std::printf("runtime=%s\n", runtime.dli_fname);
  std::printf("members=%d\n", members);
  std::printf("schedule=%d,%d\n", static_cast<int>(kind) & 7, chunk);
  std::printf("dynamic=%d\n", omp_get_dynamic());
  std::printf("levels=%d\n", omp_get_max_active_levels());
  std::printf("limit=%d\n", omp_get_thread_limit());
  std::printf("binding=%d\n", static_cast<int>(omp_get_proc_bind()));
  std::printf("places=%d\n", omp_get_num_places());
  std::printf("cancellation=%d\n", omp_get_cancellation());
  std::printf("priority=%d\n", omp_get_max_task_priority());
  std::printf("teams=%d\n", omp_get_max_teams());
  void* megabyte = omp_alloc(1 << 20, omp_null_allocator);
  std::printf("megabyte=%d\n", megabyte != nullptr ? 1 : 0);
  omp_free(megabyte, omp_null_allocator);
}
