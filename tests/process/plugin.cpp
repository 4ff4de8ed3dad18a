// A library that uses Heddle from a function, a static constructor and a static destructor.
#include <cstdio>
#include <cstdlib>
#include <heddle/heddle.hpp>

extern "C" [[gnu::visibility("default")]] long sum_below(int count) {
  long sum = 0;
  heddle::scope tasks;
  for (int i = 0; i < count; ++i) {
    const auto add = [i](long& total) {
      total += heddle::parallel_reduce(0, i, 0L, [](int /*j*/) { return 1; }, std::plus{});
    };
    tasks.spawn(add, heddle::reduce(sum, 0, std::plus{}));
  }
  tasks.wait();
  return sum;
}

namespace {

struct Static {
  Static() { std::printf("constructor %ld\n", sum_below(100)); }
  ~Static() { std::printf("destructor %ld\n", sum_below(200)); }
} const instance;

}  // namespace
