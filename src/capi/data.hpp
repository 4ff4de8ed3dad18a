// What a `heddle_data` means to the engine.
#pragma once

#include <heddle/heddle.h>

#include <array>
#include <cstddef>
#include <heddle/detail/arguments.hpp>
#include <span>
#include <vector>

namespace heddle::capi {

// The fields of a mode. The last two are for Heddle's own front ends.
inline constexpr int direction_bits = 15;
/// With HEDDLE_ORDERING_ONLY: the task will not look at the address, so it may leave its node.
inline constexpr int unseen = 64;
/// A multiple of this is the access's `bundle`.
inline constexpr int bundle_unit = 256;
inline constexpr int most_bundles = 255;

/// By direction, up to HEDDLE_CONCURRENT.
inline constexpr std::array<detail::mode, HEDDLE_REDUCE> plain_modes{{
    {detail::groups::exclusive, detail::motion::none},
    {detail::groups::readers, detail::motion::in},
    {detail::groups::exclusive, detail::motion::out},
    {detail::groups::exclusive, detail::motion::inout},
    {detail::groups::commutative, detail::motion::inout},
    {detail::groups::concurrent, detail::motion::inout},
}};

[[nodiscard]] inline int direction_of(const heddle_data& data) noexcept {
  return data.mode & direction_bits;
}

[[nodiscard]] inline bool only_orders(const heddle_data& data) noexcept {
  return (data.mode & HEDDLE_ORDERING_ONLY) != 0;
}

[[nodiscard]] inline std::size_t element_count(const heddle_data& data) noexcept {
  return static_cast<std::size_t>(data.nx * data.ny * data.nz);
}

[[nodiscard]] inline bool is_simple(const heddle_data& data) noexcept {
  return heddle_is_simple(&data) != 0;
}

/// Throws `heddle::error` with the cause, and with the entry's position.
void check(std::span<const heddle_data> all);

/// The rest is for data that has been checked.
void describe(const heddle_data& data, detail::description& out) noexcept;
/// All of them, even if it orders nothing.
[[nodiscard]] std::vector<detail::access> accesses_of(const heddle_data& data);

/// Whether it is one region, and its elements are in the order of their addresses.
[[nodiscard]] bool can_be_packed(const heddle_data& data) noexcept;
/// The same elements at `place`, with no gaps.
[[nodiscard]] heddle_data packed_at(heddle_data data, void* place) noexcept;

void fill_with_identity(const heddle_reducer& reducer, void* first, std::size_t count) noexcept;
/// Folds a packed private copy into the data.
void fold(const heddle_data& target, const void* partial);

}  // namespace heddle::capi
