#include "sched/offer_list.hpp"

#include "platform/fence.hpp"
#include "sched/worker.hpp"

namespace heddle::sched {

bool OfferList::add(Source& source) {
  if (source.closed_ || source.listed_.load(std::memory_order_relaxed)) {
    return false;
  }
  source.listed_.store(true, std::memory_order_relaxed);
  sources_.push_back(&source);
  empty_.store(false, std::memory_order_relaxed);
  return true;
}

void OfferList::close(Source& source) noexcept {
  source.closed_ = true;
  if (source.listed_.load(std::memory_order_relaxed)) {
    source.listed_.store(false, std::memory_order_relaxed);
    std::erase(sources_, &source);
    empty_.store(sources_.empty(), std::memory_order_relaxed);
  }
}

bool OfferList::stays_listed(Source& source) noexcept {
  if (source.has_work()) {
    return true;
  }
  source.listed_.store(false, std::memory_order_relaxed);
  platform::full_fence();  // Pairs with the fence in Source::offer().
  if (!source.has_work()) {
    return false;
  }
  source.listed_.store(true, std::memory_order_relaxed);
  return true;
}

SourceRef OfferList::claim(const Worker& helper, const Wait* wait) noexcept {
  std::erase_if(sources_, [](Source* source) { return !stays_listed(*source); });
  empty_.store(sources_.empty(), std::memory_order_relaxed);

  Source* outermost = nullptr;
  for (Source* source : sources_) {
    const bool better = outermost == nullptr || source->depth_ < outermost->depth_;
    if (better && (wait == nullptr ? !source->is_for_members() : wait->admits(*source))) {
      outermost = source;
    }
  }
  if (outermost != nullptr) {
    outermost->retain();  // A listed source is open, so its owner's reference keeps it alive.
    outermost->helpers_.fetch_or(helper.id_bit(), std::memory_order_relaxed);
  }
  return SourceRef(outermost);
}

}  // namespace heddle::sched
