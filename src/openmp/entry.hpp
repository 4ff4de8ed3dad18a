// What every entry point of the library needs.
#pragma once

#include <exception>
#include <heddle/detail/config.hpp>
#include <string_view>

/// versions.map gives each entry its symbol version.
#define HEDDLE_ENTRY extern "C" HEDDLE_API

namespace heddle::openmp {

/// Ends the program with a message and status 1. Compiled OpenMP code cannot take an exception.
[[noreturn]] void stop(std::string_view message) noexcept;
[[noreturn]] void stop(const std::exception& fault) noexcept;

}  // namespace heddle::openmp
