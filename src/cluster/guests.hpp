#pragma once

#include <atomic>
#include <cstddef>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "cluster/pacer.hpp"
#include "cluster/protocol.hpp"
#include "devices/employer.hpp"
#include "devices/registry.hpp"
#include "sched/source.hpp"

namespace heddle::cluster {

/// The tasks that rank 0 has sent here. They are ready, so they need no graph: they go straight to
/// this rank's own scheduler, and its workers help with them as with any shared work.
class Guests final : public sched::Source, public devices::Employer {
 public:
  /// On the thread that will call serve(). It is never destroyed.
  Guests(const devices::Catalogue& catalogue, Pacer& pacer);

  /// Works until dismiss().
  void serve() noexcept;
  void dismiss() noexcept;

  // The network's thread.

  /// Null if it cannot run here, which is then the reply.
  [[nodiscard]] policy::Job* unpack(const Assignment& assignment,
                                    std::span<const detail::location> operands,
                                    std::span<const std::byte> arguments);
  void submit(std::span<policy::Job* const> jobs);
  /// Moves the replies so far to `out`.
  void take_replies(Parcel& out);

  [[nodiscard]] bool has_work() const noexcept override {
    return has_work_.load(std::memory_order_relaxed);
  }
  bool help(sched::Worker& helper) noexcept override;
  void offer_host_work() noexcept override;
  void conclude(std::unique_ptr<devices::Task> task,
                std::vector<policy::Job*>& released) noexcept override;

 private:
  class Idleness;

  void dispose() noexcept override {}
  void reply(Outcome outcome, const std::exception_ptr& failure);

  const devices::Catalogue& catalogue_;
  Pacer& pacer_;
  // relaxed: offer() fences, and unpark() releases.
  std::atomic<bool> has_work_{false};
  std::atomic<bool> is_dismissed_{false};
  std::atomic<std::size_t> here_{0};

  std::mutex mutex_;
  Parcel replies_;
};

}  // namespace heddle::cluster
