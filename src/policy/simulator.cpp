#include "policy/simulator.hpp"

#include <algorithm>
#include <deque>
#include <functional>
#include <heddle/error.hpp>
#include <limits>
#include <utility>

#include "policy/scheduler.hpp"
#include "policy/simulated_cluster.hpp"
#include "policy/timeline.hpp"

namespace heddle::policy {
namespace {

using data::Direction;

constexpr double never = std::numeric_limits<double>::infinity();

double seconds_on(const SimulatedGroup& group, const SimulatedTask& task) {
  if (task.closure_seconds) {
    return *task.closure_seconds;
  }
  const double speed = group.flops_per_second[task.kernel];
  return speed > 0 ? group.seconds_per_task + (task.flops / speed) : never;
}

struct SimulatedDevice final : data::Memory {
  SimulatedDevice(const SimulatedGroup& its_group, std::size_t index) : group(its_group) {
    name = group.name + " " + std::to_string(index);
    capacity = largest_buffer = group.memory_bytes;
  }

  void* allocate(std::size_t /*bytes*/) override { return nullptr; }
  void release(void* /*buffer*/) noexcept override {}
  [[nodiscard]] bool can_copy_from(const Memory& other) const noexcept override {
    return &static_cast<const SimulatedDevice&>(other).group == &group;
  }

  const SimulatedGroup& group;
  double computes_until = 0;
  double sends_until = 0;
  bool is_copying[2] = {false, false};  // By direction.
};

struct SimulatedJob final : Job {
  const SimulatedTask* task = nullptr;
  std::size_t unfinished_predecessors = 0;
  std::vector<SimulatedJob*> successors;
};

const SimulatedTask& task_of(const Job& job) noexcept {
  return *static_cast<const SimulatedJob&>(job).task;
}

/// A CPU worker that has a job, and waits for its data.
struct Fetch {
  SimulatedJob* job;
  data::Prerequisites awaited;
  bool has_invalidated = false;
};

class Simulation final : public Client {
 public:
  Simulation(const SimulatedMachine& machine, const Workload& workload,
             std::unique_ptr<placement_policy> policy, Costs& costs)
      : machine_(machine),
        idle_workers_(machine.cpus.count),
        cluster_(machine, timeline_,
                 {.seconds_of = [this](const Job& job) { return spend_cpu_on(job); },
                  .finish = [this](Job& job, double seconds) { finish(job, seconds); }}),
        scheduler_(make_places(), cluster_.places(), std::move(policy), costs,
                   [this] { return now(); }) {
    make_pieces(workload);
    make_types(workload);
    make_jobs(workload);
  }

  Simulated run() {
    for (SimulatedJob& job : jobs_) {
      if (job.unfinished_predecessors == 0) {
        scheduler_.submit(std::array<Job*, 1>{&job}, data::host);
      }
    }
    run_events();
    static_cast<void>(scheduler_.directory.begin_flush(*this, {}));
    run_events();
    return {.seconds = now(),
            .totals = scheduler_.directory.totals,
            .between_nodes = scheduler_.directory.node_totals,
            .cpu_seconds = cpu_seconds_,
            .coordinator_seconds = cluster_.coordinator_seconds(),
            .first_link_seconds = cluster_.first_link_seconds()};
  }

  void offer_host_work() noexcept override {}

 private:
  [[nodiscard]] double now() const noexcept { return timeline_.now(); }

  std::vector<Place> make_places() {
    std::vector<Place> places{{.model = machine_.cpus.name, .executors = machine_.cpus.count}};
    for (const SimulatedGroup& group : machine_.devices) {
      for (std::size_t index = 0; index < group.count; ++index) {
        devices_.emplace_back(group, index);
        places.push_back(
            {.kind = processor::cuda, .model = group.name, .memory = &devices_.back()});
      }
    }
    return places;
  }

  void make_pieces(const Workload& workload) {
    for (const auto& [region, row, column] : workload.pieces) {
      const Space home = scheduler_.nodes.space_of(cyclic_node(row, column, machine_.nodes.count));
      if (home != data::host && scheduler_.directory.room_for_homes(home) < region.width) {
        throw error("the matrix does not fit in the memory of " +
                    std::to_string(machine_.nodes.count) + " nodes");
      }
      scheduler_.directory.add_piece(region, home);
    }
  }

  void make_types(const Workload& workload) {
    for (const std::string& name : workload.kernels) {
      const auto runs_it = [&](const SimulatedGroup& group) {
        return group.flops_per_second[types_.size()] > 0;
      };
      std::vector<processor> kinds;
      if (runs_it(machine_.cpus)) {
        kinds.push_back(processor::cpu);
      }
      if (!machine_.devices.empty() && std::ranges::all_of(machine_.devices, runs_it)) {
        kinds.push_back(processor::cuda);
      }
      if (kinds.empty()) {
        throw error("the machine gives no speed for \"" + name +
                    "\", on its CPUs or all its devices");
      }
      types_.push_back({.name = name, .implementations = kinds});
    }
  }

  void make_jobs(const Workload& workload) {
    LastWriters writers;
    for (const SimulatedTask& task : workload.tasks) {
      SimulatedJob& job = jobs_.emplace_back();
      job.client = this;
      job.task = &task;
      if (!task.closure_seconds) {
        job.type = &types_[task.kernel];
        job.usable = kinds_of(*job.type);
        job.trip.kinds = machine_.nodes.count > 1 ? job.usable : 0;
        job.footprint = data::Footprint(task.accesses);
      }
      job.priority = task.priority;
      job.serial = jobs_.size();
      job.unfinished_predecessors = task.predecessors.size();
      for (const std::size_t predecessor : task.predecessors) {
        jobs_[predecessor].successors.push_back(&job);
      }
      note_writes(writers, task.accesses, job.serial);
    }
    scheduler_.expect_flush(*this, std::move(writers));
  }

  void run_events() {
    start_everything();
    while (timeline_.step()) {
      start_everything();
    }
  }

  void start_everything() {
    scheduler_.advance();
    start_on_cpus();
    cluster_.start_everything(scheduler_);
    for (Space space = 1; space <= devices_.size(); ++space) {
      start_transfer(space, Direction::to_device);
      start_transfer(space, Direction::to_host);
      for (Job* job : scheduler_.take_launches(space)) {
        SimulatedDevice& device = devices_[space - 1];
        device.computes_until =
            start_job(*job, device.group, std::max(now(), device.computes_until));
      }
    }
  }

  void start_on_cpus() {
    for (; idle_workers_ > 0; --idle_workers_) {
      auto* job = static_cast<SimulatedJob*>(
          scheduler_.take_for_host(*this, [](const Job& /*job*/) { return true; }));
      if (job == nullptr) {
        break;
      }
      data::Prerequisites awaited = scheduler_.directory.pin(job->task->accesses);
      awaited.take_over(scheduler_.directory.fetch(job->task->accesses, this));
      fetches_.push_back({job, std::move(awaited)});
    }
    for (auto fetch = fetches_.begin(); fetch != fetches_.end();) {
      if (!fetch->awaited.poll()) {
        ++fetch;
      } else if (!std::exchange(fetch->has_invalidated, true)) {
        fetch->awaited = scheduler_.directory.invalidate(fetch->job->task->accesses);
      } else {
        start_job(*fetch->job, machine_.cpus, now());
        fetch = fetches_.erase(fetch);
      }
    }
  }

  /// Returns when it ends.
  double start_job(Job& job, const SimulatedGroup& group, double start) {
    if (job.failure) {
      std::rethrow_exception(job.failure);
    }
    const double seconds =
        &group == &machine_.cpus ? spend_cpu_on(job) : seconds_on(group, task_of(job));
    timeline_.at(start + seconds, [this, &job, seconds] { finish(job, seconds); });
    return start + seconds;
  }

  double spend_cpu_on(const Job& job) {
    const double seconds = seconds_on(machine_.cpus, task_of(job));
    cpu_seconds_ += seconds;
    return seconds;
  }

  void finish(Job& job, double seconds) {
    scheduler_.finish(job, Scheduler::Outcome::done, seconds);
    if (job.space == data::host) {
      scheduler_.directory.homes.unpin(task_of(job).accesses);
      ++idle_workers_;
    }
    std::vector<Job*> ready;
    for (SimulatedJob* successor : static_cast<SimulatedJob&>(job).successors) {
      if (--successor->unfinished_predecessors == 0) {
        ready.push_back(successor);
      }
    }
    scheduler_.submit(ready, job.space);
  }

  void start_transfer(Space space, Direction direction) {
    SimulatedDevice& device = devices_[space - 1];
    bool& is_copying = device.is_copying[static_cast<std::size_t>(direction)];
    const std::shared_ptr<data::Transfer> transfer =
        is_copying ? nullptr : scheduler_.directory.channel(space, direction).take();
    if (!transfer) {
      return;
    }
    const double bytes = static_cast<double>(transfer->bytes.size());
    const double length = device.group.link_latency + (bytes / device.group.link_bytes_per_second);
    double end = now() + length;
    if (transfer->from != nullptr && transfer->to != nullptr && transfer->from->space == space) {
      end = now() + device.group.link_latency;
    } else if (transfer->from != nullptr) {
      double& sends_until = devices_[transfer->from->space - 1].sends_until;
      end = sends_until = std::max(now(), sends_until) + length;
    }
    is_copying = true;
    timeline_.at(end, [this, transfer, &is_copying, seconds = end - now()] {
      is_copying = false;
      scheduler_.end(*transfer, nullptr, seconds);
    });
  }

  const SimulatedMachine& machine_;
  std::deque<SimulatedDevice> devices_;
  std::deque<TaskType> types_;
  std::deque<SimulatedJob> jobs_;
  std::vector<Fetch> fetches_;
  std::size_t idle_workers_;
  double cpu_seconds_ = 0;
  Timeline timeline_;
  SimulatedCluster cluster_;
  Scheduler scheduler_;
};

double average_speed(const SimulatedGroup& group, const Workload& workload) {
  double flops = 0;
  double seconds = 0;
  for (const SimulatedTask& task : workload.tasks) {
    if (seconds_on(group, task) < never) {
      flops += task.flops;
      seconds += seconds_on(group, task);
    }
  }
  return seconds > 0 ? flops / seconds : 1;
}

}  // namespace

Simulated simulate(const SimulatedMachine& machine, const Workload& workload,
                   std::unique_ptr<placement_policy> policy, Costs& costs) {
  return Simulation(machine, workload, std::move(policy), costs).run();
}

/// Give each processor's time a price. A schedule buys at least the cheapest time for every task,
/// and at most all the processors for its whole length. Any prices give a bound, and prices in
/// proportion to speed give a close one.
Bounds bounds_of(const SimulatedMachine& machine, const Workload& workload) {
  std::vector<SimulatedGroup> groups = machine.devices;
  groups.push_back(machine.cpus);
  std::vector<double> prices;
  double price_of_machine = 0;
  for (const SimulatedGroup& group : groups) {
    prices.push_back(average_speed(group, workload));
    price_of_machine += prices.back() * static_cast<double>(group.count);
  }
  Bounds bounds;
  std::vector<double> earliest_ends;
  for (const SimulatedTask& task : workload.tasks) {
    double cheapest = never;
    double fastest = never;
    for (std::size_t number = 0; number < groups.size(); ++number) {
      cheapest = std::min(cheapest, prices[number] * seconds_on(groups[number], task));
      fastest = std::min(fastest, seconds_on(groups[number], task));
    }
    double start = 0;
    for (const std::size_t predecessor : task.predecessors) {
      start = std::max(start, earliest_ends[predecessor]);
    }
    earliest_ends.push_back(start + fastest);
    bounds.work += cheapest / price_of_machine;
    bounds.critical_path = std::max(bounds.critical_path, start + fastest);
  }
  return bounds;
}

}  // namespace heddle::policy
