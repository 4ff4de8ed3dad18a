#include "openmp/ompss/details.hpp"

#include <algorithm>
#include <string>

#include "capi/data.hpp"
#include "openmp/entry.hpp"
#include "platform/address.hpp"

namespace heddle::openmp::ompss {
namespace {

using platform::address_of;

bool is_one_run(const heddle_data& entry) noexcept {
  return entry.ny == 1 && entry.nz == 1 && entry.reducer == nullptr;
}

}  // namespace

Details& Details::of(heddle_ompss_task& task) {
  if (task.details == nullptr) {
    task.details = new Details;
  }
  return *static_cast<Details*>(task.details);
}

std::unique_ptr<Details> Details::take(heddle_ompss_task& task) {
  std::unique_ptr<Details> details(&of(task));
  task.details = nullptr;
  details->base_ = 0;
  if (task.span_count <= HEDDLE_OMPSS_INLINE_SPANS) {
    for (const heddle_ompss_span& span : std::span(task.spans, task.span_count)) {
      if (span.first != nullptr) {
        details->add(data_of(span));
      }
    }
  }
  return details;
}

void Details::set_base(int base, const volatile void* pointer) {
  base_ = base;
  while (std::cmp_greater(base, bases_.size())) {
    bases_.push_back(0);
  }
  if (base > 0) {
    bases_.begin()[base - 1] = address_of(const_cast<const void*>(pointer));
  }
}

/// A loop's chunk gives one access for each iteration, and they usually touch.
bool Details::try_merge(const heddle_data& entry, bool across_gaps) noexcept {
  if (data_.empty()) {
    return false;
  }
  heddle_data& last = data_.end()[-1];
  const std::uintptr_t start = std::min(address_of(last.data), address_of(entry.data));
  const std::uintptr_t end = std::max(address_of(last.data) + capi::element_count(last),
                                      address_of(entry.data) + capi::element_count(entry));
  const auto length = static_cast<std::ptrdiff_t>(end - start);
  const bool has_gap = length > last.nx + entry.nx;
  // Neighbours stay apart otherwise, since the engine knows a region best if it never changes.
  const bool is_wanted = across_gaps || (!has_gap && data_.size() >= HEDDLE_OMPSS_INLINE_SPANS);
  if (!is_wanted || last.mode != entry.mode || !is_one_run(last) || !is_one_run(entry)) {
    return false;
  }
  last.data = platform::pointer_to(start);
  last.nx = length;
  if (has_gap && capi::direction_of(last) == HEDDLE_OUT) {
    last.mode += HEDDLE_INOUT - HEDDLE_OUT;
  }
  return true;
}

void Details::add(heddle_data entry) {
  const int wishes =
      entry.mode & (HEDDLE_OMPSS_BEGINS | HEDDLE_OMPSS_EXTENDS | HEDDLE_OMPSS_UNMOVED);
  entry.mode -= wishes;
  if ((wishes & HEDDLE_OMPSS_UNMOVED) != 0) {
    entry.mode &= ~HEDDLE_COPY_ONLY;
    unmoved_.push_back(entry);
    entry.mode |= HEDDLE_ORDERING_ONLY;
  }
  entry.mode |= capi::only_orders(entry) ? capi::unseen : base_ * capi::bundle_unit;
  if (!try_merge(entry, (wishes & HEDDLE_OMPSS_EXTENDS) != 0)) {
    data_.push_back(entry);
  }
}

/// The C API does so for a task that is given a host's address.
void Details::keep_on_node() {
  data_.push_back(heddle_use(HEDDLE_IN | HEDDLE_ORDERING_ONLY, heddle_span(nullptr, 1, 0)));
}

void Details::find_anchors(std::span<Anchor> anchors) const noexcept {
  std::ranges::fill(anchors, Anchor{.entry = -1, .distance = 0});
  for (const heddle_data& entry : data()) {
    const auto base = static_cast<std::size_t>(entry.mode / capi::bundle_unit);
    if (base > 0 && capi::element_count(entry) > 0) {
      const std::uintptr_t distance = address_of(entry.data) - bases_.begin()[base - 1];
      anchors[base - 1] = {&entry - data_.begin(), static_cast<long>(distance)};
    }
  }
}

HEDDLE_ENTRY void heddle_ompss_block(heddle_ompss_task* task, int mode, const volatile void* first,
                                     long bytes, long lines, long stride, long planes,
                                     long plane_stride) {
  // OmpSs takes a dependence on a null pointer as none.
  if (std::min({bytes, lines, planes}) > 0 && first != nullptr) {
    const auto* const start = const_cast<const void*>(first);
    Details::of(*task).add(
        heddle_use(mode, heddle_brick(start, 1, bytes, lines, planes, stride, plane_stride)));
  }
}

HEDDLE_ENTRY void heddle_ompss_reduction(heddle_ompss_task* task, int operation, int type,
                                         const volatile void* first, long bytes) {
  const heddle_reducer* const reducer = heddle_operator(operation, type);
  if (reducer == nullptr) {
    stop(std::string(task->site->place) + ": the reduction's operator does not apply to its type");
  }
  const std::size_t size = reducer->element_size;
  const long count = std::max(bytes, 0L) / static_cast<long>(size);
  Details::of(*task).add(
      heddle_reduce(heddle_span(const_cast<const void*>(first), size, count), reducer));
}

HEDDLE_ENTRY void heddle_ompss_set_base(heddle_ompss_task* task, int base,
                                        const volatile void* pointer) {
  Details::of(*task).set_base(base, pointer);
}

}  // namespace heddle::openmp::ompss
