// A small program, to time its compilation. tbb.cpp is the same.
#include <array>
#include <cstdio>
#include <heddle/heddle.hpp>

int main() {
  int first = 0;
  int second = 0;
  heddle::scope tasks;
  tasks.spawn([&] { first = 1; });
  tasks.spawn([&] { second = 2; });
  tasks.wait();
  std::array<int, 1000> cells{};
  heddle::parallel_for(0, 1000, [&](int at) { cells[at] = first + second; });
  std::printf("%d\n", cells.back());
}
