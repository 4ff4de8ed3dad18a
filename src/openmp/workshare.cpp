#include "openmp/workshare.hpp"

#include <mutex>

namespace heddle::openmp {

Workshare& Workshares::take() noexcept {
  const std::lock_guard guard(lock_);
  if (spares_.empty()) {
    return all_.emplace_back(members_);
  }
  Workshare* spare = spares_.back();
  spares_.pop_back();
  return *spare;
}

void Workshares::depart(Workshare& left) noexcept {
  // acq_rel: the last to leave may reuse it, after all that the others did there.
  if (left.departures.fetch_add(1, std::memory_order_acq_rel) + 1 != members_) {
    return;
  }
  left.next.store(nullptr, std::memory_order_relaxed);
  left.next_is_claimed.store(false, std::memory_order_relaxed);
  left.departures.store(0, std::memory_order_relaxed);
  left.object.reset();
  const std::lock_guard guard(lock_);
  spares_.push_back(&left);
}

}  // namespace heddle::openmp
