// The launches of kernels that have an `ndrange` clause.
#include "openmp/ompss/kernels.hpp"

#include <algorithm>
#include <array>
#include <limits>
#include <vector>

#include "capi/named.hpp"
#include "openmp/entry.hpp"
#include "openmp/ompss/frame.hpp"
#include "openmp/ompss/sites.hpp"
#include "platform/errors.hpp"

struct heddle::detail::opencl_launcher {
  static void enqueue(opencl_queue& queue, const opencl_kernel& kernel, const opencl_range& range,
                      std::span<const std::span<const std::byte>> arguments) {
    queue.enqueue(kernel, range, arguments);
  }
};

namespace heddle::openmp::ompss {
namespace {

void note_failure(const std::string& cause) {
  std::string& failure = newest_frame->setting->failure;
  failure = failure.empty() ? cause : failure;
}

void check_cuda(int code) {
  if (code != 0) {
    const auto explain = programs_cuda().explain;
    note_failure("a CUDA launch or call failed with error " + std::to_string(code) +
                 (explain != nullptr ? std::string(": ") + explain(code) : ""));
  }
}

std::span<const std::byte> bytes_of(const auto& value) {
  return std::as_bytes(std::span(&value, 1));
}

/// The translator has added a parameter to the kernel for each pointer's offset, after the others.
std::vector<std::span<const std::byte>> opencl_arguments(
    std::span<const heddle_ompss_argument> given) {
  static constexpr Place nowhere{};
  const std::span<const Place> places = newest_frame->setting->places;
  std::vector<std::span<const std::byte>> all;
  std::vector<std::span<const std::byte>> offsets;
  for (const auto [value, size, base] : given) {
    if (base == 0) {
      all.emplace_back(static_cast<const std::byte*>(value), size);
      continue;
    }
    const auto at = static_cast<std::size_t>(base - 1);
    const Place& place = at < places.size() ? places[at] : nowhere;
    all.push_back(bytes_of(place.buffer));
    offsets.push_back(bytes_of(place.offset));
  }
  all.insert(all.end(), offsets.begin(), offsets.end());
  return all;
}

}  // namespace

void finish_cuda_task() {
  const heddle_ompss_cuda& cuda = programs_cuda();
  if (cuda.last_error != nullptr) {
    check_cuda(cuda.last_error());
  }
  if (cuda.synchronize != nullptr) {
    check_cuda(cuda.synchronize(nullptr));
  }
}

HEDDLE_ENTRY CUstream_st* heddle_ompss_stream() {
  return capi::running_opencl_queue() == nullptr ? static_cast<CUstream_st*>(heddle_queue())
                                                 : nullptr;
}

HEDDLE_ENTRY heddle_ompss_launch heddle_ompss_plan(const heddle_ompss_range* range) {
  constexpr long most = std::numeric_limits<int>::max();
  std::array<unsigned, 3> grid{1, 1, 1};
  std::array<unsigned, 3> block{1, 1, 1};
  bool is_empty = false;
  for (std::size_t d = 0; d < static_cast<std::size_t>(range->dimensions); ++d) {
    const long global = range->global[d];
    const long local =
        range->counts_groups != 0 ? range->local[d] : std::min(global, range->local[d]);
    const long groups =
        range->counts_groups != 0 || local < 1 ? global : ((global - 1) / local) + 1;
    if (global > 0 && (local < 1 || local > most || groups > most)) {
      note_failure("its ndrange asks for " + std::to_string(global) + " in groups of " +
                   std::to_string(range->local[d]));
    }
    is_empty = is_empty || global < 1 || local < 1;
    grid.at(d) = static_cast<unsigned>(groups);
    block.at(d) = static_cast<unsigned>(local);
  }
  return {{grid[0], grid[1], grid[2]},
          {block[0], block[1], block[2]},
          range->shared_bytes,
          int{is_empty || !newest_frame->setting->failure.empty()}};
}

HEDDLE_ENTRY void heddle_ompss_launch_cuda(void (*kernel)(), const heddle_ompss_range* range,
                                           const heddle_ompss_argument* arguments, int count) {
  const heddle_ompss_launch plan = heddle_ompss_plan(range);
  std::vector<void*> values;
  for (const heddle_ompss_argument& argument : std::span(arguments, static_cast<size_t>(count))) {
    values.push_back(const_cast<void*>(argument.value));
  }
  if (programs_cuda().launch == nullptr) {
    note_failure("the program was linked without CUDA's runtime");
  } else if (plan.is_empty == 0) {
    check_cuda(programs_cuda().launch(reinterpret_cast<const void*>(kernel), plan.grid, plan.block,
                                      values.data(), plan.shared_bytes, heddle_ompss_stream()));
  }
}

HEDDLE_ENTRY void heddle_ompss_launch_opencl(const char* source, const char* name,
                                             const heddle_ompss_range* range,
                                             const heddle_ompss_argument* arguments,
                                             int count) try {
  const auto [grid, block, shared_bytes, is_empty] = heddle_ompss_plan(range);
  if (is_empty != 0) {
    return;
  }
  opencl_range items(std::size_t{grid.x} * block.x, std::size_t{grid.y} * block.y,
                     std::size_t{grid.z} * block.z);
  items = items.in_groups_of(block.x, block.y, block.z);
  items.dimensions = static_cast<unsigned>(range->dimensions);
  detail::opencl_launcher::enqueue(*capi::running_opencl_queue(), {source, name}, items,
                                   opencl_arguments({arguments, static_cast<size_t>(count)}));
} catch (const std::exception& fault) {
  note_failure(platform::cause_of(fault));
}

}  // namespace heddle::openmp::ompss
