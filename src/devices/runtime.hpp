#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <exception>
#include <filesystem>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "deps/dispatch.hpp"
#include "devices/device.hpp"
#include "devices/haul.hpp"
#include "platform/settings.hpp"
#include "policy/scheduler.hpp"

namespace heddle::devices {

/// Whoever serves the network, on a rank of a cluster.
class Courier {
 public:
  /// There is something to send, or a core to poll on. The runtime's lock may be held.
  virtual void wake() noexcept = 0;
  /// The same for what may wait a little, to go in a batch.
  virtual void nudge() noexcept = 0;
  /// A worker, between tasks and with no lock, polls unless somebody else is doing so.
  virtual void lend_a_hand() noexcept = 0;

 protected:
  ~Courier() = default;
};

/// The process's devices, their threads, and the scheduler behind one lock. Like the pool, it
/// starts on first use and is never destroyed.
class Runtime final : public deps::Devices {
 public:
  /// Throws `heddle::error` for a bad setting or a device that cannot be opened.
  static Runtime& instance();
  /// The same on rank 0 of a cluster, where it must not have started.
  static Runtime& lead(std::vector<policy::NodePlace> others);
  /// Null if it has not started.
  static Runtime* started() noexcept;
  /// Throws `heddle::error` if it has.
  static void set_policy(std::unique_ptr<placement_policy> policy);

  static double now() noexcept;

  /// Access to the scheduler. Letting go wakes the threads that have work.
  class Lock {
   public:
    explicit Lock(Runtime& runtime) : runtime_(runtime), guard_(runtime.mutex_) {}
    ~Lock() { runtime_.wake_threads(); }
    Lock(const Lock&) = delete;
    Lock& operator=(const Lock&) = delete;

    policy::Scheduler* operator->() const noexcept { return &runtime_.scheduler_; }

    /// Before a cluster's first task.
    void set_courier(Courier& given) noexcept { runtime_.courier_ = &given; }
    void end(data::Transfer& transfer, std::exception_ptr failure, double seconds);

    // These let go of the lock while they wait. A failure is that of a transfer.
    std::exception_ptr await(data::Prerequisites transfers);
    std::exception_ptr bring_home(std::span<const deps::Access> accesses, data::Owner* owner);
    void await_launches(data::Space space);
    std::shared_ptr<Haul> await_haul(data::Space space, data::Direction direction);

   private:
    Runtime& runtime_;
    std::unique_lock<std::mutex> guard_;
  };

  [[nodiscard]] std::span<const std::unique_ptr<Device>> devices() const noexcept {
    return devices_;
  }
  /// The CPUs included.
  [[nodiscard]] detail::processor_set kinds() const noexcept { return kinds_; }
  /// Those of the other nodes. None unless this one leads a cluster.
  [[nodiscard]] detail::processor_set remote_kinds() const noexcept { return remote_kinds_; }
  [[nodiscard]] bool has_other_spaces() const noexcept {
    return !devices_.empty() || remote_kinds_ != 0;
  }
  /// A guess: whether some worker is running no task of the scheduler's.
  [[nodiscard]] bool has_free_core() const noexcept;
  std::atomic<std::size_t> busy_workers{0};
  /// Null outside a cluster.
  [[nodiscard]] Courier* courier() const noexcept { return courier_; }

  /// Even with no jobs, it lets the devices take more.
  void submit(std::span<policy::Job* const> jobs, data::Space origin);
  /// After a fault that may have come from that device.
  void check_for_loss(data::Space space);
  /// For a message. It takes the lock.
  std::string describe(const data::Transfer& transfer);

  /// Sets a scope's flag. All scopes are watched while any has it set.
  void set_has_left_data(bool& flag, bool value) noexcept;

  std::unique_ptr<deps::Dispatcher> make_dispatcher(deps::Graph& graph) override;
  bool hold_any(std::span<const deps::Access> accesses) noexcept override;
  void bring_home(std::span<const deps::Access> accesses) override;

 private:
  /// Where the movers for one direction of a device find work.
  struct Dock {
    [[nodiscard]] bool has_parts_left() const noexcept {
      return latest && latest->has_parts_left();
    }

    std::condition_variable bell;
    std::shared_ptr<Haul> latest;
  };

  struct Bells {
    Dock& dock(data::Direction direction) noexcept {
      return docks[static_cast<std::size_t>(direction)];
    }

    std::condition_variable launches;
    Dock docks[2];
  };

  Runtime(const platform::Settings& settings, std::vector<std::unique_ptr<Device>> devices,
          std::unique_ptr<placement_policy> policy, std::vector<policy::NodePlace> others);

  static Runtime& start(std::vector<policy::NodePlace> others);
  [[nodiscard]] std::vector<policy::NodePlace> with_own(
      std::vector<policy::NodePlace> others) const;
  void load_costs(const std::string& setting);
  static void save_costs() noexcept;
  void start_threads();
  void wake_threads();

  const std::vector<std::unique_ptr<Device>> devices_;
  const detail::processor_set kinds_;
  const detail::processor_set remote_kinds_;
  Courier* courier_ = nullptr;
  std::filesystem::path cost_file_;  // Empty if they are not kept.

  std::mutex mutex_;
  policy::Costs costs_;
  policy::Scheduler scheduler_;
  std::deque<Bells> bells_;  // By device.
  std::condition_variable transfer_ended_;

  std::mutex watch_mutex_;
  std::size_t scopes_leaving_data_ = 0;
};

}  // namespace heddle::devices
