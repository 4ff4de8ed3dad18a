// Owner-computes loops: each node runs the indices that it owns, on all of its workers.
#pragma once

#include <cstddef>
#include <heddle/array/distributed_array.hpp>
#include <heddle/array/layout.hpp>
#include <heddle/array/transfer.hpp>
#include <heddle/detail/owned_nest.hpp>

namespace heddle {

/// Calls `body(i, j, ...)` for each index of `part` that this node owns. An empty list means the
/// whole layout. Iterations must not depend on each other. It does not communicate.
template <std::size_t N, order Order = order::row_major, class Body>
void for_each_owned(const layout& shape, const box& part, const Body& body) {
  detail::owned_nest<N, Order>(shape, part).run(body);
}

template <class T, std::size_t N, order Order, class Body>
void for_each_owned(const distributed_array<T, N, Order>& on, const box& part, const Body& body) {
  for_each_owned<N, Order>(on.layout(), part, body);
}

template <class T, std::size_t N, order Order, class Body>
void for_each_owned(const distributed_array<T, N, Order>& on, const Body& body) {
  for_each_owned(on, {}, body);
}

/// The same, while a halo exchange is on its way. Indices whose stencils need it run last.
template <class T, std::size_t N, order Order, class Body>
void for_each_owned(const distributed_array<T, N, Order>& on, const box& part, transfer exchange,
                    const Body& body) {
  const detail::owned_nest<N, Order> whole(on.layout(), part);
  if (whole.cells() < detail::overlapped_parts::smallest_slab) {
    exchange.wait();
    whole.run(body);
    return;
  }
  detail::overlapped_parts parts(on.layout(), part, Order, exchange);
  while (parts.advance()) {
    for_each_owned(on, parts.current(), body);
  }
}

/// Collective. Gives every node the combination of `map(i, j, ...)` over `part`, in which an
/// element that is replicated counts once. `op` must be associative and commutative. The bits of
/// the result depend on the layout, but not on the number of workers.
template <class T, std::size_t N, order Order, class Value, class Map, class Op>
[[nodiscard]] Value reduce_owned(const distributed_array<T, N, Order>& on, const box& part,
                                 const Value& identity, const Map& map, const Op& op) {
  const detail::owned_nest<N, Order> nest(on.layout(), part);
  const bool counts = on.layout().is_first_replica();
  return on.layout().grid().reduce(counts ? nest.fold(identity, map, op) : identity, op);
}

template <class T, std::size_t N, order Order, class Value, class Map, class Op>
[[nodiscard]] Value reduce_owned(const distributed_array<T, N, Order>& on, const Value& identity,
                                 const Map& map, const Op& op) {
  return reduce_owned(on, {}, identity, map, op);
}

}  // namespace heddle
