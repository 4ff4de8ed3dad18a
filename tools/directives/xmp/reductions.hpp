// The `reduction` clause and directive, and the variables that `bcast` takes.
#pragma once

#include <string>
#include <vector>

#include "code.hpp"
#include "xmp/names.hpp"

namespace heddle::directives::xmp {

/// A scalar, or all of an array that this node has, as C expressions.
struct Data {
  /// Throws Fault.
  static Data of(const Names& names, const Directive& directive, std::string_view text);

  std::string address;
  std::string bytes;
  std::string element;
};

struct Reduction {
  /// From what the clause's brackets hold. Throws Fault.
  static std::vector<Reduction> in(const Names& names, const Directive& directive,
                                   std::string_view clause);

  [[nodiscard]] Code reset(std::string_view nodes) const;
  [[nodiscard]] Code reduce(std::string_view nodes, bool loop_goes_up = true) const;

  std::string_view variable;
  std::string sign;  // As OpenMP spells it.
  Data data;
  std::vector<std::string_view> location{};
  bool prefers_last = false;
};

}  // namespace heddle::directives::xmp
