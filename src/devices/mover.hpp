#pragma once

#include <memory>
#include <span>

#include "data/router.hpp"
#include "devices/device.hpp"
#include "devices/haul.hpp"

namespace heddle::devices {

class Runtime;

/// A thread that performs transfers into a device or out of it.
///
/// Ordinary host memory goes through its pinned buffer, a part at a time. A GPU has several movers
/// for each direction, so that some pack while another's part crosses the link.
class Mover {
 public:
  Mover(Runtime& runtime, data::Space space, data::Direction direction, Device& device) noexcept
      : runtime_(runtime), space_(space), direction_(direction), device_(device) {}

  [[noreturn]] void serve();

 private:
  void attempt(const data::Transfer& transfer, Haul::Part& part);
  void copy(void* from, void* to, std::span<const data::Piece> pieces);
  [[nodiscard]] std::vector<data::Piece> start(void* from, void* to,
                                               std::span<const data::Piece> pieces);
  void end(const Haul& haul);

  Runtime& runtime_;
  const data::Space space_;
  const data::Direction direction_;
  Device& device_;
  std::unique_ptr<CopyStream> stream_;
};

}  // namespace heddle::devices
