#include "openmp/leader.hpp"

#include <pthread.h>

#include <algorithm>
#include <array>

#include "openmp/affinity.hpp"
#include "openmp/entry.hpp"
#include "openmp/settings.hpp"

namespace heddle::openmp {
namespace {

__thread Leader* this_leader __attribute__((tls_model("initial-exec"))) = nullptr;

/// Unlike those of `thread_local` objects, its destructor does not run at `exit`, where static
/// destructors may still use OpenMP.
pthread_key_t thread_end_key() noexcept {
  static const pthread_key_t key = [] {
    pthread_key_t created{};
    pthread_key_create(&created, [](void* leader) {
      running_task = nullptr;
      this_leader = nullptr;
      delete static_cast<Leader*>(leader);
    });
    pthread_atfork(nullptr, nullptr, [] {
      if (this_leader != nullptr) {
        this_leader->abandon_teams();
      }
    });
    return created;
  }();
  return key;
}

Nesting with_size(Nesting nesting, std::uint32_t size) noexcept {
  nesting.active_level += size > 1 ? 1 : 0;
  nesting.crowd =
      static_cast<int>(std::min<std::int64_t>(std::int64_t{size} * nesting.crowd, unlimited));
  return nesting;
}

platform::Patience patience_for(const Nesting& nesting) noexcept {
  // In a task of the C++ API, threads are better used on other tasks than waiting for a region.
  const platform::Duration spin = nesting.in_engine_task ? passive_spin : settings().spin.load();
  const bool is_crowded = nesting.crowd > settings().cores;
  return {.spin = is_crowded ? std::min(spin, usual_spin) : spin, .is_crowded = is_crowded};
}

}  // namespace

Task& Task::begin_initial_task() noexcept { return Leader::current().begin_initial_task(); }

Leader& Leader::current() noexcept {
  if (this_leader == nullptr) [[unlikely]] {
    this_leader = new Leader;
    pthread_setspecific(thread_end_key(), this_leader);
  }
  return *this_leader;
}

Leader::~Leader() {
  if (open_.empty()) {
    disband_idle_teams();
  } else {
    abandon_teams();
  }
}

Task& Leader::begin_initial_task() noexcept {
  Nesting nesting{
      .origin = &origin_, .inner_binding = settings().binding_by_level.front(), .leader = {}};
  if (const auto places = static_cast<int>(settings().places.size()); places > 0) {
    nesting.leader = {.place = 0, .first = 0, .count = places};
    if (is_main_thread()) {
      join_pool();  // It must count the CPUs first.
      bind_to_place(0);
    }
  }
  const std::array<sched::Worker*, 1> alone{};
  initial_ = std::make_unique<Region>(alone, platform::Patience{});
  initial_->prepare(nesting, settings().initial);
  return initial_->become_initial();
}

void Leader::begin(Demand demand, const Nesting& nesting, const Controls& controls,
                   sched::Team::Job job) noexcept {
  join_pool();
  const sched::Roster::Terms terms{
      .size = static_cast<std::uint32_t>(demand.threads),
      .stack_bytes = settings().stack_bytes.load(std::memory_order_relaxed),
      .may_shrink = demand.may_shrink,
      // `threadprivate` data lasts from one outermost region to the next.
      .is_stable = nesting.crowd == 1 && !nesting.in_engine_task};
  Stack& stack = demand.threads > 1 ? shared_ : lone_;
  Slot& slot = stack.push();
  const auto try_start = [&] {
    slot.region->prepare(with_size(nesting, slot.region->size()), controls);
    slot.region->set_code(demand.body != nullptr ? reinterpret_cast<std::uintptr_t>(demand.body)
                                                 : reinterpret_cast<std::uintptr_t>(job.code));
    return slot.region->try_start(job);
  };
  const bool suits = slot.region != nullptr && slot.terms == terms &&
                     slot.region->size() == terms.size && !slot.region->is_cancelled();
  if (!suits || !try_start()) {
    slot.form(terms, nesting);
    static_cast<void>(try_start());  // A new team always starts.
  }
  open_.push_back({.region = slot.region.get(), .stack = &stack, .claimed = demand.claimed});
  slot.region->enter(0);
}

void Leader::end() noexcept {
  const Open ending = open_.back();
  ending.region->leave(0);
  open_.pop_back();
  --ending.stack->depth;
  if (ending.claimed > 0) {
    ending.region->nesting().origin->threads.fetch_sub(ending.claimed);
  }
}

void Leader::disband_idle_teams() noexcept {
  for (std::size_t depth = shared_.depth; depth < shared_.slots.size(); ++depth) {
    if (shared_.slots[depth] != nullptr) {
      shared_.slots[depth]->disband();
    }
  }
}

void Leader::release_threads() noexcept {
  disband_idle_teams();
  shared_.slots.resize(shared_.depth);
}

void Leader::abandon_teams() noexcept {
  for (Stack* stack : {&lone_, &shared_}) {
    for (std::unique_ptr<Slot>& slot : stack->slots) {
      abandoned_.push_back(slot.release());
    }
  }
}

Leader::Slot& Leader::Stack::push() {
  if (depth == slots.size()) {
    slots.emplace_back();
  }
  std::unique_ptr<Slot>& slot = slots[depth++];
  if (slot == nullptr) {
    slot = std::make_unique<Slot>();
  }
  return *slot;
}

void Leader::Slot::disband() noexcept {
  if (region != nullptr) {
    region->disband();
    region.reset();
  }
}

void Leader::Slot::form(const sched::Roster::Terms& wanted, const Nesting& nesting) noexcept {
  disband();
  terms = wanted;
  try {
    const std::vector<sched::Worker*> workers = roster.hire(terms);
    const auto size = static_cast<std::uint32_t>(workers.size());
    region = std::make_unique<Region>(workers, patience_for(with_size(nesting, size)));
  } catch (const std::exception& fault) {
    stop(fault);
  }
}

}  // namespace heddle::openmp
