#pragma once

#include <heddle/array/distributed_array.hpp>
#include <heddle/detail/config.hpp>
#include <memory>

#include "array/exchange.hpp"

namespace heddle::arrays {

/// A redistribution that its owner moves along, with no Turn. So one thread can serve other ranks
/// while another computes with arrays. That needs MPI_THREAD_MULTIPLE, and grids from a
/// communicator that is used for nothing else.
class HEDDLE_API Shipment {
 public:
  /// The arrays have the same extents. Their ranks start their shipments in one order.
  Shipment(const detail::untyped_array& from, const detail::untyped_array& to);

  /// Whether anything moved.
  bool advance() noexcept;
  /// Throws `heddle::error` if it has failed.
  [[nodiscard]] bool has_ended() const;

 private:
  std::shared_ptr<Exchange> exchange_;
};

}  // namespace heddle::arrays
