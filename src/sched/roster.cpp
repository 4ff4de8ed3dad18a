#include "sched/roster.hpp"

#include <chrono>

#include "platform/polling.hpp"
#include "sched/pool.hpp"

namespace heddle::sched {
namespace {

/// A kept worker may be ending a task. Waiting longer could deadlock: that task may need the team.
constexpr platform::Patience time_to_finish{.spin = std::chrono::milliseconds(20),
                                            .is_crowded = true};

Worker* hire_any(Pool& pool, const Roster::Terms& terms) {
  Worker* worker = pool.hire_free([&](Worker& candidate) {
    const Employment& employment = candidate.employment();
    const bool is_kept = employment.kept_by.load(std::memory_order_relaxed) != nullptr;
    // A team that may shrink takes any idle core's thread, and leaves the extra ones asleep.
    const bool is_available = terms.may_shrink ? candidate.seat() != 0 : !is_kept;
    return is_available && employment.stack_bytes >= terms.stack_bytes;
  });
  const bool may_create = !terms.may_shrink || pool.has_empty_seats();
  return worker != nullptr || !may_create ? worker : &pool.hire_new(terms.stack_bytes);
}

}  // namespace

Roster::~Roster() {
  for (Worker* worker : kept_) {
    worker->employment().kept_by.store(nullptr, std::memory_order_relaxed);
  }
}

std::vector<Worker*> Roster::hire(const Terms& terms) {
  Worker& leader = Worker::current();
  std::vector<Worker*> members{&leader};
  for (std::uint32_t rank = 1; rank < terms.size; ++rank) {
    Worker* worker = terms.is_stable ? hire_again(rank) : nullptr;
    worker = worker != nullptr ? worker : hire_any(leader.pool(), terms);
    if (worker == nullptr) {
      break;
    }
    if (terms.is_stable) {
      keep(rank, *worker);
    }
    members.push_back(worker);
  }
  if (members.size() > 1) {
    leader.expect_thieves();
  }
  return members;
}

Worker* Roster::hire_again(std::uint32_t rank) noexcept {
  if (rank > kept_.size()) {
    return nullptr;
  }
  Employment& employment = kept_[rank - 1]->employment();
  const bool hired = platform::spin_until(time_to_finish, [&] { return employment.try_hire(); });
  return hired ? kept_[rank - 1] : nullptr;
}

void Roster::keep(std::uint32_t rank, Worker& worker) {
  if (rank > kept_.size()) {
    kept_.push_back(&worker);
  }
  kept_[rank - 1]->employment().kept_by.store(nullptr, std::memory_order_relaxed);
  kept_[rank - 1] = &worker;
  worker.employment().kept_by.store(this, std::memory_order_relaxed);
}

}  // namespace heddle::sched
