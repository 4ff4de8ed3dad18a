// Built without optimisation: the scopes need far more than a thread's stack.
#include <array>
#include <cstdio>
#include <heddle/heddle.hpp>

int nest(int depth) {
  std::array<int, 200> below{};
  heddle::scope tasks;
  if (depth > 0) {
    tasks.spawn([depth](int& out) { out = 1 + nest(depth - 1); }, heddle::out(below[0]));
  }
  tasks.wait();
  return below[0];
}

int main() { std::printf("depth %d\n", nest(30000)); }
