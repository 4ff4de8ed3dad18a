#include "openmp/entry.hpp"

#include <cstdio>
#include <cstdlib>

#include "platform/errors.hpp"

namespace heddle::openmp {

void stop(std::string_view message) noexcept {
  platform::warn(message);
  std::exit(EXIT_FAILURE);
}

void stop(const std::exception& fault) noexcept {
  std::fprintf(stderr, "%s\n", fault.what());
  std::exit(EXIT_FAILURE);
}

}  // namespace heddle::openmp
