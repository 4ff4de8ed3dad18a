#include "sched/source.hpp"

#include "platform/fence.hpp"
#include "sched/frames.hpp"
#include "sched/worker.hpp"

namespace heddle::sched {

void Source::open(Worker& owner, const TaskFrame* enclosing) noexcept {
  owner_ = &owner;
  closed_ = false;
  parent_ = enclosing != nullptr ? &enclosing->source() : nullptr;
  parent_task_ = enclosing != nullptr ? enclosing->running() : nullptr;
  depth_ = parent_ != nullptr ? parent_->depth_ + 1 : 0;
  // relaxed: others find the source only through the owner's lock.
  references_.store(1, std::memory_order_relaxed);
  helpers_.store(0, std::memory_order_relaxed);
}

void Source::offer() noexcept {
  // Pairs with the fence in OfferList::claim(): it sees the new work, or this sees it unlisted.
  platform::full_fence();
  if (!listed_.load(std::memory_order_relaxed)) {
    owner_->list(*this);
  }
}

const void* Source::task_within(const Source& ancestor) const noexcept {
  const Source* child = this;
  while (child->depth_ > ancestor.depth_ + 1) {
    child = child->parent_;
  }
  return child->parent_ == &ancestor ? child->parent_task_ : nullptr;
}

bool Source::was_helped_by(const Worker& worker) const noexcept {
  return (helpers_.load(std::memory_order_relaxed) & worker.id_bit()) != 0;
}

void Source::release() noexcept {
  // acq_rel: every holder releases its writes, and the last acquires them all.
  if (references_.fetch_sub(1, std::memory_order_acq_rel) == 1) {
    dispose();
  }
}

}  // namespace heddle::sched
