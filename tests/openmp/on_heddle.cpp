// Linked into each test program, so that none can pass on another runtime.
#include <dlfcn.h>

#include "openmp/support.hpp"

namespace {

struct OnHeddle : testing::Environment {
  void SetUp() override {
    setenv("HEDDLE_THREADS", "3", 0);
    setenv("OMP_MAX_TASK_PRIORITY", "3", 1);
    setenv("OMP_CANCELLATION", "true", 0);
    for (const char* entry : {"omp_get_thread_num", "GOMP_parallel", "__kmpc_fork_call"}) {
      Dl_info found{};
      ASSERT_NE(dladdr(dlsym(RTLD_DEFAULT, entry), &found), 0) << entry;
      ASSERT_THAT(found.dli_fname, testing::HasSubstr("/heddle/openmp/"));
    }
  }
};

const testing::Environment* const on_heddle = testing::AddGlobalTestEnvironment(new OnHeddle);

}  // namespace
