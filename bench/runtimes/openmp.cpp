#include <omp.h>

#include "openmp_constructs.hpp"
#include "support/openblas.hpp"
#include "workloads/all.hpp"

namespace {

struct Flow : bench::AddressTokens {
  static void run(auto program) {
#pragma omp parallel
#pragma omp single
    program();
  }

  template <class Body, class T>
  static void task(Body body, T* out) {
#pragma omp task depend(inout : out[0])
    body(out);
  }
  template <class Body, class T>
  static void task(Body body, T* out, T* a) {
#pragma omp task depend(inout : out[0]) depend(in : a[0])
    body(out, a);
  }
  template <class Body, class T>
  static void task(Body body, T* out, T* a, T* b) {
#pragma omp task depend(inout : out[0]) depend(in : a[0], b[0])
    body(out, a, b);
  }
  template <class Body, class T>
  static void task(Body body, T* out, T* a, T* b, T* c) {
#pragma omp task depend(inout : out[0]) depend(in : a[0], b[0], c[0])
    body(out, a, b, c);
  }
};

long fib_task(int n) {
  if (n < 2) {
    return n;
  }
  long a = 0;
  long b = 0;
#pragma omp task shared(a)
  a = fib_task(n - 1);
#pragma omp task shared(b)
  b = fib_task(n - 2);
#pragma omp taskwait
  return a + b;
}

long fib(int n) {
  long result = 0;
  Flow::run([&] { result = fib_task(n); });
  return result;
}

// Without `simd`, GCC does not vectorise this at -O2.
void axpy(int n, double a, const double* x, double* y) {
#pragma omp parallel for simd schedule(static)
  for (int i = 0; i < n; ++i) {
    y[i] += a * x[i];
  }
}

void uneven(const bench::Arguments& /*none*/) {
  const std::map<std::string, omp_sched_t> kinds{
      {"static", omp_sched_static}, {"dynamic", omp_sched_dynamic}, {"guided", omp_sched_guided}};
  for (const auto& [name, kind] : kinds) {
    for (const int chunk : {0, 16, 64, 256, 1024, 2048}) {
      omp_set_schedule(kind, chunk);
      bench::time_uneven(name + "," + std::to_string(chunk), [](std::size_t count, auto body) {
#pragma omp parallel for schedule(runtime)
        for (std::size_t i = 0; i < count; ++i) {
          body(i);
        }
      });
    }
  }
}

}  // namespace

int main(int argc, char** argv) {
  demo::prepare_openblas(argv);
  bench::Workloads workloads = bench::dataflow_workloads<Flow>();
  workloads["fib"] = [](const auto& arguments) { bench::time_fib(arguments, fib); };
  workloads["axpy"] = [](const auto& arguments) { bench::time_axpy(arguments, axpy); };
  workloads["uneven"] = uneven;
  workloads["dynamic"] = bench::dynamic_one;
  workloads["fork_join"] = bench::fork_join;
  workloads["queens"] = bench::queens;
  workloads["steps"] = bench::time_steps;
  return bench::dispatch(workloads, argc, argv);
}
