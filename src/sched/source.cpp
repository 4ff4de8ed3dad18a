#include "sched/source.hpp"

#include <mutex>

#include "platform/fence.hpp"
#include "sched/frames.hpp"
#include "sched/worker.hpp"

namespace heddle::sched {

void Source::open(Worker& owner, const TaskFrame* enclosing) noexcept {
  const Source* parent = enclosing != nullptr ? &enclosing->source() : nullptr;
  owner_ = &owner;
  closed_ = false;
  for_members_ = false;
  parent_task_ = parent != nullptr ? enclosing->running() : nullptr;
  team_ = parent != nullptr ? parent->team_ : nullptr;
  depth_ = parent != nullptr ? parent->depth_ + 1 : 0;
  // relaxed: others find the source only through the owner's lock.
  parent_.store(parent, std::memory_order_relaxed);
  group_.store(nullptr, std::memory_order_relaxed);
  references_.store(1, std::memory_order_relaxed);
  helpers_.store(0, std::memory_order_relaxed);
}

void Source::open_for(const Team& team, Worker& owner, const TaskFrame* enclosing) noexcept {
  const bool is_within = enclosing != nullptr && enclosing->source().team_ == &team;
  open(owner, is_within ? enclosing : nullptr);
  team_ = &team;
  for_members_ = true;
}

void Source::cut_loose(const Group* group) noexcept {
  {
    const std::lock_guard guard(owner_->lock());
    group_.store(group, std::memory_order_relaxed);
    parent_.store(nullptr, std::memory_order_relaxed);
  }
  // Only a helper can have opened a descendant. A thief may be on its way up from that one, with
  // the old parent in hand, for as long as it holds some worker's lock.
  if (helpers_.load(std::memory_order_relaxed) != 0) {
    for (Worker* worker : owner_->search().everyone()) {
      const std::lock_guard guard(worker->lock());
    }
  }
}

void Source::offer() noexcept {
  // Pairs with the fence in OfferList::claim(): it sees the new work, or this sees it unlisted.
  platform::full_fence();
  if (!listed_.load(std::memory_order_relaxed)) {
    owner_->list(*this);
  }
}

const void* Source::task_within(const Source& ancestor) const noexcept {
  for (const Source* child = this; child != nullptr && child->depth_ > ancestor.depth_;) {
    const Source* parent = child->parent_.load(std::memory_order_relaxed);
    if (parent == &ancestor) {
      return child->parent_task_;
    }
    child = parent;
  }
  return nullptr;
}

const Group* Source::loose_within() const noexcept {
  const Source* root = this;
  while (const Source* parent = root->parent_.load(std::memory_order_relaxed)) {
    root = parent;
  }
  return root->group_.load(std::memory_order_relaxed);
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
