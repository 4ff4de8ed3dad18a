// Named tasks for the tests, each with an implementation of every kind.
#pragma once

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <heddle/heddle.hpp>
#include <span>
#include <vector>

#include "devices/operations.hpp"
#include "support/helpers.hpp"

namespace test {

using Cell = std::uint32_t;
using Cells = std::vector<Cell>;

/// For a view on the CPU, on CUDA or on OpenCL.
template <class View>
Extents extents_of(const View& view, bool is_row_major = false) {
  if constexpr (requires { view.z_stride; }) {
    return {view.nx, view.ny, view.nz, view.y_stride, view.z_stride};
  } else if constexpr (requires { view.ld; }) {
    return is_row_major ? Extents{view.cols, view.rows, 1, view.ld}
                        : Extents{view.rows, view.cols, 1, view.ld};
  } else if constexpr (requires { view.buffer; }) {
    return {static_cast<long>(view.size)};
  } else if constexpr (requires { view.size(); }) {
    return {static_cast<long>(view.size())};
  } else {
    return {};
  }
}

template <class View>
Cell* first_cell(const View& view) {
  if constexpr (std::is_same_v<View, Cell>) {
    return const_cast<Cell*>(&view);
  } else if constexpr (std::is_pointer_v<View>) {
    return const_cast<Cell*>(view);
  } else if constexpr (requires { view.data(); }) {
    return const_cast<Cell*>(view.data());
  } else {
    return const_cast<Cell*>(view.data);
  }
}

struct OnCpu {
  void operator()(Operation operation, Cell value, const auto& view, bool is_row_major = false) {
    perform({operation, value, first_cell(view), extents_of(view, is_row_major), &state});
  }
  Cell state = 0;
};

struct OnCuda {
  explicit OnCuda(heddle::cuda_stream& its_stream) : stream(its_stream.get()) {}
  void operator()(Operation operation, Cell value, const auto& view, bool is_row_major = false) {
    launch_on_cuda(stream,
                   {operation, value, first_cell(view), extents_of(view, is_row_major), state});
  }
  CUstream_st* stream;
  Cell* state = allocate_cuda_state();
};

struct OnOpencl {
  explicit OnOpencl(heddle::opencl_queue& its_queue) : queue(its_queue) {
    cl_context context = nullptr;
    // NOLINTNEXTLINE(bugprone-sizeof-expression): it is a handle.
    clGetCommandQueueInfo(queue.get(), CL_QUEUE_CONTEXT, sizeof context,
                          static_cast<void*>(&context), nullptr);
    state = clCreateBuffer(context, CL_MEM_READ_WRITE, sizeof(Cell), nullptr, nullptr);
  }
  void operator()(Operation operation, Cell value, const auto& view, bool is_row_major = false) {
    const Extents block = extents_of(view, is_row_major);
    queue.launch({operations_in_opencl, "perform"}, {1}, operation, value, view, block.nx, block.ny,
                 block.nz, block.y_stride, block.z_stride, state);
  }
  heddle::opencl_queue& queue;
  cl_mem state;
};

/// `Recipe` takes one of those three, and then the task's parameters.
template <class Recipe>
auto everywhere(std::string_view name, Recipe /*recipe*/) {
  return heddle::task{name,
                      heddle::cpu([](auto&&... parameters) { Recipe{}(OnCpu{}, parameters...); }),
                      heddle::cuda([](heddle::cuda_stream& stream, const auto&... parameters) {
                        Recipe{}(stream.local<OnCuda>(), parameters...);
                      }),
                      heddle::opencl([](heddle::opencl_queue& queue, const auto&... parameters) {
                        Recipe{}(queue.local<OnOpencl>(), parameters...);
                      })};
}

struct Fill {
  void operator()(auto&& apply, const auto& cells, auto value, bool is_row_major = false) const {
    apply(Operation::fill, static_cast<Cell>(value), cells, is_row_major);
  }
};
inline const auto fill = everywhere("fill", Fill{});

struct Bump {
  void operator()(auto&& apply, const auto& cells, auto amount, const auto&... /*ignored*/) const {
    apply(Operation::start, static_cast<Cell>(amount), cells);
    apply(Operation::bump, 0U, cells);
  }
};
inline const auto bump = everywhere("bump", Bump{});

/// Adds the sum of one view's cells to each of another's.
struct AddSum {
  void operator()(auto&& apply, const auto& from, const auto& to) const {
    apply(Operation::start, 0U, to);
    apply(Operation::tally, 0U, from);
    apply(Operation::bump, 0U, to);
  }
};
inline const auto add_sum = everywhere("add sum", AddSum{});

/// On whatever devices and nodes there are.
void check_random_programs();

/// Fails unless HEDDLE_DEVICES has given some.
class OnDevices : public testing::Test {
 protected:
  void SetUp() override {
    ASSERT_FALSE(devices.empty());
    device = devices.front().kind;
  }

  /// Since the test began.
  [[nodiscard]] heddle::device_totals done() const {
    const heddle::device_totals now = heddle::device_statistics();
    return {now.tasks - before_.tasks, now.bytes_uploaded - before_.bytes_uploaded,
            now.bytes_downloaded - before_.bytes_downloaded,
            now.bytes_between_devices - before_.bytes_between_devices,
            now.evictions - before_.evictions};
  }

  const std::vector<heddle::device_info> devices = heddle::devices_in_use();
  heddle::processor device{};

 private:
  const heddle::device_totals before_ = heddle::device_statistics();
};

/// These count bytes, so they run on one device with a cache of this size.
inline constexpr std::size_t one_cache = 16 << 20;

class OneDevice : public OnDevices {
 protected:
  void SetUp() override {
    OnDevices::SetUp();
    ASSERT_EQ(devices.size(), 1);
    ASSERT_EQ(devices.front().cache_bytes, one_cache);
  }
};

}  // namespace test
