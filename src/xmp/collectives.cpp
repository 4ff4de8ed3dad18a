// barrier, bcast and the reductions.
#include <algorithm>
#include <array>
#include <cstring>
#include <heddle/error.hpp>
#include <span>
#include <vector>

#include "xmp/node_sets.hpp"
#include "xmp/runtime.hpp"

namespace heddle::xmp {
namespace {

const heddle_reducer& reducer_for(int operation, int type) {
  const heddle_reducer* const reducer = heddle_operator(operation, type);
  if (reducer == nullptr) {
    throw error("the reduction's operator does not apply to the type of its variable");
  }
  return *reducer;
}

/// Every operator here is commutative.
void combine_with(const void* reducer, const std::byte* earlier, std::byte* later,
                  std::size_t count) {
  static_cast<const heddle_reducer*>(reducer)->combine(later, earlier, count);
}

/// A value and its location, each in the room of a long double.
struct Located {
  const heddle_reducer* reducer;
  bool prefers_greatest;
  std::size_t length;

  /// A minimum or a maximum changes only for a better value.
  [[nodiscard]] bool beats(const long double& value, const long double& other) const {
    alignas(long double) std::array<std::byte, sizeof(long double)> best{};
    std::memcpy(best.data(), &other, best.size());
    reducer->combine(best.data(), &value, 1);
    return !std::ranges::equal(best, std::as_bytes(std::span(&other, 1)));
  }

  static void combine(const void* self, const std::byte* earlier, std::byte* later,
                      std::size_t /*count*/) {
    const auto& rule = *static_cast<const Located*>(self);
    const std::size_t bytes = rule.length * sizeof(long double);
    std::vector<long double> first(rule.length);
    std::vector<long double> second(rule.length);
    std::memcpy(first.data(), earlier, bytes);
    std::memcpy(second.data(), later, bytes);
    const bool is_lower = std::lexicographical_compare(first.begin() + 1, first.end(),
                                                       second.begin() + 1, second.end());
    if (rule.beats(first[0], second[0]) ||
        (!rule.beats(second[0], first[0]) && is_lower != rule.prefers_greatest)) {
      std::memcpy(later, earlier, bytes);
    }
  }
};

int root_in(const node_grid& party, const heddle_xmp_reference* from) {
  if (from == nullptr) {
    return 0;
  }
  const int root = arrays::Grid::of(party).node_of(arrays::Grid::of(nodes_of(*from)).rank_of(0));
  if (root < 0) {
    throw error("the source of a bcast must be one of the nodes that get it");
  }
  return root;
}

void among(const heddle_xmp_reference* nodes, const auto& action) noexcept {
  or_stop([&] {
    if (const std::optional<node_grid> party = party_for(nodes)) {
      action(*party);
    }
  });
}

std::span<std::byte> bytes_at(void* data, std::size_t bytes) {
  return {static_cast<std::byte*>(data), bytes};
}

}  // namespace
}  // namespace heddle::xmp

using namespace heddle::xmp;
using heddle::node_grid;

void heddle_xmp_barrier(const heddle_xmp_reference* nodes) {
  among(nodes, [](const node_grid& party) { party.barrier(); });
}

void heddle_xmp_bcast(const heddle_xmp_reference* nodes, const heddle_xmp_reference* from,
                      void* data, size_t bytes) {
  among(nodes, [&](const node_grid& party) {
    party.broadcast(bytes_at(data, bytes), root_in(party, from));
  });
}

void heddle_xmp_reset(const heddle_xmp_reference* nodes, int operation, int type, void* data,
                      size_t bytes) {
  among(nodes, [&](const node_grid& party) {
    const heddle_reducer& reducer = reducer_for(operation, type);
    for (std::size_t at = 0; at < bytes && party.node() > 0; at += reducer.element_size) {
      std::memcpy(&bytes_at(data, bytes)[at], reducer.identity, reducer.element_size);
    }
  });
}

void heddle_xmp_reduce(const heddle_xmp_reference* nodes, int operation, int type, void* data,
                       size_t bytes) {
  among(nodes, [&](const node_grid& party) {
    const heddle_reducer& reducer = reducer_for(operation, type);
    heddle::arrays::Grid::reduce(party, bytes_at(data, bytes),
                                 {combine_with, &reducer, reducer.element_size});
  });
}

void heddle_xmp_reduce_located(const heddle_xmp_reference* nodes, int operation, int type,
                               void* value, int prefers_greatest, long double* location,
                               int count) {
  among(nodes, [&](const node_grid& party) {
    const Located rule{&reducer_for(operation, type), prefers_greatest != 0,
                       static_cast<std::size_t>(count) + 1};
    std::vector<long double> entry(rule.length);
    std::memcpy(entry.data(), value, rule.reducer->element_size);
    std::copy_n(location, count, entry.begin() + 1);
    const std::span<std::byte> bytes = std::as_writable_bytes(std::span(entry));
    heddle::arrays::Grid::reduce(party, bytes, {Located::combine, &rule, bytes.size()});
    std::memcpy(value, entry.data(), rule.reducer->element_size);
    std::copy_n(entry.begin() + 1, count, location);
  });
}
