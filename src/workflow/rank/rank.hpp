#pragma once

#include <atomic>
#include <mutex>
#include <optional>
#include <stop_token>

#include "platform/parker.hpp"
#include "platform/polling.hpp"
#include "workflow/coordinator/coordinator.hpp"
#include "workflow/rank/mail.hpp"
#include "workflow/rank/performer.hpp"

namespace heddle::workflow {

/// One process of the job. A *turn* reads its mail, moves its shipments and, on rank 0, runs the
/// coordinator. The main thread takes the turns while it is idle, and a courier thread while that
/// is in a component. So a busy rank still hands out its data, and rank 0 can compute.
class Rank {
 public:
  /// Collective.
  Rank(const Setup& setup, const Folder& folder, Warden& warden);

  /// Until the coordinator says that all is done.
  void serve();

 private:
  /// Whether anything happened. The caller holds `mutex_`.
  bool take_turn();
  bool coordinate();
  [[nodiscard]] std::optional<Assignment> await_assignment();
  void run_courier(const std::stop_token& stop);

  Warden& warden_;
  const platform::Patience patience_;
  Buffers buffers_;
  Performer performer_;

  std::mutex mutex_;  // It guards the next five.
  Mail orders_;
  Mail reports_;
  Store store_;
  std::optional<Coordinator> coordinator_;
  bool is_stopping_ = false;

  std::atomic<bool> is_performing_{false};  // relaxed: a late look costs the courier one nap.
  platform::Parker courier_;
};

}  // namespace heddle::workflow
