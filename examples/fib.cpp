// Fibonacci numbers with a task for every call and no cut-off: nearly all the time is Heddle's.
#include <heddle/heddle.hpp>
#include <utility>

#include "support/demo.hpp"

namespace {

long fib(int n) {
  if (n < 2) {
    return n;
  }
  long a = 0;
  long b = 0;
  heddle::scope tasks;
  tasks.spawn([&] { a = fib(n - 1); });
  tasks.spawn([&] { b = fib(n - 2); });
  tasks.wait();
  return a + b;
}

long fib_by_loop(int n) {
  long current = 0;
  long next = 1;
  for (int i = 0; i < n; ++i) {
    current = std::exchange(next, current + next);
  }
  return current;
}

demo::Result run(int n) {
  long result = 0;
  const double seconds = demo::seconds_of([&] { result = fib(n); });
  const long tasks = (2 * fib_by_loop(n + 1)) - 2;
  return {.correct = result == fib_by_loop(n),
          .figures = {{"n", n},
                      {"result", result},
                      {"tasks", tasks},
                      {"seconds", seconds},
                      {"ns_per_task", 1e9 * seconds / static_cast<double>(tasks)}}};
}

}  // namespace

int main(int argc, char** argv) {
  int n = 35;
  return demo::main({.name = "fib",
                     .summary = "The cost of a task, by way of Fibonacci numbers",
                     .options = {demo::Number{"--size,-n", &n, 2, 60, "Which number"}},
                     .run = [&] { return run(n); }},
                    argc, argv);
}
