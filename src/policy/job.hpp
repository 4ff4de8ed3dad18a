// Tasks and processors as the scheduler sees them, whether they are real or simulated.
#pragma once

#include <cstddef>
#include <cstdint>
#include <exception>
#include <heddle/detail/named_record.hpp>
#include <optional>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "data/directory.hpp"

namespace heddle::policy {

using data::Space;

/// The processors of one address space: the CPU workers, or one device.
struct Place {
  processor kind = processor::cpu;
  std::string model;  // Places of one model share their timings.
  data::Memory* memory = nullptr;
  std::size_t executors = 1;
};

/// A named task.
struct TaskType {
  std::string name;
  std::vector<processor> implementations;
  std::uint32_t number = 0;  // Zero unless the ranks of a cluster have agreed on it.
};

[[nodiscard]] inline detail::processor_set kinds_of(const TaskType& type) noexcept {
  detail::processor_set kinds = 0;
  for (const processor kind : type.implementations) {
    kinds |= detail::only(kind);
  }
  return kinds;
}

/// A scope with tasks in the scheduler.
class Client : public data::Owner {
 public:
  /// A CPU worker could now get one of its tasks.
  virtual void offer_host_work() noexcept = 0;

  /// Once it has all its tasks and will flush: the last unfinished one that writes each region.
  using LastWriters = std::unordered_map<data::Region, std::uint64_t, deps::RegionHash>;
  std::optional<LastWriters> last_writers;

 protected:
  ~Client() = default;

  /// For each task in turn.
  static void note_writes(LastWriters& writers, std::span<const deps::Access> accesses,
                          std::uint64_t serial) {
    for (const deps::Access& access : accesses) {
      if (access.group != deps::groups::readers) {
        writers[access.bytes] = serial;
      }
    }
  }
};

/// A job's place on a cluster.
struct Trip {
  detail::processor_set kinds = 0;  // That could run it on some node. None if it cannot leave.
  int hint = -1;

  // The scheduler's.
  std::size_t node = 0;
  bool is_tied = false;  // No other node may take it.
  std::optional<double> seconds{};
};

/// A task, from when it is ready until it has run.
struct Job {
  virtual ~Job() = default;

  /// Before its data is copied to a device or a node.
  virtual void prepare_for_device() {}

  Client* client = nullptr;
  const TaskType* type = nullptr;  // Null for work that no policy sees, which is the CPUs'.
  detail::processor_set usable = detail::only(processor::cpu);
  int priority = 0;
  std::uint64_t serial = 0;    // In creation order, within its scope.
  data::Footprint footprint;   // If it has a type.
  std::exception_ptr failure;  // If set, whoever takes the job only reports this.
  Trip trip;

  // The scheduler's.
  std::uint64_t rank = 0;               // Its place in a queue, among jobs of its priority.
  std::uint64_t arrival = 0;            // Breaks ties.
  std::optional<std::size_t> executor;  // Where it is queued, and later where it runs.
  bool is_timed = false;
  bool is_trial = false;  // It was sent to its place to be timed there.
  double predicted_seconds = 0;
  Space space = data::host;
  std::size_t implementation = 0;
  std::optional<data::Claim> claim;
};

[[nodiscard]] inline bool has_data(Job* job) noexcept {
  return !job->claim || job->claim->transfers.poll();
}

/// Removes the jobs whose data has arrived, or has failed to.
inline std::vector<Job*> take_those_with_data(std::vector<Job*>& fetching) {
  std::vector<Job*> ready;
  std::erase_if(fetching, [&](Job* job) {
    if (!has_data(job)) {
      return false;
    }
    job->failure = job->claim ? job->claim->transfers.failure() : job->failure;
    ready.push_back(job);
    return true;
  });
  return ready;
}

}  // namespace heddle::policy
