// The workloads that a runtime's program offers.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "blas_cholesky.hpp"
#include "harness.hpp"
#include "kernels.hpp"
#include "metg.hpp"
#include "small_tiles.hpp"
#include "wavefront.hpp"

namespace bench {

template <class Flow>
Workloads dataflow_workloads() {
  return {{"wavefront", wavefront<Flow>},
          {"metg", metg<Flow>},
          {"cholesky", small_tiles<SmallCholesky, Flow>},
          {"sparselu", small_tiles<SparseLu, Flow>},
          {"blas", blas_cholesky<Flow>}};
}

/// Times `fib(n)`, in which every call is a task. Arguments: n, repeats.
inline void time_fib(const Arguments& arguments, long (*fib)(int)) {
  const int n = std::stoi(arguments.at(0));
  std::vector<long> series{0, 1};
  while (std::ssize(series) < n + 2) {
    series.push_back(series.back() + series[series.size() - 2]);
  }
  const auto tasks = static_cast<double>((2 * series[n + 1]) - 2);
  const double seconds = best_of(std::stoi(arguments.at(1)), [&] {
    return seconds_of([&] { require(fib(n) == series[n], "the Fibonacci number"); });
  });
  report("tasks", tasks);
  report("ns", 1e9 * seconds / tasks);
}

/// Times `loop(count, body)` on the uneven loop, and reports it as `name`.
void time_uneven(const std::string& name, auto loop) {
  constexpr std::size_t count = 100000;
  std::vector<std::uint64_t> expected(count);
  for (std::size_t i = 0; i < count; ++i) {
    uneven_iteration(expected.data(), i, count);
  }
  std::vector<std::uint64_t> out(count);
  const auto body = [data = out.data()](std::size_t i) { uneven_iteration(data, i, count); };
  report(name, 1e3 * best_of(11, [&] {
                 std::ranges::fill(out, 0);
                 const double once = seconds_of([&] { loop(count, body); });
                 require(out == expected, "the loop's output");
                 return once;
               }));
}

/// Times `axpy(n, a, x, y)`. Argument: n.
inline void time_axpy(const Arguments& arguments,
                      void (*axpy)(int, double, const double*, double*)) {
  const int n = std::stoi(arguments.at(0));
  const int sweeps = std::max(1, (1 << 23) / n);
  constexpr int repeats = 21;
  const std::vector<double> x(n, 2);
  std::vector<double> y(n, 0);
  const double seconds = best_of(repeats, [&] {
    return seconds_of([&] {
      for (int sweep = 0; sweep < sweeps; ++sweep) {
        axpy(n, 0.5, x.data(), y.data());
      }
    });
  });
  require(y == std::vector<double>(n, sweeps * repeats), "axpy's output");
  report("us", 1e6 * seconds / sweeps);
}

}  // namespace bench
