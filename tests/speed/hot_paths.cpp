// Repeats one of the hot paths, for instructions_test.py. Arguments: the path, and a size. It
// prints how many tasks or loops that made.
#include <array>
#include <cstdio>
#include <heddle/heddle.hpp>
#include <map>
#include <string>

namespace {

/// Both recursions count their leaves, of which there is one for every two tasks.
long leaves(int n) {
  if (n < 2) {
    return 1;
  }
  long a;
  long b;
  heddle::scope tasks;
  tasks.spawn([&] { a = leaves(n - 1); });
  tasks.spawn([&] { b = leaves(n - 2); });
  tasks.wait();
  return a + b;
}

long openmp_leaves(int n) {
  if (n < 2) {
    return 1;
  }
  long a = 0;
  long b = 0;
#pragma omp task shared(a)
  a = openmp_leaves(n - 1);
#pragma omp task shared(b)
  b = openmp_leaves(n - 2);
#pragma omp taskwait
  return a + b;
}

long recursion(int n) { return 2 * leaves(n); }

long openmp_recursion(int n) {
  long count = 0;
#pragma omp parallel
#pragma omp single
  count = openmp_leaves(n);
  return 2 * count;
}

/// A priority makes the scope compute every dependence.
template <int Priority>
long stencil(int thousands) {
  constexpr int width = 64;
  std::array<long, width> cells{};
  const auto add = [](long& cell, long left, long right) { cell = (left ^ right) + 1; };
  heddle::scope tasks;
  tasks.spawn(heddle::options{.priority = Priority}, [] {});
  for (int at = 0; at < 1000 * thousands; ++at) {
    tasks.spawn(add, heddle::inout(cells[at % width]), heddle::in(cells[(at + 7) % width]),
                heddle::in(cells[(at + 9) % width]));
  }
  tasks.wait();
  return 1000L * thousands;
}

long loops(int hundreds) {
  std::array<long, 8> cells{};
  for (int round = 0; round < 100 * hundreds; ++round) {
    heddle::parallel_for(0, cells.size(), [&](std::size_t at) { ++cells[at]; });
  }
  return cells.back();
}

long openmp_regions(int hundreds) {
  long count = 0;
  for (int round = 0; round < 100 * hundreds; ++round) {
#pragma omp parallel reduction(+ : count)
    ++count;
  }
  return count;
}

}  // namespace

int main(int /*argc*/, char** argv) {
  const std::map<std::string, long (*)(int)> paths{
      {"recursion", recursion}, {"stream", stencil<0>},
      {"graph", stencil<1>},    {"openmp_recursion", openmp_recursion},
      {"loop", loops},          {"openmp_region", openmp_regions}};
  std::printf("units %ld\n", paths.at(argv[1])(std::stoi(argv[2])));
}
