#pragma once

#include <heddle/devices.hpp>
#include <memory>
#include <span>
#include <vector>

#include "data/copy_index.hpp"
#include "data/transfers.hpp"

namespace heddle::data {

enum class Direction : std::uint8_t { to_device, to_host };

/// Decides where bytes come from, and what each transfer must wait for.
class Router {
 public:
  Router(std::span<Memory* const> memories, CopyIndex& index)
      : memories_(memories.begin(), memories.end()),
        index_(index),
        channels_(2 * memories.size()) {}

  [[nodiscard]] Channel& channel(Space space, Direction direction) noexcept {
    return is_node(space) ? network
                          : channels_[(2 * (space - 1)) + static_cast<std::size_t>(direction)];
  }
  [[nodiscard]] bool is_node(Space space) const noexcept {
    return space != host && memories_[space - 1]->is_node;
  }

  /// Makes `missing` valid in `copy`.
  void fill(Copy& copy, ByteSet missing);

  /// Starts those of `bytes` that are dirty in `copy` on their way home. If somebody waits for
  /// them, give `awaited`.
  void write_back(Copy& copy, const ByteSet& bytes, Prerequisites* awaited);

  /// Adds the downloads that may still write to the host's `region`.
  void follow_downloads(const Region& region, Prerequisites& awaited);

  /// Records the outcome. The transfer's copies may then be idle.
  void end(Transfer& transfer, std::exception_ptr failure, device_totals& totals);

  Channel network;  // Every transfer with a node at either end.

 private:
  std::vector<Copy*> sources_for(const Copy& copy);
  bool try_relay(Copy& copy, const ByteSet& missing, std::span<Copy* const> sources);
  void start_into(Copy& copy, Copy* source, const ByteSet& bytes, Prerequisites after,
                  std::size_t round = 0);
  void enlist(const std::shared_ptr<Transfer>& transfer, bool is_urgent);

  std::vector<const Memory*> memories_;
  CopyIndex& index_;
  std::vector<Channel> channels_;
};

}  // namespace heddle::data
