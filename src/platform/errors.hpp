// Messages for faults that cannot be thrown. The runtime never writes to standard output.
#pragma once

#include <exception>
#include <stdexcept>
#include <string>
#include <string_view>

namespace heddle::platform {

/// The failure of a function that returns a code, as those in C and Fortran do.
struct CodedFailure : std::runtime_error {
  CodedFailure(int its_code, const std::string& message) : runtime_error(message), code(its_code) {}

  int code;
};

void warn(std::string_view message) noexcept;

[[noreturn]] void fatal(std::string_view message) noexcept;

/// `exit(EXIT_FAILURE)` for an error that several threads may meet at once, as a team's members do.
[[noreturn]] void exit_with_failure() noexcept;

/// The exception's `what()`, if it has one.
std::string message_of(const std::exception_ptr& exception);

/// The same without the "heddle: " that Heddle's own errors start with, to be part of another.
std::string cause_of(const std::exception& exception);
std::string cause_of(const std::exception_ptr& exception);

}  // namespace heddle::platform
