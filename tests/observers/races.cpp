// Built with ThreadSanitizer, for a Heddle that is not.
#include <array>
#include <heddle/heddle.hpp>
#include <memory>
#include <mutex>
#include <stdexcept>
#include <vector>

#include "observers/specimens.hpp"

namespace {

using heddle::in;
using heddle::inout;

void undeclared() {
  int declared = 0;
  int forgotten = 0;
  heddle::scope tasks;
  tasks.spawn([&](int& x) { forgotten = x = 1; }, inout(declared));  // at: writer
  tasks.spawn([&] { std::printf("%d\n", forgotten); });              // at: reader
}

long fib(int n) {
  if (n < 2) {
    return n;
  }
  long a = 0;
  long b = 0;
  heddle::scope tasks;
  tasks.spawn({.priority = n % 2}, [&] { a = fib(n - 1); });
  tasks.spawn([&] { b = fib(n - 2); });
  tasks.wait();
  return a + b;
}

void fill_by_children(std::span<long> cells) {
  thread_local std::array<long, 4> scratch;
  scratch.fill(1);
  heddle::scope tasks;
  for (long& cell : cells) {
    tasks.spawn([](long& own, const std::vector<long>& copy) { own += copy[0]; }, inout(cell),
                std::vector(scratch.begin(), scratch.end()));
  }
}

void declared() {
  std::array<long, 40> cells{};
  long sum = 0;
  long guarded = 0;
  std::mutex mutex;
  heddle::scope tasks;
  tasks.spawn(fill_by_children, inout(std::span(cells).first(20)));
  tasks.spawn(fill_by_children, inout(std::span(cells).last(20)));
  for (const long& cell : cells) {
    tasks.spawn([](const long& x, long& part) { part += x; }, in(cell),
                heddle::reduce(sum, 0L, std::plus{}));
  }
  for (int task = 0; task < 10; ++task) {
    tasks.spawn([](long& all) { ++all; }, heddle::commutative(sum));
    tasks.spawn([&] {
      const std::lock_guard guard(mutex);
      ++guarded;
    });
  }
  tasks.wait_on(sum);
  sum += fib(8);
  tasks.spawn([](std::span<long> all) { all[0] = 0; }, inout(std::span(cells)));
  tasks.spawn([] { throw std::runtime_error("thrown"); });
  try {
    tasks.wait();
  } catch (const std::runtime_error& fault) {
    std::printf("%s %ld %ld\n", fault.what(), sum + cells[0], guarded);
  }
}

void sharing_and_throwing() {
  const auto text = std::make_shared<std::string>(100, 'x');
  heddle::scope tasks;
  for (int task = 0; task < 5; ++task) {
    tasks.spawn([text] { throw std::runtime_error(*text); });
  }
  try {
    tasks.wait();
  } catch (const std::runtime_error& fault) {
    std::printf("%zu\n", std::string_view(fault.what()).size());
  }
}

/// More than a log holds, so its memory is used again.
void declared_many() {
  long sum = 0;
  heddle::scope tasks;
  for (int task = 0; task < 3000; ++task) {
    tasks.spawn([](long& all, std::array<long, 64> ones) { all += ones[0]; }, inout(sum),
                std::array<long, 64>{1});
  }
  tasks.wait();
  std::printf("%ld\n", sum);
}

}  // namespace

int main(int argc, char** argv) {
  return run_specimen({SPECIMEN(undeclared), SPECIMEN(declared), SPECIMEN(sharing_and_throwing),
                       SPECIMEN(declared_many)},
                      argc, argv);
}
