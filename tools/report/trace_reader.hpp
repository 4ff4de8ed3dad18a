// Reads the bytes of a trace. A fault throws `std::invalid_argument`, with its cause and place.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "deps/region.hpp"
#include "platform/trace_format.hpp"

namespace heddle::report {

namespace trace = platform::trace;
using Nanoseconds = std::int64_t;

/// Whether an `end` follows it.
constexpr bool begins_work(trace::Event event) noexcept {
  return event == trace::Event::start || event == trace::Event::member ||
         event == trace::Event::piece;
}

/// One stream's events, in order. What it gives lasts until the next advance().
class Cursor {
 public:
  explicit Cursor(const std::byte* file) noexcept : file_(file) {}

  void add_block(std::span<const std::byte> events) { blocks_.push_back(events); }

  /// False at the end.
  bool advance();

  [[nodiscard]] trace::Event event() const noexcept { return event_; }
  [[nodiscard]] Nanoseconds time() const noexcept { return time_; }
  [[nodiscard]] std::uint64_t field(std::size_t index) const noexcept {
    return rows_[static_cast<std::size_t>(event_)][index];
  }
  /// The same for one that must be less than `limit`.
  [[nodiscard]] std::uint32_t field_below(std::size_t index, std::size_t limit) const;
  [[nodiscard]] std::string_view text(std::size_t index) const noexcept { return texts_[index]; }
  [[nodiscard]] std::span<const deps::Access> accesses() const noexcept { return accesses_; }

  [[noreturn]] void reject(std::string_view cause) const;

 private:
  std::uint8_t read_byte();
  std::uint64_t read_number();
  void read_row(trace::Row& last);
  std::string_view read_text();
  deps::Access read_access();

  const std::byte* file_;
  std::vector<std::span<const std::byte>> blocks_;
  std::size_t blocks_begun_ = 0;
  std::span<const std::byte> left_;
  const std::byte* event_start_ = nullptr;

  trace::Event event_ = trace::Event::run;
  Nanoseconds time_ = 0;
  trace::LastRows rows_{};
  std::array<std::string_view, trace::most_texts> texts_;
  std::vector<deps::Access> accesses_;
};

/// The streams of a trace, by number, up to its last whole block.
std::map<std::uint32_t, Cursor> streams_of(std::span<const std::byte> file);

}  // namespace heddle::report
