// Writing a trace. Each thread fills a buffer of its own, which goes to the file when it is full,
// and ten times a second.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <span>
#include <string>
#include <string_view>

#include "platform/trace_format.hpp"

namespace heddle::platform::trace {

using Fields = std::initializer_list<std::uint64_t>;
using Texts = std::initializer_list<std::string_view>;

template <class Enum>
constexpr std::uint64_t field(Enum value) noexcept {
  return static_cast<std::uint64_t>(value);
}

/// Before any thread could emit. Throws `heddle::error` if the file cannot be created.
void open(const std::string& path);

/// Leaves the time so far out of the run, unless a trace has been opened.
void restart_clock() noexcept;

/// False in a forked child, once the file has failed, and after close().
[[nodiscard]] bool is_open() noexcept;

/// Adds an event to the calling thread's stream. Like the rest, it does nothing if none is open.
void emit(Event event, Fields fields = {}, Texts texts = {},
          std::span<const detail::access> accesses = {}) noexcept;

/// Adds an event to the process's stream. It is in the file before any that is emitted later.
void describe(Event event, Fields fields, Texts texts) noexcept;

/// Ends the calling thread's stream.
void end_thread() noexcept;

/// Writes what every thread has emitted so far. `last_words` may still describe().
void close(void (*last_words)()) noexcept;

}  // namespace heddle::platform::trace
