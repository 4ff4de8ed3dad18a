#pragma once

#include <cstdint>
#include <deque>
#include <exception>
#include <memory>
#include <vector>

#include "data/copy.hpp"

namespace heddle::data {

/// Transfers that must end before something may start.
class Prerequisites {
 public:
  /// It brings data that is needed, so its failure counts.
  void need(std::shared_ptr<Transfer> transfer) { add(std::move(transfer), Bond::needs); }
  /// It is only in the way.
  void follow(std::shared_ptr<Transfer> transfer) { add(std::move(transfer), Bond::follows); }
  /// The same for a waiter that no node keeps in sequence.
  void outlast(std::shared_ptr<Transfer> transfer) { add(std::move(transfer), Bond::outlasts); }
  void take_over(const Prerequisites& other) {
    all_.insert(all_.end(), other.all_.begin(), other.all_.end());
  }

  /// True once they have all ended. One into a node need only have started, since whatever waits
  /// for it is an order for the same buffer.
  [[nodiscard]] bool poll() noexcept;
  /// After that: why some data did not arrive, if it did not.
  [[nodiscard]] std::exception_ptr failure() const noexcept { return failure_; }

 private:
  enum class Bond : std::uint8_t { needs, follows, outlasts };

  struct Entry {
    std::shared_ptr<Transfer> transfer;
    Bond bond;
  };

  void add(std::shared_ptr<Transfer> transfer, Bond bond) {
    all_.push_back({std::move(transfer), bond});
  }

  std::vector<Entry> all_;
  std::exception_ptr failure_;
};

/// Bytes on their way between two copies, or between a copy and the host, for which null stands.
struct Transfer {
  enum class State : std::uint8_t { queued, started, ended };

  [[nodiscard]] bool is_download() const noexcept { return to == nullptr; }

  // Constant, so that whoever performs it may read them without the lock. The copies last until it
  // has ended.
  Copy* from = nullptr;
  Copy* to = nullptr;
  ByteSet bytes{};
  bool is_into_node = false;

  std::size_t round = 0;  // Between nodes: how many transfers come before it at its source.
  ByteSet cleans{};       // For a download: those of its bytes that no task has overwritten since.
  Prerequisites after{};
  State state = State::queued;
  bool is_urgent = false;
  std::exception_ptr failure{};
};

/// The transfers that wait to go into one device, or from it to the host. The nodes share one.
class Channel {
 public:
  /// An urgent one has a task waiting for it, and goes first. Add one again to make it urgent.
  void add(const std::shared_ptr<Transfer>& transfer, bool is_urgent);

  [[nodiscard]] bool has_ready() noexcept { return first_ready() != nullptr; }
  /// Null if none can start. If its `after` has a failure, end it with that instead of copying.
  [[nodiscard]] std::shared_ptr<Transfer> take() noexcept;

 private:
  using Queue = std::deque<std::shared_ptr<Transfer>>;

  const std::shared_ptr<Transfer>* first_ready() noexcept;

  Queue urgent_;  // One that has started stays in both until it reaches the front.
  Queue others_;
};

}  // namespace heddle::data
