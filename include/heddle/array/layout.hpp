// Which node owns which indices.
#pragma once

#include <cstdint>
#include <heddle/array/indices.hpp>
#include <heddle/array/node_grid.hpp>
#include <heddle/detail/config.hpp>
#include <memory>
#include <utility>
#include <vector>

namespace heddle {

namespace arrays {
struct Layout;
}

/// How one dimension is dealt out to one dimension of a grid. The functions below make it.
struct distribution {
  enum class rule : std::uint8_t { whole, block, cyclic, gblock };

  rule kind = rule::whole;
  integers sizes{};
};

/// Not distributed.
[[nodiscard]] inline distribution whole() { return {}; }
/// Blocks of the extent over the number of nodes, rounded up. The last nodes may get less, or none.
[[nodiscard]] inline distribution block() { return {distribution::rule::block}; }
[[nodiscard]] inline distribution block(detail::integer width) {
  return {distribution::rule::block, {width}};
}
/// Runs of `width`, dealt to the nodes in turn.
[[nodiscard]] inline distribution cyclic(detail::integer width = 1) {
  return {distribution::rule::cyclic, {width}};
}
/// A block of the given size for each node.
[[nodiscard]] inline distribution gblock(integers sizes) {
  return {distribution::rule::gblock, std::move(sizes)};
}

/// Ties index i to index `i + offset` of another layout's dimension. The default ties it to none.
struct alignment {
  int dimension = -1;
  std::int64_t offset = 0;
};

/// An index space with no storage, spread over a grid: XcalableMP's template. It never changes, is
/// cheap to copy, and needs no communication. Ranks outside the grid may describe it too.
class HEDDLE_API layout {
 public:
  /// The dimensions that are not whole pair with the grid's, in order.
  layout(const node_grid& grid, const integers& extents, const std::vector<distribution>& rules);

  /// Every node has all of it.
  [[nodiscard]] static layout replicated(const node_grid& grid, const integers& extents);

  /// A layout whose indices are wherever this one's are that they are tied to. It is replicated
  /// along the dimensions of this one that it leaves out.
  [[nodiscard]] layout aligned(const integers& extents, const std::vector<alignment>& ties) const;

  [[nodiscard]] const node_grid& grid() const noexcept;
  [[nodiscard]] int dimensions() const noexcept;
  [[nodiscard]] std::int64_t extent(int dimension) const;

  /// The caller's indices in one dimension. It owns every combination of them.
  [[nodiscard]] index_set owned(int dimension) const;
  /// The node that owns an element, or the first of those that do.
  [[nodiscard]] int owner(const integers& index) const;
  /// False if an earlier node has a replica of all that the caller owns.
  [[nodiscard]] bool is_first_replica() const noexcept;

 private:
  friend struct arrays::Layout;

  explicit layout(std::shared_ptr<const arrays::Layout> state) noexcept;

  std::shared_ptr<const arrays::Layout> state_;
};

}  // namespace heddle
