// The user's files, and pieces of them that remember where each letter came from.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "directives/faults.hpp"

namespace heddle::flow {

namespace fs = std::filesystem;
using directives::Fault;
using directives::Place;

/// A file in UTF-8, with no byte-order mark, and with "\n" for each line's end.
class Source {
 public:
  /// Throws Fault, or std::system_error.
  static Source read(const fs::path& file);
  Source(fs::path its_path, std::string_view bytes);

  [[nodiscard]] Place place_of(std::size_t offset) const;

  fs::path path;
  std::string text;

 private:
  std::vector<std::uint32_t> line_starts_{0};
};

struct Spot {
  [[nodiscard]] Place place() const { return source->place_of(offset); }
  /// As in "app.query:12".
  [[nodiscard]] std::string file_and_line() const;
  [[noreturn]] void fail(std::string_view message) const { throw Fault(place(), message); }

  const Source* source = nullptr;
  std::uint32_t offset = 0;
};

/// Some of a file, after decoding and substitution.
class Text {
 public:
  explicit Text(Spot start = {}) : start_(start) {}

  /// `origin` is where the first of these letters is in the file.
  void append(std::string_view more, std::size_t origin);
  void append(const Text& other, std::size_t begin, std::size_t end);

  [[nodiscard]] const std::string& letters() const noexcept { return letters_; }
  [[nodiscard]] Spot spot_at(std::size_t position) const;
  [[noreturn]] void fail(std::string_view message) const { spot_at(0).fail(message); }

 private:
  Spot start_;
  std::string letters_;
  std::map<std::size_t, std::size_t> origins_;  // Of each run of letters, by its position.
};

[[nodiscard]] bool is_word_letter(char letter);
[[nodiscard]] bool is_identifier(std::string_view word);
[[nodiscard]] std::string trimmed(std::string_view text);
/// For a message: short, and with no control characters.
[[nodiscard]] std::string shown(std::string_view text);

}  // namespace heddle::flow
