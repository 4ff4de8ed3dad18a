#include "platform/errors.hpp"

#include <cstdio>
#include <cstdlib>
#include <heddle/error.hpp>

namespace heddle {
namespace {

constexpr std::string_view prefix = "heddle: ";

}  // namespace

error::error(const std::string& cause) : std::runtime_error(std::string(prefix) + cause) {}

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

std::string cause_of(const std::exception_ptr& exception) {
  return cause_of(std::runtime_error(message_of(exception)));
}

std::string cause_of(const std::exception& exception) {
  const std::string message = exception.what();
  return message.substr(message.starts_with(prefix) ? prefix.size() : 0);
}

}  // namespace platform
}  // namespace heddle
