// Gets OpenBLAS ready to run inside tasks.
#pragma once

#include <cblas.h>
#include <unistd.h>

#include <cstdlib>
#include <string_view>

namespace demo {

/// OpenBLAS falls back to kernels from 2004 on a processor that is newer than itself.
/// Returns the kernels to ask for instead, or null if its own choice is fine.
inline const char* better_openblas_kernels() {
#if defined(__x86_64__)
  if (std::string_view(openblas_get_corename()) == "Prescott") {
    if (__builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl")) {
      return "SkylakeX";
    }
    if (__builtin_cpu_supports("avx2")) {
      return "Haswell";
    }
  }
#endif
  return nullptr;
}

/// Holds OpenBLAS to one thread, on its best kernels. Call it first in `main`: OpenBLAS chooses
/// kernels as it loads, so this may start the program again with other settings.
inline void prepare_openblas(char** argv) {
  const char* kernels = better_openblas_kernels();
  const bool wrong_kernels = kernels != nullptr && std::getenv("OPENBLAS_CORETYPE") == nullptr;
  const bool has_threads = std::getenv("OPENBLAS_NUM_THREADS") == nullptr;
  if (wrong_kernels || has_threads) {
    if (wrong_kernels) {
      setenv("OPENBLAS_CORETYPE", kernels, 1);
    }
    setenv("OPENBLAS_NUM_THREADS", "1", 1);
    execv("/proc/self/exe", argv);
  }
  openblas_set_num_threads(1);
}

}  // namespace demo
