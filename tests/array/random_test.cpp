// Random shapes and layouts match a plain array.
#include <atomic>

#include "array/model.hpp"

namespace test {
namespace {

using heddle::order;

/// Its 12 bytes do not divide a message's chunks.
struct Cell {
  std::array<std::int32_t, 3> index{-9, -9, -9};
  friend bool operator==(const Cell&, const Cell&) = default;
};

template <std::size_t N>
Cell cell_at(const Point<N>& point) {
  Cell cell;
  std::ranges::transform(point, cell.index.begin(), [](Index at) { return std::int32_t(at); });
  return cell;
}

template <std::size_t N, order Order>
class Trial {
 public:
  using Array = heddle::distributed_array<Cell, N, Order>;

  Trial(Dice& dice, Index least, Index most) : dice_(dice) {
    for (Index& extent : extents_) {
      extent = dice.between(least, most);
    }
  }

  void loops() {
    const Model<N> model = random_model(dice_, world_, extents_);
    const heddle::box part = random_box(extents_);
    heddle::distributed_array<int, N, Order> visits(model.layout);
    heddle::for_each_owned(visits, part, [&](auto... at) { ++visits.at(at...); });
    std::array<heddle::index_set, N> all;
    std::ranges::transform(extents_, all.begin(),
                           [](Index n) { return heddle::index_set({0, n}); });
    Index inside = 0;
    for_each_point(all, [&](const Point<N>& point) {
      inside += is_in(part, point) ? 1 : 0;
      if (model.owns(point)) {
        EXPECT_EQ(std::apply(visits, point), is_in(part, point) ? 1 : 0);
      }
      const bool is_first = model.owns(point) && model.layout.is_first_replica();
      EXPECT_EQ(model.layout.owner(point) == model.layout.grid().node(), is_first);
    });
    const auto one = [&](auto... at) { return Index{visits(at...)}; };
    EXPECT_EQ(heddle::reduce_owned(visits, part, Index{0}, one, std::plus{}),
              model.layout.grid().is_member() ? inside : 0);
  }

  void halos() {
    const Model<N> model = random_model(dice_, world_, extents_);
    const heddle::halos stored = random_halos(model);
    heddle::halos part = stored;
    for (heddle::halo& width : part) {
      width.below = dice_.one_in(4) ? dice_.between(0, width.below) : width.below;
    }
    const auto which = dice_.one_in(3) ? heddle::corners::skipped : heddle::corners::filled;
    Array array = filled<Order>(model, stored);
    heddle::transfer exchange = array.start_halo_exchange(part, which);
    heddle::distributed_array<int, N, Order> visits(model.layout);
    heddle::for_each_owned(visits, {}, std::move(exchange), [&](auto... at) {
      ++visits(at...);
      expect_neighbours(array, model, part, {at...});
    });
    EXPECT_EQ(std::ranges::count(visits.local(), 1), std::ssize(visits.local()));
    for_each_held(array, [&](const Point<N>& point, const Cell& cell) {
      EXPECT_EQ(cell, after_exchange(model, part, which, point));
    });
  }

  template <order Other>
  void redistribution(bool is_whole) {
    Point<N> other = extents_;
    heddle::box from_part;
    heddle::box to_part;
    for (std::size_t d = 0; d < N && !is_whole; ++d) {
      from_part.push_back(random_box(extents_)[d]);
      const Index begin = dice_.between(0, 6);
      to_part.emplace_back(begin, begin + from_part[d].size());
      other[d] = to_part[d].end + dice_.between(0, 3);
    }
    const Model<N> source = random_model(dice_, world_, extents_);
    const Model<N> target = random_model(dice_, world_, other);
    const Array from = filled<Order>(source, random_halos(source));
    heddle::distributed_array<Cell, N, Other> to(target.layout, random_halos(target));
    std::ranges::fill(to.local(), Cell{});
    heddle::redistribute(from, from_part, to, to_part);
    for_each_held(to, [&](Point<N> point, const Cell& cell) {
      const bool is_written = target.owns(point) && is_in(to_part, point);
      for (std::size_t d = 0; d < to_part.size(); ++d) {
        point[d] += from_part[d].begin - to_part[d].begin;
      }
      EXPECT_EQ(cell, is_written ? cell_at(point) : Cell{});
    });
  }

 private:
  static bool is_in(const heddle::box& part, const Point<N>& point) {
    return part.empty() || std::ranges::equal(part, point, [](heddle::interval range, Index at) {
             return at >= range.begin && at < range.end;
           });
  }

  heddle::box random_box(const Point<N>& extents) {
    heddle::box part;
    for (const Index extent : extents) {
      const Index begin = dice_.between(0, extent / 2);
      part.emplace_back(begin, dice_.between(dice_.one_in(9) ? begin : extent / 2, extent));
    }
    return part;
  }

  /// Some are deeper than a neighbour's block, and some than the whole array.
  heddle::halos random_halos(const Model<N>& model) {
    heddle::halos all;
    for (const Side& side : model.sides) {
      const Index deepest = side.is_cyclic ? 0 : dice_.between(0, N == 3 ? 4 : 9);
      const Index below = dice_.between(0, deepest);
      const heddle::halo widths(below, dice_.between(0, deepest));
      all.push_back(dice_.one_in(2) ? widths : widths.periodic());
      all.back() = dice_.one_in(5) ? heddle::halo::full() : all.back();
    }
    return all;
  }

  template <order Storage>
  static auto filled(const Model<N>& model, const heddle::halos& widths) {
    heddle::distributed_array<Cell, N, Storage> array(model.layout, widths);
    for_each_held(array, [&](const Point<N>& point, Cell& cell) {
      cell = model.owns(point) ? cell_at(point) : Cell{};
    });
    return array;
  }

  Cell after_exchange(const Model<N>& model, const heddle::halos& part, heddle::corners which,
                      Point<N> point) const {
    std::size_t in_halos = 0;
    for (std::size_t d = 0; d < N; ++d) {
      const heddle::index_set own = model.layout.owned(static_cast<int>(d));
      const bool is_inside = point[d] >= 0 && point[d] < extents_[d];
      const bool is_reached = part[d].is_full || point[d] >= own.bounds().begin - part[d].below;
      if (!is_reached || !(is_inside || part[d].is_periodic)) {
        return {};
      }
      in_halos += own.contains(point[d]) ? 0U : 1U;
      point[d] = ((point[d] % extents_[d]) + extents_[d]) % extents_[d];
    }
    return which == heddle::corners::skipped && in_halos > 1 ? Cell{} : cell_at(point);
  }

  /// What an iteration may read has arrived before it runs.
  void expect_neighbours(const Array& array, const Model<N>& model, const heddle::halos& part,
                         const Point<N>& point) const {
    for (std::size_t d = 0; d < N; ++d) {
      for (const Index step : {-part[d].below, part[d].above}) {
        Point<N> neighbour = point;
        neighbour[d] = part[d].is_full ? extents_[d] - 1 - point[d] : point[d] + step;
        EXPECT_EQ(std::apply(array, neighbour),
                  after_exchange(model, part, heddle::corners::filled, neighbour));
      }
    }
  }

  Dice& dice_;
  const heddle::node_grid world_ = heddle::node_grid::world();
  Point<N> extents_{};
};

/// `check` gets a trial of each number of dimensions, `rounds` times small and once large.
void try_shapes(int rounds, const auto& check) {
  Dice dice(heddle::node_grid::world());
  for (int round = 0; round < rounds; ++round) {
    check(Trial<1, order::row_major>(dice, 0, 60));
    check(Trial<2, order::column_major>(dice, 0, 14));
    check(Trial<3, order::row_major>(dice, 1, 6));
  }
  check(Trial<1, order::row_major>(dice, 100'000, 200'000));
  check(Trial<2, order::column_major>(dice, 200, 400));
}

TEST(Random, LoopsVisitWhatTheyOwnOnce) {
  try_shapes(40, [](auto trial) { trial.loops(); });
}

TEST(Random, HalosHoldTheOwnersValues) {
  try_shapes(100, [](auto trial) { trial.halos(); });
}

TEST(Random, RedistributionKeepsEveryElement) {
  try_shapes(50, [](auto trial) {
    trial.template redistribution<order::row_major>(true);
    trial.template redistribution<order::column_major>(true);
    trial.template redistribution<order::row_major>(false);
  });
}

}  // namespace
}  // namespace test
