#include "devices/task.hpp"

#include <algorithm>
#include <heddle/error.hpp>
#include <new>
#include <typeinfo>

#include "deps/description.hpp"
#include "devices/scope.hpp"
#include "platform/address.hpp"
#include "platform/errors.hpp"
#include "sched/observation.hpp"

namespace heddle::devices {
namespace {

/// Enough for any element that a device could use.
constexpr std::align_val_t partial_alignment{256};

}  // namespace

void Task::Freer::operator()(void* memory) const noexcept {
  ::operator delete(memory, partial_alignment);
}

Task::Task(Scope& its_scope, deps::Node& its_node) : scope(its_scope), node(its_node) {
  deps::Descriptions description(true);
  const detail::description& task = description.read(*node.record);
  for (const deps::Access& access : description.accesses()) {
    (access.moves != data::Motion::none ? moved : unmoved).push_back(access);
  }
  client = &scope;
  priority = node.priority;
  serial = node.ref().serial();
  label_ = task.label;
  call_ = task.named;
  if (call_ != nullptr) {
    type = call_->type;
    usable = call_->usable;
    find_footprint();
  }
}

/// The memory for reductions is not touched unless a device takes the task.
void Task::find_footprint() {
  std::vector<deps::Access> on_device = moved;
  for (deps::Access& access : on_device) {
    if (access.moves == data::Motion::fold && call_->may_use_device()) {
      const std::size_t bytes = deps::size_of(access.bytes);
      partial_memory_.emplace_back(::operator new(bytes, partial_alignment));
      access.bytes = {.base = platform::address_of(partial_memory_.back().get()), .width = bytes};
    }
  }
  footprint = data::Footprint(on_device);
  if (call_->may_use_device() &&
      std::ranges::any_of(footprint.frames, &data::Footprint::Frame::is_span)) {
    rule_out_misaligned();
  }
}

/// If that leaves no kind, the launch reports it.
void Task::rule_out_misaligned() {
  std::vector<detail::location> locations;
  locations.reserve(footprint.operands.size());
  for (const auto& [frame, offset] : footprint.operands) {
    locations.push_back(
        {.buffer = platform::pointer_to(footprint.frames[frame].region.base), .offset = offset});
  }
  const detail::processor_set able =
      usable & call_->kind->kinds_for(*node.record, locations.data());
  usable = able != 0 ? able : usable;
}

void Task::prepare_for_device() {
  for (std::size_t number = 0; number < moved.size(); ++number) {
    if (moved[number].moves == data::Motion::fold) {
      const data::Region& partial = footprint.frames[footprint.operands[number].frame].region;
      partials.push_back({.bytes = partial, .moves = data::Motion::inout});
    }
  }
  if (!partials.empty()) {
    reduce(detail::reduction_step::fill);
  }
}

void Task::reduce(detail::reduction_step step) {
  std::vector<void*> blocks;
  blocks.reserve(partial_memory_.size());
  for (const auto& memory : partial_memory_) {
    blocks.push_back(memory.get());
  }
  call_->kind->reduce(*node.record, step, blocks.data());
}

void Task::launch(void* queue) {
  std::vector<detail::location> locations;
  locations.reserve(footprint.operands.size());
  for (const auto& [frame, offset] : footprint.operands) {
    const data::Copy& copy = *claim->copies[frame];
    locations.push_back({.buffer = copy.buffer, .offset = offset, .is_packed = !copy.is_span});
  }
  call_->kind->launch(*node.record, implementation, queue, locations.data());
}

void Task::leave_device() noexcept {
  has_left_device_ = true;
  type = nullptr;
  usable = detail::only(processor::cpu);
  std::erase_if(moved, [](const deps::Access& one) { return one.moves != data::Motion::fold; });
  moved.insert(moved.end(), partials.begin(), partials.end());
}

bool Task::run_on_host() noexcept {
  detail::record& record = *node.record;
  if (!failure && !has_left_device_) {
    if (call_ != nullptr) {
      call_->kind->choose(record, implementation);
    }
    sched::run(record);
    return !node.failed;
  }
  try {
    if (failure) {
      std::rethrow_exception(failure);
    }
    reduce(detail::reduction_step::fold);
  } catch (...) {
    detail::task_threw();
  }
  record.kind->discard(record);
  return false;
}

std::string Task::title() const {
  if (call_ != nullptr && label_ != call_->name) {
    return "task \"" + std::string(call_->name) + "\" (" + std::string(label_) + ")";
  }
  return label_.empty() ? "a task" : "task \"" + std::string(label_) + "\"";
}

std::exception_ptr in_context(const std::exception_ptr& failure, const std::string& context) {
  try {
    std::rethrow_exception(failure);
  } catch (const Fault& fault) {
    return std::make_exception_ptr(error(context + ": " + fault.what()));
  } catch (const error& own) {
    if (typeid(own) != typeid(error)) {
      return failure;
    }
    return std::make_exception_ptr(error(context + ": " + platform::cause_of(own)));
  } catch (...) {
    return failure;
  }
}

}  // namespace heddle::devices
