#include "platform/errors.hpp"

#include <cstdio>
#include <cstdlib>
#include <heddle/error.hpp>

namespace heddle {

error::error(const std::string& cause) : std::runtime_error("heddle: " + cause) {}

namespace platform {

void warn(std::string_view message) noexcept {
  std::fprintf(stderr, "heddle: %.*s\n", static_cast<int>(message.size()), message.data());
}

void fatal(std::string_view message) noexcept {
  warn(message);
  std::abort();
}

std::string message_of(const std::exception_ptr& exception) {
  try {
    std::rethrow_exception(exception);
  } catch (const std::exception& thrown) {
    return thrown.what();
  } catch (...) {
    return "an exception that is not a std::exception";
  }
}

}  // namespace platform
}  // namespace heddle
