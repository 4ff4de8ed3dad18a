#include "cluster/store.hpp"

#include <cstdlib>
#include <heddle/cluster.hpp>
#include <ranges>
#include <string>
#include <utility>

#include "platform/errors.hpp"

namespace heddle::cluster {

void Store::Freer::operator()(void* memory) const noexcept { std::free(memory); }

void Store::allocate(const Allocation& wanted) {
  constexpr std::size_t alignment = 256;
  std::size_t room = wanted.bytes + alignment;
  std::unique_ptr<void, Freer> allocation(std::calloc(room, 1));
  void* start = allocation.get();
  if (start == nullptr) {
    platform::fatal("rank " + std::to_string(this_node()) + " has no memory for " +
                    std::to_string(wanted.bytes) + " more bytes; lower HEDDLE_NODE_MEMORY");
  }
  std::align(alignment, wanted.bytes, start, room);
  buffers_[wanted.buffer] = {.allocation = std::move(allocation),
                             .memory = {static_cast<std::byte*>(start), wanted.bytes}};
}

void Store::release(BufferId buffer) noexcept { buffers_.erase(buffer); }

std::span<std::byte> Store::memory_of(BufferId buffer) const { return buffers_.at(buffer).memory; }

void Store::follow_earlier(Step& step, Use use) {
  for (const auto& [earlier, writes] : std::views::reverse(buffers_.at(use.buffer).steps)) {
    if (writes || use.writes) {
      earlier->followers.push_back(&step);
      ++step.blockers;
    }
    if (writes) {
      break;  // That one follows the rest.
    }
  }
}

void Store::add(std::vector<Use> uses, Action action) {
  auto* const step = new Step{.action = std::move(action), .uses = std::move(uses)};
  for (const Use use : step->uses) {
    follow_earlier(*step, use);
    buffers_.at(use.buffer).steps.emplace_back(step, use.writes);
  }
  if (step->blockers == 0) {
    ready_.push_back(step);
    start_ready();
  }
}

void Store::when_ready(std::span<const Operand> operands, std::function<void()> action) {
  auto step = std::make_unique<Step>();
  for (const Operand& operand : operands) {
    follow_earlier(*step, {.buffer = operand.buffer, .writes = operand.is_written});
  }
  if (step->blockers == 0) {
    action();
    return;
  }
  step.release()->action = [this, action = std::move(action)](Step& self) {
    action();
    finish(self);
  };
}

void Store::finish(Step& step) {
  const std::unique_ptr<Step> owned(&step);
  for (const Use use : step.uses) {
    std::erase(buffers_.at(use.buffer).steps, std::pair(&step, use.writes));
  }
  for (Step* follower : step.followers) {
    if (--follower->blockers == 0) {
      ready_.push_back(follower);
    }
  }
  start_ready();
}

/// A step may finish within its action, so this keeps long chains off the stack.
void Store::start_ready() {
  if (std::exchange(is_starting_, true)) {
    return;
  }
  while (!ready_.empty()) {
    for (Step* step : std::exchange(ready_, {})) {
      std::exchange(step->action, nullptr)(*step);
    }
  }
  is_starting_ = false;
}

}  // namespace heddle::cluster
