#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>

#include "platform/trace.hpp"

namespace heddle::platform::trace {

struct Entry {
  Event event;
  std::uint64_t time;  // Nanoseconds into the run.
  Fields fields;
  Texts texts;
  std::span<const detail::access> accesses;
};

/// Turns one stream's events into bytes.
class Encoder {
 public:
  [[nodiscard]] static std::size_t most_bytes(const Entry& entry) noexcept {
    std::size_t bytes = (2 + entry.accesses.size()) * longest_row;
    for (const std::string_view text : entry.texts) {
      bytes += longest_number + text.size();
    }
    return bytes;
  }

  /// Returns the end of what it wrote.
  std::byte* write(std::byte* out, const Entry& entry) noexcept {
    *out++ = static_cast<std::byte>(entry.event);
    out = write_number(out, entry.time - last_time_);
    last_time_ = entry.time;
    out = write_row(out, entry.fields, last_[static_cast<std::size_t>(entry.event)]);
    for (const std::string_view text : entry.texts) {
      out = write_number(out, text.size());
      out = std::ranges::copy(std::as_bytes(std::span(text)), out).out;
    }
    if (has_accesses(entry.event)) {
      out = write_number(out, entry.accesses.size());
      for (const detail::access& access : entry.accesses) {
        out = write_row(out, row_of(access), last_.front());
      }
    }
    return out;
  }

 private:
  static constexpr std::size_t longest_number = 10;
  static constexpr std::size_t longest_row = 1 + (Row{}.size() * longest_number);

  static std::byte* write_number(std::byte* out, std::uint64_t number) noexcept {
    for (; number >= 0x80; number >>= 7U) {
      *out++ = static_cast<std::byte>(number | 0x80U);
    }
    *out++ = static_cast<std::byte>(number);
    return out;
  }

  static std::byte* write_row(std::byte* start, std::span<const std::uint64_t> fields,
                              Row& last) noexcept {
    std::byte* out = start + 1;
    unsigned changed = 0;
    for (std::size_t index = 0; index < fields.size(); ++index) {
      if (const std::uint64_t step = fields[index] - last[index]; step != 0) {
        changed |= 1U << index;
        last[index] = fields[index];
        out = write_number(out, (step << 1U) ^ (0 - (step >> 63U)));
      }
    }
    *start = static_cast<std::byte>(changed);
    return out;
  }

  std::uint64_t last_time_ = 0;
  LastRows last_{};
};

}  // namespace heddle::platform::trace
