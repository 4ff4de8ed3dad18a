#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <tuple>

#include "language/text.hpp"

namespace heddle::flow {

/// Gathers every fault, so that one run reports them all. A statement in a loop may have the same
/// one a million times, so only the first of a kind is put into words, and the rest are counted.
class Findings {
 public:
  enum class Gravity : std::uint8_t { warning, error };

  /// Findings at one spot are of a kind if they agree in `kind` and `other`.
  void add(Gravity gravity, Spot spot, std::string_view kind, const void* other,
           const auto& describe) {
    Finding& finding = found_[{spot.source->path.native(), spot.offset, kind, other}];
    if (finding.count++ == 0) {
      finding.text = spot.place().say(gravity == Gravity::error ? "error" : "warning", describe());
    }
    has_errors_ = has_errors_ || gravity == Gravity::error;
  }

  void error(Spot spot, std::string_view kind, const auto& describe) {
    add(Gravity::error, spot, kind, nullptr, describe);
  }
  void add(const Fault& fault, Gravity gravity = Gravity::error);

  /// False if the action threw a Fault.
  bool attempt(const auto& action) {
    try {
      action();
      return true;
    } catch (const Fault& fault) {
      add(fault);
      return false;
    }
  }

  [[nodiscard]] bool has_errors() const noexcept { return has_errors_; }
  /// Whole lines, in the order of the files.
  [[nodiscard]] std::string text() const;

 private:
  struct Finding {
    std::string text;
    std::size_t count = 0;
  };

  std::vector<std::string> thrown_;
  std::map<std::tuple<std::string_view, std::uint32_t, std::string_view, const void*>, Finding>
      found_;
  bool has_errors_ = false;
};

}  // namespace heddle::flow
