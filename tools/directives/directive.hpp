#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "faults.hpp"
#include "phrases.hpp"

namespace heddle::directives {

class SourceFile;

/// One `#pragma`. Its places and messages take a part of `text`; any other means its name.
struct Directive {
  struct Word {
    std::string text;
    Place place;
  };

  [[nodiscard]] Place place_of(std::string_view at = {}) const;
  [[noreturn]] void fail(std::string_view at, std::string_view message) const;
  /// Throws Fault.
  [[nodiscard]] std::vector<Phrase> parse(Form form, std::string_view part) const;

  SourceFile* file = nullptr;
  std::size_t begin = 0;  // Of its probe, in the file's text.
  std::size_t end = 0;
  std::string as_written;
  std::string sentinel;     // omp, oss, xmp or acc
  std::string name;         // The word after that.
  std::vector<Word> words;  // From the name on.

  bool is_active = false;
  std::string text{};  // What follows the name, with its macros expanded.
};

}  // namespace heddle::directives
