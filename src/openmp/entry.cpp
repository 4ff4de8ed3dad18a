#include "openmp/entry.hpp"

#include <cstdio>

#include "platform/errors.hpp"

namespace heddle::openmp {

void stop(std::string_view message) noexcept {
  platform::warn(message);
  platform::exit_with_failure();
}

void stop(const std::exception& fault) noexcept {
  std::fprintf(stderr, "%s\n", fault.what());
  platform::exit_with_failure();
}

}  // namespace heddle::openmp
