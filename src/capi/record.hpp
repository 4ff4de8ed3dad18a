// The records of C tasks:  [Record][arguments][data][Extras][label]
//
// Only a task with options, a name or unusual data has the last two.
#pragma once

#include <heddle/heddle.h>

#include <cstdint>
#include <heddle/scope.hpp>
#include <optional>
#include <span>
#include <string_view>

namespace heddle::capi {

/// What a caller gives for one task. It has been checked.
struct Call {
  heddle_function function;
  std::span<const std::byte> arguments;
  std::span<const heddle_data> data;

  /// Throws `heddle::error` if something is wrong.
  static Call checked(heddle_function function, const void* arguments, std::size_t argument_bytes,
                      const heddle_data* data, std::size_t data_count);

  /// Runs it on this thread, with a private copy for each reduction. Throws if it fails.
  HEDDLE_API void run() const;
};

struct Extras {
  std::string_view label{};
  int priority = 0;
  int node = -1;
  const heddle_task* task = nullptr;
  std::optional<detail::named_call> call{};
};

struct Record : detail::record {
  static constexpr std::size_t most_bytes = std::size_t{1} << 30U;

  [[nodiscard]] static constexpr std::size_t plain_size(std::size_t argument_bytes,
                                                        std::size_t data_count) noexcept {
    return sizeof(Record) + detail::round_up(argument_bytes, detail::record_alignment) +
           (data_count * sizeof(heddle_data));
  }
  [[nodiscard]] static std::size_t full_size(const Call& call, const Extras& extras) noexcept;

  /// Leaves the arguments and the data to the caller.
  [[gnu::always_inline]] static Record& start_plain(std::byte* start, heddle_function function,
                                                    std::size_t argument_bytes,
                                                    std::size_t data_count) noexcept {
    return *::new (start) Record{{&plain_kind, plain_size(argument_bytes, data_count)},
                                 function,
                                 static_cast<std::uint32_t>(plain_size(argument_bytes, 0)),
                                 static_cast<std::uint32_t>(data_count)};
  }
  static Record& write_plain(std::byte* start, const Call& call) noexcept;
  static Record& write_full(std::byte* start, const Call& call, const Extras& extras) noexcept;

  [[nodiscard]] static Record& of(const detail::record& entry) noexcept {
    return static_cast<Record&>(const_cast<detail::record&>(entry));
  }

  [[nodiscard]] std::span<std::byte> arguments() noexcept {
    return {reinterpret_cast<std::byte*>(this + 1), data_offset - sizeof(Record)};
  }
  [[nodiscard]] std::span<heddle_data> data() noexcept {
    return {reinterpret_cast<heddle_data*>(reinterpret_cast<std::byte*>(this) + data_offset),
            data_count};
  }
  [[nodiscard]] Extras& extras() noexcept {
    return *reinterpret_cast<Extras*>(data().data() + data_count);
  }
  [[nodiscard]] Call call() noexcept { return {function, arguments(), data()}; }

  HEDDLE_API static const detail::record_kind plain_kind __asm__("heddle_plain_kind");
  static const detail::record_kind full_kind;

  heddle_function function;  // Of a named task, the one that is chosen for the CPUs.
  std::uint32_t data_offset;
  std::uint32_t data_count;
};

static_assert(sizeof(Record) == detail::smallest_record);
static_assert(sizeof(heddle_data) % detail::record_alignment == 0);

[[nodiscard]] inline scope& scope_in(heddle_scope* room) noexcept {
  static_assert(sizeof(scope) <= sizeof(heddle_scope) && alignof(scope) <= alignof(heddle_scope));
  return *std::launder(reinterpret_cast<scope*>(room));
}

/// Adds a task with a full record. `options` may be null.
void spawn_in_full(heddle_scope* room, const heddle_options* options, const Call& call,
                   Extras extras);

}  // namespace heddle::capi
