#include "platform/errors.hpp"

#include <atomic>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <heddle/error.hpp>
#include <thread>

namespace heddle {
namespace {

constexpr std::string_view prefix = "heddle: ";
constexpr std::chrono::seconds time_for_exit_handlers{5};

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

void exit_with_failure() noexcept {
  static constinit std::atomic_flag is_exiting;
  if (!is_exiting.test_and_set()) {
    std::exit(EXIT_FAILURE);
  }
  // A second `exit` would cut the first one's handlers short, and may free their list twice.
  // The wait has an end, because one of those handlers may be waiting for this thread.
  std::this_thread::sleep_for(time_for_exit_handlers);
  std::fflush(stdout);
  std::_Exit(EXIT_FAILURE);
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
