#include "array/plans.hpp"

#include <algorithm>

namespace heddle::arrays {
namespace {

/// In one dimension, indices that a sender owns and a receiver holds.
struct Piece {
  index_set source;
  std::int64_t shift = 0;  // From the sender's indices to the receiver's: a number of extents.
  bool is_halo = false;    // Otherwise the receiver owns these too.
};

std::int64_t divided_down(std::int64_t amount, std::int64_t parts) {
  return (amount / parts) - (amount % parts < 0 ? 1 : 0);
}

std::vector<Piece> pieces_of(const Axis& axis, const halo& width, int sender, int receiver) {
  const index_set given = axis.owned_at(sender);
  const interval own = axis.owned_at(receiver).bounds();
  std::vector<Piece> pieces;
  const auto add = [&](index_set source, std::int64_t shift, bool is_halo) {
    if (source.size() > 0) {
      pieces.push_back({source, shift, is_halo});
    }
  };
  if (sender == receiver || width.is_full) {
    add(given, 0, sender != receiver);
  }
  if (width.is_full || own.size() == 0) {
    return pieces;
  }
  for (const interval zone :
       {interval(own.begin - width.below, own.begin), interval(own.end, own.end + width.above)}) {
    const std::int64_t first_lap = width.is_periodic ? divided_down(zone.begin, axis.extent) : 0;
    const std::int64_t last_lap = width.is_periodic ? divided_down(zone.end - 1, axis.extent) : 0;
    for (std::int64_t lap = first_lap; lap <= last_lap; ++lap) {
      const std::int64_t shift = lap * axis.extent;
      add(given.within({zone.begin - shift, zone.end - shift}), shift, true);
    }
  }
  return pieces;
}

class HaloPlanner {
 public:
  HaloPlanner(const Layout& layout, const Storage& storage, const halos& widths, corners which)
      : layout_(layout),
        storage_(storage),
        widths_(widths),
        own_(layout.grid().own_node),
        most_in_halos_(which == corners::filled ? widths.size() : 1),
        chosen_(widths.size()) {
    plan_.settled.assign(widths.size(), {0, largest_extent});
  }

  void add(Way way, int node) {
    const int sender = way == Way::out ? own_ : node;
    const int receiver = way == Way::out ? node : own_;
    pieces_.clear();
    for (std::size_t d = 0; d < widths_.size(); ++d) {
      pieces_.push_back(pieces_of(layout_.axes[d], widths_[d], layout_.coordinate(sender, d),
                                  layout_.coordinate(receiver, d)));
    }
    combine(way, layout_.grid().rank_of(node), 0, 0);
  }

  Plan take() { return std::move(plan_); }

 private:
  /// Tries each piece for dimension `d`, after `in_halos` of the earlier ones were in a halo.
  void combine(Way way, int peer, std::size_t d, std::size_t in_halos) {
    if (in_halos > most_in_halos_) {
      return;
    }
    if (d < chosen_.size()) {
      for (const Piece& piece : pieces_[d]) {
        chosen_[d] = piece;
        combine(way, peer, d + 1, in_halos + (piece.is_halo ? 1 : 0));
      }
    } else if (in_halos > 0) {
      add_chosen(way, peer);
    }
  }

  void add_chosen(Way way, int peer) {
    Region region;
    for (const Piece& piece : chosen_) {
      region.push_back(piece.source.shifted(way == Way::in ? piece.shift : 0));
      if (way == Way::in && piece.is_halo) {
        unsettle(region.size() - 1, region.back());
      }
    }
    plan_.add(way, peer, Selection(storage_, region, region, storage_.storage_order));
  }

  void unsettle(std::size_t d, const index_set& written) {
    const interval own = layout_.owned(own_, d).bounds();
    if (widths_[d].is_full) {
      plan_.settled[d] = {};
    } else if (written.bounds().begin < own.begin) {
      plan_.settled[d].begin = own.begin + widths_[d].below;
    } else {
      plan_.settled[d].end = own.end - widths_[d].above;
    }
  }

  const Layout& layout_;
  const Storage& storage_;
  const halos& widths_;
  const int own_;
  const std::size_t most_in_halos_;
  std::vector<std::vector<Piece>> pieces_;  // By dimension, for one peer.
  std::vector<Piece> chosen_;
  Plan plan_;
};

Region shifted(Region region, const std::vector<std::int64_t>& shift, int sign) {
  for (std::size_t d = 0; d < region.size(); ++d) {
    region[d] = region[d].shifted(sign * shift[d]);
  }
  return region;
}

}  // namespace

Plan plan_halos(const Layout& layout, const Storage& storage, const halos& widths, corners which) {
  const Grid& grid = layout.grid();
  HaloPlanner planner(layout, storage, widths, which);
  for (int node = 0; node < grid.size() && grid.own_node >= 0; ++node) {
    if (layout.supplies(node, grid.context->rank())) {  // So it is of the same replica.
      planner.add(Way::out, node);
      planner.add(Way::in, node);
    }
  }
  return planner.take();
}

Spread spread_of(const Layout& layout, const Storage& storage, box part) {
  const auto region = [&layout, limits = std::move(part)](int node) {
    Region owned(limits.size());
    for (std::size_t d = 0; d < limits.size(); ++d) {
      owned[d] = layout.owned(node, d).within(limits[d]);
    }
    return owned;
  };
  return {.grid = &layout.grid(),
          .storage = &storage,
          .region = region,
          .supplies = [&layout](int node, int rank) { return layout.supplies(node, rank); }};
}

Plan plan_copy(const Spread& from, const Spread& to, const std::vector<std::int64_t>& shift) {
  const order sequence = from.storage->storage_order;
  Plan plan;
  if (const int own = from.grid->own_node; own >= 0) {
    const Region given = from.region(own);
    for (int node = 0; node < to.grid->size(); ++node) {
      if (const int peer = to.grid->rank_of(node); from.supplies(own, peer)) {
        plan.add(Way::out, peer,
                 Selection(*from.storage, given, shifted(to.region(node), shift, -1), sequence));
      }
    }
  }
  if (const int own = to.grid->own_node; own >= 0) {
    const Region taken = to.region(own);
    for (int node = 0; node < from.grid->size(); ++node) {
      if (from.supplies(node, to.grid->rank_of(own))) {
        plan.add(Way::in, from.grid->rank_of(node),
                 Selection(*to.storage, taken, shifted(from.region(node), shift, 1), sequence));
      }
    }
  }
  return plan;
}

}  // namespace heddle::arrays
