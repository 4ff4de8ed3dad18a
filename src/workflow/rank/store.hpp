#pragma once

#include <heddle/array/node_grid.hpp>
#include <list>
#include <optional>
#include <unordered_map>
#include <vector>

#include "array/shipment.hpp"
#include "workflow/orders.hpp"
#include "workflow/rank/buffers.hpp"

namespace heddle::workflow {

/// An order for this rank, with its part of each operand that was in memory.
struct Assignment {
  Order order;
  int member = 0;
  std::vector<arrays::Bytes> memory{};
};

/// This rank's parts of the values, and their way to the gangs that read them. One thread at a
/// time.
class Store {
 public:
  /// The grid has all the ranks, on a communicator of its own.
  Store(const Setup& setup, node_grid wire, Buffers& buffers)
      : setup_(setup), wire_(std::move(wire)), buffers_(buffers) {}

  /// Starts this rank's share of its shipments, whether it is in the gang or only a holder.
  void accept(Order order);
  /// Whether anything moved.
  bool advance();
  [[nodiscard]] bool is_shipping() const noexcept { return !shipments_.empty(); }

  /// Once its data has arrived. The coordinator gives a rank one at a time.
  [[nodiscard]] std::optional<Assignment> take_assignment();
  void keep_results(const Assignment& done);

 private:
  struct Underway {
    arrays::Shipment shipment;
    bool is_awaited;
  };

  [[nodiscard]] arrays::Bytes ship(const Order& order, std::size_t operand, bool is_member);

  const Setup& setup_;
  const node_grid wire_;
  Buffers& buffers_;
  std::unordered_map<Index, arrays::Bytes> values_;
  std::list<Underway> shipments_;
  std::optional<Assignment> assignment_;
};

/// The shape in which the gang holds that operand.
[[nodiscard]] Shape shape_in_gang(const Setup& setup, const Order& order, std::size_t operand);

}  // namespace heddle::workflow
