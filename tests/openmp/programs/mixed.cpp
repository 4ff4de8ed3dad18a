// One compiler builds this and the other builds plugin.cpp. The C++ API joins in.
#include <array>
#include <cstdio>
#include <filesystem>
#include <heddle/heddle.hpp>

extern "C" long sum_below(int bound);
extern "C" void mark_with_rank(int* marks, int count);

int main() {
  std::array<int, 6> marks{};
#pragma omp parallel num_threads(3)
  mark_with_rank(marks.data(), marks.size());
  for (const int mark : marks) {
    std::printf("%d ", mark);
  }
  const long by_api = heddle::parallel_reduce(0, 100, 0, [](int i) { return i; }, std::plus{});
  const long by_plugin = sum_below(100);
  const long threads = std::distance(std::filesystem::directory_iterator("/proc/self/task"), {});
  std::printf("sums %ld %ld threads %ld\n", by_api, by_plugin, threads);
}
