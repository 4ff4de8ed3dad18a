// Adaptive loops whose bodies take a range, so that C's own loops can be vectorised.
#include <algorithm>
#include <heddle/loops.hpp>
#include <vector>

#include "capi/data.hpp"
#include "capi/errors.hpp"

namespace heddle::capi {
namespace {

/// A body cannot be interrupted, so a piece goes to it in parts. A worker that starves gets what is
/// left after any of them.
template <class Body>
struct RangeSteps {
  static constexpr std::uint64_t parts = 8;

  [[nodiscard]] std::uint64_t run(detail::step_range piece, demand others) const {
    const std::uint64_t even = (piece.end - piece.begin + parts - 1) / parts;
    const std::uint64_t length =
        even < detail::strip_length ? even : detail::round_up(even, detail::strip_length);
    std::uint64_t next = piece.begin;
    do {
      const std::uint64_t end = next + std::min(length, piece.end - next);
      (*body)(std::exchange(next, end), end);
    } while (next < piece.end && !others.unmet());
    return next;
  }

  [[nodiscard]] RangeSteps fresh() const { return *this; }
  void join(const RangeSteps& /*later*/) {}

  const Body* body;
};

template <class Body>
void run_ranges(std::uint64_t count, const Body& body) {
  if (count > 0) {
    detail::run_loop(count, RangeSteps<Body>{&body});
  }
}

/// Enough to balance the work, and few enough to fold in no time.
constexpr std::uint64_t most_partials = 1024;

}  // namespace
}  // namespace heddle::capi

int heddle_parallel_for(ptrdiff_t begin, ptrdiff_t end, heddle_loop_body body, void* context) {
  using namespace heddle::capi;
  return guarded([&] {
    given(body, "a loop's body");
    const auto axis = heddle::detail::make_axis(begin, end);
    run_ranges(axis.count, [&](std::uint64_t first, std::uint64_t past) {
      call_user("a loop's body", body, context, axis.at(first), axis.at(past));
    });
  });
}

int heddle_parallel_reduce(ptrdiff_t begin, ptrdiff_t end, heddle_reduce_body body, void* context,
                           const heddle_reducer* reducer, void* result) {
  using namespace heddle::capi;
  return guarded([&] {
    given(body, "a loop's body");
    const std::size_t size = given(reducer, "a loop's operator")->element_size;
    const heddle_data total =
        heddle_reduce(heddle_object(given(result, "the result"), size), reducer);
    check({&total, 1});

    const auto axis = heddle::detail::make_axis(begin, end);
    const std::uint64_t length = (axis.count / most_partials) + 1;
    const std::uint64_t count = (axis.count + length - 1) / length;
    // Each partial has its own cache lines, since a body may add to it in place.
    const std::size_t pitch = heddle::detail::round_up(size, 64);
    std::vector<std::byte> partials(count * pitch);
    run_ranges(count, [&](std::uint64_t first, std::uint64_t past) {
      for (std::uint64_t part = first; part < past; ++part) {
        fill_with_identity(*reducer, &partials[part * pitch], 1);
        call_user("a loop's body", body, context, axis.at(part * length),
                  axis.at(std::min((part + 1) * length, axis.count)), &partials[part * pitch]);
      }
    });
    for (std::uint64_t part = 0; part < count; ++part) {
      reducer->combine(result, &partials[part * pitch], 1);
    }
  });
}
