// Distributed affinity dual approximation, after Bleuse, Gautier, Lima, Mounié and Trystram
// (Euro-Par 2014). Tasks first go to the device that has what they write, as far as that is not
// much later than a plan that ignores it. A dual approximation places the rest.
#include "policy/plan.hpp"
#include "policy/policies.hpp"

namespace heddle::policy {
namespace {

/// How much later than the plan without affinity a task may end, to stay with its data.
constexpr double affinity_slack = 0.5;
constexpr double search_precision = 1e-3;

/// Completes `base` so that it ends by twice `guess`, if any plan ends by `guess`.
///
/// Devices fill up to the guess with the tasks that they speed up most. That leaves the CPUs no
/// more work than such a plan does, and each executor overshoots by at most one task.
std::optional<Plan> try_guess(const Plan& base, std::span<ready_task* const> tasks, double guess) {
  Plan plan = base;
  std::vector<ready_task*> flexible;
  for (ready_task* task : tasks) {
    const auto fits_on = [&](Side side) {
      const std::optional<std::size_t> executor = base.soonest(*task, side);
      return executor && base.end_of(*task, *executor) <= guess;
    };
    const bool fits_cpus = fits_on(Side::cpus);
    const bool fits_devices = fits_on(Side::devices);
    if (fits_cpus && fits_devices) {
      flexible.push_back(task);
    } else if (fits_cpus || fits_devices) {
      plan.add(*task, *plan.soonest(*task, fits_cpus ? Side::cpus : Side::devices));
    } else {
      return std::nullopt;
    }
  }
  for (ready_task* task : flexible) {
    const std::size_t device = *plan.soonest(*task, Side::devices);
    plan.add(*task,
             plan.start_of(*task, device) < guess ? device : *plan.soonest(*task, Side::cpus));
  }
  return plan.makespan() <= 2 * guess ? std::optional(plan) : std::nullopt;
}

/// A binary search for the least guess that works, which keeps the best plan that it sees.
Plan complete(const Plan& base, std::span<ready_task* const> tasks) {
  Plan best = base;
  best.add_greedily(tasks);
  double low = 0;
  double high = best.makespan();
  while (tasks.size() > 1 && high - low > search_precision * best.makespan()) {
    const double guess = (low + high) / 2;
    const std::optional<Plan> plan = try_guess(base, tasks, guess);
    (plan ? high : low) = guess;
    if (plan && plan->makespan() < best.makespan()) {
      best = *plan;
    }
  }
  return best;
}

/// The device that has most of what the task writes, if any has some.
std::optional<std::size_t> home_of(const ready_task& task, std::span<const processor> executors) {
  std::optional<std::size_t> home;
  for (std::size_t executor = 0; executor < executors.size(); ++executor) {
    const std::size_t most = home ? task.on[*home].updated_bytes : 0;
    if (executors[executor] != processor::cpu && task.on[executor].is_timed &&
        task.on[executor].updated_bytes > most) {
      home = executor;
    }
  }
  return home;
}

class Dada final : public placement_policy {
 public:
  void place(const ready_batch& batch) override {
    const std::vector<ready_task*> tasks = tasks_to_plan(batch);
    Plan local(batch.executors);
    const Plan without_affinity = complete(local, tasks);
    const double deadline = (1 + affinity_slack) * without_affinity.makespan();

    std::vector<ready_task*> rest;
    for (ready_task* task : tasks) {
      const std::optional<std::size_t> home = home_of(*task, batch.executors);
      if (home && local.end_of(*task, *home) <= deadline) {
        local.add(*task, *home);
      } else {
        rest.push_back(task);
      }
    }
    (rest.size() == tasks.size() ? without_affinity : complete(local, rest)).carry_out();
  }
};

}  // namespace

std::unique_ptr<placement_policy> make_dada() { return std::make_unique<Dada>(); }

}  // namespace heddle::policy
