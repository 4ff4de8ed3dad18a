// What a device implementation is given. No CUDA or OpenCL header is needed here.
#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <heddle/detail/config.hpp>
#include <span>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

// NOLINTBEGIN(bugprone-reserved-identifier): the vendors' own names for their handles.
struct CUstream_st;
struct _cl_command_queue;
struct _cl_kernel;
struct _cl_mem;
// NOLINTEND(bugprone-reserved-identifier)

namespace heddle {
namespace detail {

/// For Heddle's front ends, which know a kernel's arguments only at run time.
struct opencl_launcher;

template <class T>
struct HEDDLE_LOCAL type_tag {
  static inline char name = 0;
};

/// One thread uses it, and it lasts as long as the process.
template <class Queue>
class device_queue {
 public:
  /// Among the devices of its kind.
  [[nodiscard]] int device_index() const noexcept { return index_; }

  /// This queue's own `T`, such as a library's handle or a workspace. It is made as `T(queue)` on
  /// first use, and never destroyed.
  template <class T>
  T& local() {
    for (const auto& [tag, object] : locals_) {
      if (tag == &type_tag<T>::name) {
        return *static_cast<T*>(object);
      }
    }
    T* made = new T(static_cast<Queue&>(*this));
    locals_.emplace_back(&type_tag<T>::name, made);
    return *made;
  }

 private:
  friend Queue;

  device_queue(device_queue&&) noexcept = default;  // So that nobody can copy one.
  explicit device_queue(int index) noexcept : index_(index) {}
  ~device_queue() = default;

  int index_;
  std::vector<std::pair<const char*, void*>> locals_;
};

}  // namespace detail

/// The first parameter of a `heddle::cuda` implementation. Its device is the current one.
class cuda_stream : public detail::device_queue<cuda_stream> {
 public:
  cuda_stream(int index, CUstream_st* stream) noexcept : device_queue(index), stream_(stream) {}

  /// A `cudaStream_t`.
  [[nodiscard]] CUstream_st* get() const noexcept { return stream_; }

 private:
  CUstream_st* stream_;
};

// Data as an OpenCL implementation gets it: a `cl_mem`, and an offset that counts elements.

/// For a span, or a single object.
template <class T>
struct opencl_span {
  _cl_mem* buffer;
  std::size_t offset;
  std::size_t size;
};

/// For a tile or a row_tile.
template <class T>
struct opencl_tile {
  _cl_mem* buffer;
  std::size_t offset;
  std::ptrdiff_t rows;
  std::ptrdiff_t cols;
  std::ptrdiff_t ld;
};

template <class T>
struct opencl_brick {
  _cl_mem* buffer;
  std::size_t offset;
  std::ptrdiff_t nx;
  std::ptrdiff_t ny;
  std::ptrdiff_t nz;
  std::ptrdiff_t y_stride;
  std::ptrdiff_t z_stride;
};

/// A kernel in OpenCL C. Its source is built once for each device.
struct opencl_kernel {
  std::string_view source;
  std::string_view name;
  std::string_view build_options{};
};

/// How many work-items there are, in up to three dimensions.
struct opencl_range {
  template <std::integral... Counts>
    requires(sizeof...(Counts) >= 1 && sizeof...(Counts) <= 3)
  constexpr opencl_range(Counts... counts) noexcept
      : sizes{static_cast<std::size_t>(counts)...}, dimensions(sizeof...(Counts)) {}

  /// Sets the size of a work-group. The range is rounded up to whole groups.
  [[nodiscard]] constexpr opencl_range in_groups_of(std::integral auto... counts) const noexcept {
    opencl_range grouped = *this;
    grouped.group = opencl_range(counts...).sizes;
    return grouped;
  }

  std::array<std::size_t, 3> sizes;
  std::array<std::size_t, 3> group{};  // All zero to let the driver choose.
  unsigned dimensions;
};

/// The first parameter of a `heddle::opencl` implementation.
class opencl_queue : public detail::device_queue<opencl_queue> {
 public:
  /// An in-order `cl_command_queue`.
  [[nodiscard]] virtual _cl_command_queue* get() const noexcept = 0;

  /// A `cl_kernel`, which the queue keeps.
  [[nodiscard]] virtual _cl_kernel* build(const opencl_kernel& kernel) = 0;

  /// Builds a kernel and enqueues it. A span, tile or brick becomes two of the kernel's arguments:
  /// a global pointer, and its offset as a `long`.
  template <class... Arguments>
  void launch(const opencl_kernel& kernel, const opencl_range& range,
              const Arguments&... arguments) {
    std::array<std::span<const std::byte>, 2 * sizeof...(Arguments)> bytes{};
    std::size_t count = 0;
    [[maybe_unused]] const auto add = [&](const auto& value) {
      bytes[count++] = std::as_bytes(std::span(&value, 1));
    };
    (pass(arguments, add), ...);
    enqueue(kernel, range, {bytes.data(), count});
  }

 protected:
  explicit opencl_queue(int index) noexcept : device_queue(index) {}
  ~opencl_queue() = default;

 private:
  friend struct detail::opencl_launcher;

  virtual void enqueue(const opencl_kernel& kernel, const opencl_range& range,
                       std::span<const std::span<const std::byte>> arguments) = 0;

  template <class Argument>
  static void pass(const Argument& argument, const auto& add) {
    if constexpr (requires { argument.buffer, argument.offset; }) {
      add(argument.buffer);
      add(argument.offset);
    } else {
      static_assert(std::is_trivially_copyable_v<Argument>,
                    "heddle: a kernel's argument must be trivially copyable");
      add(argument);
    }
  }
};

}  // namespace heddle
