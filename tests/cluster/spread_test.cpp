#include <numeric>

#include "cluster/cluster.hpp"

namespace test {
namespace {

const heddle::task blend{
    "blend", heddle::cpu([](std::span<const Cell> from, std::span<Cell> to, Cell salt) {
      for (std::size_t index = 0; index < to.size(); ++index) {
        to[index] = (to[index] * 3) + from[index] + salt + static_cast<Cell>(index);
      }
    })};

Cells read_piece(const heddle::spread<Cell>& pieces, std::size_t number) {
  Cells cells;
  heddle::scope tasks;
  tasks.spawn([&](std::span<const Cell> piece) { cells.assign(piece.begin(), piece.end()); },
              heddle::in(pieces[number]));
  tasks.wait();
  return cells;
}

TEST_F(Cluster, PiecesBeginAsZerosAndAreWrittenAtHome) {
  const heddle::spread<Cell> pieces(7, 100, [](std::size_t piece) { return piece * 2; });
  std::vector<int> where(pieces.pieces());
  heddle::scope tasks;
  for (std::size_t piece = 0; piece < pieces.pieces(); ++piece) {
    tasks.spawn(bump, heddle::inout(pieces.tile(piece, 5, 10)), piece);
    tasks.spawn(note_node, heddle::out(where[piece]), heddle::inout(pieces[piece]));
  }
  tasks.wait();
  EXPECT_LT(done().bytes_from_node_0 + done().bytes_to_node_0, 100);
  for (std::size_t piece = 0; piece < pieces.pieces(); ++piece) {
    Cells expected(50, static_cast<Cell>(piece));
    expected.resize(100);
    EXPECT_EQ(read_piece(pieces, piece), expected);
    EXPECT_EQ(where[piece], static_cast<int>(piece) * 2 % nodes);
  }
}

/// The same steps on a spread and on plain vectors.
class SpreadTrial {
 public:
  explicit SpreadTrial(unsigned seed) : random_(seed) {}

  void run() {
    heddle::scope tasks;
    for (int step = 0; step < 300; ++step) {
      const std::size_t from = below(count_);
      take_step(tasks, from, (from + 1 + below(count_ - 1)) % count_);
      if (below(40) == 0) {
        below(2) == 0 ? tasks.wait() : tasks.wait(heddle::noflush);
      }
    }
    tasks.wait();
    for (std::size_t piece = 0; piece < count_; ++piece) {
      EXPECT_TRUE(read_piece(pieces_, piece) == model_[piece]) << "piece " << piece;
    }
  }

 private:
  std::size_t below(std::size_t bound) { return random_() % bound; }

  void take_step(heddle::scope& tasks, std::size_t from, std::size_t to) {
    const auto salt = static_cast<Cell>(random_());
    const auto by_child = [salt](std::span<const Cell> source, std::span<Cell> target) {
      heddle::scope children;
      children.spawn({.node = static_cast<int>(salt % 7)}, blend, heddle::in(source),
                     heddle::inout(target), salt);
    };
    if (const std::size_t way = below(8); way == 0) {
      tasks.spawn(by_child, heddle::in(pieces_[from]), heddle::inout(pieces_[to]));
    } else if (way == 1) {
      tasks.spawn({.node = static_cast<int>(salt % 7)}, fill, heddle::out(pieces_[to]), salt);
      std::ranges::fill(model_[to], salt);
      return;
    } else {
      tasks.spawn({.node = way < 5 ? static_cast<int>(below(5)) : -1}, blend,
                  heddle::in(pieces_[from]), heddle::inout(pieces_[to]), salt);
    }
    for (std::size_t index = 0; index < length_; ++index) {
      model_[to][index] =
          (model_[to][index] * 3) + model_[from][index] + salt + static_cast<Cell>(index);
    }
  }

  std::mt19937 random_;
  std::size_t count_ = 2 + below(40);
  std::size_t length_ = 1 + below(std::size_t{4} << below(12));
  heddle::spread<Cell> pieces_{count_, length_, [this](std::size_t /*piece*/) { return below(5); }};
  std::vector<Cells> model_{count_, Cells(length_)};
};

TEST_F(Cluster, RandomStepsOnASpreadGiveTheSequentialResult) {
  const unsigned first_seed = seed();
  for (unsigned round = 0; round < 8 && !HasFailure(); ++round) {
    SpreadTrial(first_seed + round).run();
  }
}

TEST_F(Cluster, ASpreadRefusesWhatItCannotDo) {
  using Spread = heddle::spread<Cell>;
  const Spread pieces(3, 10);
  EXPECT_THAT([&] { return pieces[3]; }, throws("3 pieces has no piece 3"));
  EXPECT_THAT([&] { return pieces.tile(0, 3, 4); }, throws("12 elements does not fit"));
  EXPECT_THAT([] { Spread(1, 1, [](std::size_t) { return -2; }); }, throws("negative home -2"));
  EXPECT_THAT([] { Spread(1000, std::size_t{1} << 33U); }, throws("raise HEDDLE_NODE_MEMORY"));
  EXPECT_THAT([] { Spread(SIZE_MAX, 2); }, throws("2^26 pieces"));
  EXPECT_EQ(Spread(0, 5).pieces(), 0);
}

}  // namespace
}  // namespace test
