#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "data/transfers.hpp"
#include "devices/device.hpp"

namespace heddle::devices {

/// One thread's means of performing transfers into a device or out of it.
///
/// Ordinary host memory goes through a pinned buffer, a few megabytes at a time. A GPU has several
/// movers for each direction, so that one packs while another's copy crosses the link.
class Mover {
 public:
  explicit Mover(Device& device) noexcept : device_(device) {}

  /// Even if it throws, no copy is still going on afterwards.
  void perform(const data::Transfer& transfer);

 private:
  void start(const data::Transfer& transfer);
  void stage(void* from, void* to, const data::Piece& piece);
  void stage_part(void* from, void* to, const data::Piece& part);
  void drain();

  Device& device_;
  std::unique_ptr<CopyStream> stream_;
  std::size_t staged_bytes_ = 0;
  std::vector<data::Piece> to_unpack_;  // From the staging buffer to the host.
};

}  // namespace heddle::devices
