// Messages about the user's files, in the form that editors know from compilers.
#pragma once

#include <fmt/format.h>

#include <heddle/psy.hpp>

#include "fortran/syntax.hpp"

namespace heddle::psy {

struct Fault : source_error {
  Fault(std::string_view place, std::string_view message)
      : source_error(fmt::format("{}: error: {}", place, message)) {}
  /// At a view into the scope's file.
  Fault(const Scope& scope, Word at, std::string_view message)
      : Fault(scope.file->place_of(at), message) {}
};

struct Warnings {
  void add(std::string_view place, std::string_view message) {
    all.push_back(fmt::format("{}: warning: {}", place, message));
  }

  std::vector<std::string> all;
};

}  // namespace heddle::psy
