// Timed from start to end, beside empty.cpp.
#include <heddle/heddle.hpp>

int main() {
  int status = 1;
  heddle::scope tasks;
  tasks.spawn([&] { status = 0; });
  tasks.wait();
  return status;
}
