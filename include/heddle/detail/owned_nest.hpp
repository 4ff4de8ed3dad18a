// The steps of the owner-computes loops.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <heddle/array/distributed_array.hpp>
#include <heddle/loops.hpp>
#include <span>
#include <tuple>
#include <type_traits>
#include <vector>

namespace heddle::detail {

/// Throws `heddle::error` unless the dimensions agree and `part` is inside the layout.
HEDDLE_API void find_owned(const layout& shape, const box& part, std::span<index_set> owned);

/// A node's indices, as lines along the dimension that varies fastest.
template <std::size_t N, order Order>
class owned_nest {
 public:
  owned_nest(const layout& shape, const box& part) {
    find_owned(shape, part, owned_);
    for (std::size_t d = 0; d < N; ++d) {
      lines_ *= d == fastest ? 1 : owned_[d].size();
    }
  }

  [[nodiscard]] double cells() const noexcept {
    return static_cast<double>(lines_) * static_cast<double>(owned_[fastest].size());
  }

  template <class Body>
  void run(const Body& body) const {
    check_callable<Body>();
    const index_set& inner = owned_[fastest];
    const auto lines = static_cast<std::uint64_t>(lines_);
    const auto visit = [call = held(body)](auto... index) { call(index...); };  // With no result.
    if (inner.period() == 0) {
      run_nest<(N > 1)>(
          lines, make_axis(inner.bounds().begin, inner.bounds().end),
          [nest = *this, visit](std::uint64_t line) { return nest.along(line, visit); });
    } else {
      run_nest<false>(lines, make_axis(0, inner.size()), [&](std::uint64_t line) {
        return [&inner, call = along(line, visit)](std::int64_t at) { call(inner[at]); };
      });
    }
  }

  template <class Value, class Map, class Op>
  [[nodiscard]] Value fold(const Value& identity, const Map& map, const Op& op) const {
    check_callable<Map>();
    static_assert(!std::is_integral_v<Value> ||
                      !std::is_floating_point_v<std::decay_t<decltype(std::apply(map, point{}))>>,
                  "heddle: reduce_owned's result has the type of its identity, which would "
                  "truncate these terms. Write 0.0, not 0.");
    const index_set inner = owned_[fastest];
    const std::int64_t pieces = (inner.size() + piece_length - 1) / piece_length;
    const auto fold_piece = [&](std::int64_t piece) {
      const auto term = along(static_cast<std::uint64_t>(piece / pieces), map);
      const std::int64_t first = piece % pieces * piece_length;
      const std::int64_t last = std::min(first + piece_length, inner.size());
      Value sum = identity;
      for (std::int64_t at = first; at < last; ++at) {
        sum = op(sum, term(inner[at]));
      }
      return sum;
    };
    return parallel_reduce(0, lines_ * pieces, identity, fold_piece, op);
  }

 private:
  using point = std::array<std::int64_t, N>;

  static constexpr std::size_t fastest = Order == order::row_major ? N - 1 : 0;
  static constexpr std::int64_t piece_length = 1024;

  template <class Body>
  static constexpr void check_callable() {
    constexpr bool is_callable = []<std::size_t... D>(std::index_sequence<D...>) {
      return std::is_invocable_v<const Body&, std::tuple_element_t<D, point>...>;
    }(std::make_index_sequence<N>{});
    static_assert(is_callable,
                  "heddle: the body must take one index for each dimension of the array, and must "
                  "not be a mutable lambda, since workers share it");
  }

  [[nodiscard]] point start_of(std::uint64_t line) const noexcept {
    point start{};
    auto rest = static_cast<std::int64_t>(line);
    for (std::size_t step = 1; step < N; ++step) {
      const std::size_t d = Order == order::row_major ? fastest - step : step;
      const bool is_slowest = step + 1 == N;
      start[d] = owned_[d][is_slowest ? rest : rest % owned_[d].size()];
      rest = is_slowest ? 0 : rest / owned_[d].size();
    }
    return start;
  }

  /// The body as a function of the fastest index.
  template <class Body>
  [[nodiscard]] auto along(std::uint64_t line, const Body& body) const {
    return line_body<decltype(held(body))>{held(body), start_of(line)};
  }

  template <class Held>
  struct line_body {
    Held body;
    point start;

    auto operator()(std::int64_t index) const {
      point at = start;
      at[fastest] = index;
      return std::apply(body, at);
    }
  };

  std::array<index_set, N> owned_;
  std::int64_t lines_ = 1;
};

/// Cuts a box into parts: slabs that need no halo for as long as the exchange is on its way, and
/// then the rest. MPI moves data only when it is called, which this does between the slabs.
class HEDDLE_API overlapped_parts {
 public:
  /// For fewer cells, the added loops would cost more than the wait that they hide.
  static constexpr double smallest_slab = 50'000;

  overlapped_parts(const layout& shape, const box& part, order storage, transfer& exchange);

  /// False if there is no more.
  [[nodiscard]] bool advance();
  [[nodiscard]] const box& current() const noexcept { return current_; }

 private:
  [[nodiscard]] bool take_slab();
  [[nodiscard]] bool take_rim();

  transfer& exchange_;
  order storage_;
  box all_;      // Less what the rims have taken.
  box settled_;  // Once the exchange has ended, only as much as the slabs took.
  box current_;
  std::int64_t next_slab_ = 0;
  std::int64_t slab_height_ = 0;
  bool has_halos_ = false;
};

}  // namespace heddle::detail
