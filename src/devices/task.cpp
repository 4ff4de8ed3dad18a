#include "devices/task.hpp"

#include <algorithm>
#include <heddle/error.hpp>
#include <new>
#include <typeinfo>

#include "deps/description.hpp"
#include "devices/employer.hpp"
#include "platform/address.hpp"
#include "platform/errors.hpp"

namespace heddle::devices {
namespace {

/// Enough for any element that a device could use.
constexpr std::align_val_t partial_alignment{256};

}  // namespace

void Task::Freer::operator()(void* memory) const noexcept {
  ::operator delete(memory, partial_alignment);
}

Task::Task(Employer& its_employer, detail::record& its_record)
    : employer(its_employer), record(its_record) {
  // On the heap, since a library that dlopen loads gets little thread storage.
  thread_local const auto description = std::make_unique<deps::Descriptions>(true);
  const detail::description& task = description->read_afresh(record);
  for (const deps::Access& access : description->accesses()) {
    (access.moves != data::Motion::none ? moved : unmoved).push_back(access);
  }
  client = &employer;
  label_ = task.label;
  call_ = task.named;
  if (call_ != nullptr) {
    type = call_->type;
    usable = call_->usable;
    trip.kinds = call_->may_leave ? usable : 0;
    trip.hint = task.node;
    find_footprint();
  }
}

/// The memory for reductions is not touched unless a device takes the task.
void Task::find_footprint() {
  std::vector<deps::Access> on_device = moved;
  for (deps::Access& access : on_device) {
    if (access.moves == data::Motion::fold && call_->may_move()) {
      const std::size_t bytes = deps::size_of(access.bytes);
      partial_memory_.emplace_back(::operator new(bytes, partial_alignment));
      access.bytes = {.base = platform::address_of(partial_memory_.back().get()), .width = bytes};
    }
  }
  footprint = data::Footprint(on_device);
  if (call_->may_move() &&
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
  const detail::processor_set able = call_->kind->kinds_for(record, locations.data());
  usable = (usable & able) != 0 ? usable & able : usable;
  // A node takes pointers, as CUDA does.
  trip.kinds = (able & detail::only(processor::cuda)) != 0 ? trip.kinds & usable : 0;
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
  call_->kind->reduce(record, step, blocks.data());
}

std::vector<detail::location> Task::locations() const {
  std::vector<detail::location> all;
  all.reserve(footprint.operands.size());
  for (const auto& [frame, offset] : footprint.operands) {
    const data::Copy& copy = *claim->copies[frame];
    all.push_back({.buffer = copy.buffer, .offset = offset, .is_packed = !copy.is_span});
  }
  return all;
}

void Task::launch(void* queue) {
  call_->kind->launch(record, implementation, queue, locations().data());
}

void Task::come_back(std::unique_ptr<Task> task, std::vector<policy::Job*>& next) noexcept {
  if (!task->failure && task->partials.empty()) {
    task->record.kind->discard(task->record);
    Employer& employer = task->employer;
    employer.conclude(std::move(task), next);
    return;
  }
  task->has_left_device_ = true;
  task->type = nullptr;
  task->usable = detail::only(processor::cpu);
  std::erase_if(task->moved,
                [](const deps::Access& one) { return one.moves != data::Motion::fold; });
  std::ranges::copy(task->partials, std::back_inserter(task->moved));
  next.push_back(task.release());
}

const detail::remote_form* Task::form() const noexcept {
  return call_ != nullptr ? call_->kind->form : nullptr;
}

bool Task::run_on_host(sched::TaskFrame& frame) noexcept {
  enter(frame);
  if (!failure && !has_left_device_) {
    if (call_ != nullptr) {
      call_->kind->choose(record, implementation);
    }
    return call();
  }
  try {
    if (failure) {
      std::rethrow_exception(failure);
    }
    reduce(detail::reduction_step::fold);
  } catch (...) {
    record_failure();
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
