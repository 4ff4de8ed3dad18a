#include "capi/data.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>
#include <heddle/access.hpp>
#include <heddle/error.hpp>
#include <limits>
#include <string>

#include "platform/address.hpp"

namespace heddle::capi {
namespace {

struct Dimension {
  std::size_t count = 1;
  std::size_t stride = 0;  // In bytes.
};

/// The bytes of some data, in the order of their addresses: runs of `width`, along the dimensions
/// that have gaps.
struct Shape {
  std::uintptr_t base = 0;
  std::size_t width = 0;
  std::array<Dimension, 3> dimensions{};
};

std::array<std::pair<std::ptrdiff_t, std::ptrdiff_t>, 3> axes_of(const heddle_data& data) noexcept {
  return {{{data.nx, data.x_stride}, {data.ny, data.y_stride}, {data.nz, data.z_stride}}};
}

/// The data is not empty.
Shape shape_of(const heddle_data& data) noexcept {
  Shape shape{.base = platform::address_of(data.data), .width = data.element_size};
  std::array<Dimension, 3> all;
  std::ranges::transform(axes_of(data), all.begin(), [&](auto axis) {
    const Dimension dimension{static_cast<std::size_t>(axis.first),
                              static_cast<std::size_t>(std::abs(axis.second)) * data.element_size};
    shape.base -= axis.second < 0 ? (dimension.count - 1) * dimension.stride : 0;
    return dimension;
  });
  std::ranges::sort(all, {}, &Dimension::stride);
  std::size_t used = 0;
  for (const Dimension& next : all) {
    if (used == 0 && next.stride == shape.width) {
      shape.width *= next.count;
    } else if (next.count > 1) {
      shape.dimensions.at(used++) = next;
    }
  }
  return shape;
}

detail::region first_region_of(const Shape& shape) noexcept {
  const auto& [lines, planes, rest] = shape.dimensions;
  return {shape.base, shape.width, lines.count, lines.stride, planes.count, planes.stride};
}

bool is_too_large(const heddle_data& data) noexcept {
  constexpr double most_bytes = 0x1p62;
  double elements = 1;
  for (const auto& [count, stride] : axes_of(data)) {
    elements += static_cast<double>(count - 1) * std::abs(static_cast<double>(stride));
  }
  return elements * static_cast<double>(data.element_size) > most_bytes;
}

bool interleaves(const Shape& shape) noexcept {
  std::size_t reach = shape.width;
  for (const auto [count, stride] : shape.dimensions) {
    if (count > 1 && stride < reach) {
      return true;
    }
    reach += (count - 1) * stride;
  }
  return false;
}

const char* fault_in_mode(const heddle_data& data) noexcept {
  constexpr int neither = HEDDLE_ORDERING_ONLY | HEDDLE_COPY_ONLY;
  const int direction = direction_of(data);
  if (direction < HEDDLE_IN || direction > HEDDLE_REDUCE || data.mode < 0 ||
      data.mode / bundle_unit > most_bundles || (data.mode & neither) == neither) {
    return "has no valid mode; wrap it in one such as heddle_in or heddle_inout";
  }
  if (direction != HEDDLE_REDUCE) {
    return nullptr;
  }
  if ((data.mode & neither) != 0) {
    return "is a reduction, which must both order and move its data";
  }
  if (data.reducer == nullptr || data.reducer->combine == nullptr ||
      data.reducer->identity == nullptr) {
    return "is a reduction with no operator, or with one that does not apply to its type";
  }
  return data.reducer->element_size != data.element_size
             ? "has elements of another size than its reduction's operator"
             : nullptr;
}

const char* fault_in_shape(const heddle_data& data) noexcept {
  if (std::min({data.nx, data.ny, data.nz}) < 0) {
    return "has a negative extent, or is a Fortran array with gaps in more than three dimensions, "
           "or gaps that are not whole elements";
  }
  if (data.element_size == 0) {
    return "has elements of no size, or is a Fortran array%component, which needs a pointer to it";
  }
  if (std::min({data.nx, data.ny, data.nz}) == 0) {
    return nullptr;
  }
  if (data.data == nullptr) {
    return "has elements, but its address is null";
  }
  if (is_too_large(data)) {
    return "reaches over more than 2^62 bytes";
  }
  return interleaves(shape_of(data)) ? "has a stride that is less than what it must step over"
                                     : nullptr;
}

detail::mode mode_of(const heddle_data& data) noexcept {
  if (direction_of(data) == HEDDLE_REDUCE) {
    return {platform::address_of(data.reducer), detail::motion::fold};
  }
  return plain_modes[static_cast<std::size_t>(direction_of(data))];
}

void fold_run(const heddle_reducer& reducer, std::byte* target, const std::byte* partial,
              std::size_t count) {
  const std::size_t size = reducer.element_size;
  detail::fold_in_stretches(target, size, count, [&](std::size_t first, std::size_t length) {
    reducer.combine(target + (first * size), partial + (first * size), length);
  });
}

}  // namespace

void check(std::span<const heddle_data> all) {
  for (const heddle_data& data : all) {
    const char* fault = is_simple(data) ? nullptr : fault_in_mode(data);
    if (fault == nullptr && !is_simple(data)) {
      fault = fault_in_shape(data);
    }
    if (fault != nullptr) {
      throw error("entry " + std::to_string(&data - all.data() + 1) + " of " +
                  std::to_string(all.size()) + " in the list of data " + fault);
    }
  }
}

void describe(const heddle_data& data, detail::description& out) noexcept {
  auto [group, moves] = mode_of(data);
  if (is_simple(data)) [[likely]] {
    out.add({platform::address_of(data.data), element_count(data) * data.element_size}, group,
            moves);
    return;
  }
  if (element_count(data) == 0 || ((data.mode & HEDDLE_COPY_ONLY) != 0 && !out.with_copy_only)) {
    return;
  }
  const std::size_t first = out.count;
  const Shape shape = shape_of(data);
  detail::region bytes = first_region_of(shape);
  for (std::size_t slice = 0; slice < shape.dimensions.back().count; ++slice) {
    out.add(bytes, group, only_orders(data) ? detail::motion::none : moves);
    bytes.base += shape.dimensions.back().stride;
  }
  for (detail::access& added : out.since(first)) {
    added.bundle = static_cast<std::uint8_t>(data.mode / bundle_unit);
  }
}

std::vector<detail::access> accesses_of(const heddle_data& data) {
  detail::description counted{.with_copy_only = true};
  describe(data, counted);
  std::vector<detail::access> all(counted.count);
  detail::description listed{
      .accesses = all.data(), .capacity = all.size(), .with_copy_only = true};
  describe(data, listed);
  return all;
}

bool can_be_packed(const heddle_data& data) noexcept {
  if (element_count(data) == 0) {
    return true;
  }
  std::ptrdiff_t last_stride = 0;
  for (const auto& [count, stride] : axes_of(data)) {
    if (count > 1 && stride <= std::exchange(last_stride, stride)) {
      return false;
    }
  }
  return shape_of(data).dimensions.back().count == 1;
}

heddle_data packed_at(heddle_data data, void* place) noexcept {
  data.data = place;
  data.x_stride = 1;
  data.y_stride = data.nx;
  data.z_stride = data.nx * data.ny;
  return data;
}

void fill_with_identity(const heddle_reducer& reducer, void* first, std::size_t count) noexcept {
  auto* const bytes = static_cast<std::byte*>(first);
  for (std::size_t at = 0; at < count; ++at) {
    std::memcpy(bytes + (at * reducer.element_size), reducer.identity, reducer.element_size);
  }
}

void fold(const heddle_data& target, const void* partial) {
  const auto size = static_cast<std::ptrdiff_t>(target.element_size);
  const std::ptrdiff_t run = target.x_stride == 1 ? target.nx : 1;
  const auto* next = static_cast<const std::byte*>(partial);
  for (std::ptrdiff_t z = 0; z < target.nz; ++z) {
    for (std::ptrdiff_t y = 0; y < target.ny; ++y) {
      for (std::ptrdiff_t x = 0; x < target.nx; x += run) {
        const std::ptrdiff_t at =
            (x * target.x_stride) + (y * target.y_stride) + (z * target.z_stride);
        fold_run(*target.reducer, static_cast<std::byte*>(target.data) + (at * size), next,
                 static_cast<std::size_t>(run));
        next += run * size;
      }
    }
  }
}

}  // namespace heddle::capi
