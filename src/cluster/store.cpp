#include "cluster/store.hpp"

#include <ranges>
#include <utility>

namespace heddle::cluster {

void Store::allocate(const Allocation& wanted) {
  buffers_[wanted.buffer] = {.memory = arena_.allocate(wanted.bytes), .bytes = wanted.bytes};
}

void Store::release(BufferId buffer) noexcept { buffers_.erase(buffer); }

std::span<std::byte> Store::memory_of(BufferId buffer) const {
  const Buffer& found = buffers_.at(buffer);
  return {found.memory.get(), found.bytes};
}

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
