// Fortran's spelling of the routines: a trailing underscore, and arguments by reference. With `_8`,
// the integers and logicals have 8 bytes. A string's length comes after the last argument.
#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <span>
#include <string_view>

#include "openmp/entry.hpp"

namespace heddle::openmp {

inline int narrow(std::int64_t value) noexcept {
  using Limits = std::numeric_limits<int>;
  return static_cast<int>(std::clamp<std::int64_t>(value, Limits::min(), Limits::max()));
}

/// Cuts the text short, or pads it with blanks. Returns its whole length.
inline int copy_to_fortran(std::string_view text, std::span<char> room) noexcept {
  std::ranges::fill(room.subspan(text.copy(room.data(), room.size())), ' ');
  return static_cast<int>(text.size());
}

/// The result of a function that returns a pointer to a string, which may be null.
inline void give_to_fortran(const char* text, const char** result, std::size_t* length) noexcept {
  *result = text;
  *length = text != nullptr ? std::string_view(text).size() : 0;
}

}  // namespace heddle::openmp

/// Defines a routine with no arguments, for both languages.
#define HEDDLE_QUERY(Result, name, ...)              \
  HEDDLE_ENTRY Result name() { return __VA_ARGS__; } \
  HEDDLE_ENTRY Result name##_() { return name(); }

/// Adds Fortran's entries to a routine that takes one integer.
#define HEDDLE_FORTRAN_INTEGER(Result, name)                                      \
  HEDDLE_ENTRY Result name##_(const std::int32_t* value) { return name(*value); } \
  HEDDLE_ENTRY Result name##_8_(const std::int64_t* value) { return name(narrow(*value)); }
