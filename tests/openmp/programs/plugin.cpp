// A library with a region, and a question that another compiler's region can ask it.
#include <omp.h>

extern "C" [[gnu::visibility("default")]] long sum_below(int bound) {
  long sum = 0;
#pragma omp parallel for reduction(+ : sum) num_threads(3)
  for (int i = 0; i < bound; ++i) {
    sum += i;
  }
  return sum;
}

/// An orphaned loop, which binds to the caller's team.
extern "C" [[gnu::visibility("default")]] void mark_with_rank(int* marks, int count) {
#pragma omp for schedule(static, 1)
  for (int i = 0; i < count; ++i) {
#pragma omp task firstprivate(i) if (false)
    marks[i] += omp_get_thread_num() + 1;
  }
}
