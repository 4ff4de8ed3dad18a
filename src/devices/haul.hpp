#pragma once

#include <atomic>
#include <cstddef>
#include <exception>
#include <memory>
#include <vector>

#include "data/pieces.hpp"
#include "data/transfers.hpp"

namespace heddle::devices {

/// A transfer under way, in parts that several movers take. One thread copies host memory far more
/// slowly than a GPU's link, and a task waits for the whole of its tile.
class Haul {
 public:
  static constexpr std::size_t part_bytes = std::size_t{4} << 20U;

  /// At most `part_bytes`, unless it avoids the host.
  struct Part {
    std::vector<data::Piece> pieces;
    std::size_t bytes = 0;
    std::exception_ptr failure;  // Its taker's to set.
  };

  Haul(std::shared_ptr<data::Transfer> its_transfer, double now);

  [[nodiscard]] bool has_parts_left() const noexcept {
    return taken_.load(std::memory_order_relaxed) < parts_.size();
  }
  /// Null once all are taken.
  [[nodiscard]] Part* take_part() noexcept;
  /// True for the last one, whose mover then ends the transfer.
  [[nodiscard]] bool finish_part() noexcept;
  /// For that mover.
  [[nodiscard]] std::exception_ptr failure() const noexcept;

  const std::shared_ptr<data::Transfer> transfer;
  const double started_at;

 private:
  std::vector<Part> parts_;  // At least one.
  std::atomic<std::size_t> taken_{0};
  std::atomic<std::size_t> finished_{0};
};

}  // namespace heddle::devices
