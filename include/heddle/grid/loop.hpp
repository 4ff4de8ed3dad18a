#pragma once

#include <string>
#include <utility>

namespace heddle::grid {

/// One of a schedule's loops: by its number in `view()`, or by a kernel that only it has.
struct loop {
  loop(int its_number) : number(its_number) {}
  loop(const char* its_kernel) : kernel(its_kernel) {}
  loop(std::string its_kernel) : kernel(std::move(its_kernel)) {}

  int number = -1;
  std::string kernel;
};

}  // namespace heddle::grid
