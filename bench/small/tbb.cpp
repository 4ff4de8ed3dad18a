#include <tbb/parallel_for.h>
#include <tbb/task_group.h>

#include <array>
#include <cstdio>

int main() {
  int first = 0;
  int second = 0;
  tbb::task_group tasks;
  tasks.run([&] { first = 1; });
  tasks.run([&] { second = 2; });
  tasks.wait();
  std::array<int, 1000> cells{};
  tbb::parallel_for(0, 1000, [&](int at) { cells[at] = first + second; });
  std::printf("%d\n", cells.back());
}
