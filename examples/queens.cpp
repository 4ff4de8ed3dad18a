// Counts the ways to place n queens by a depth-first search that creates no tasks. An idle worker
// splits off the boards that the search would have reached last.
#include <array>
#include <bit>
#include <heddle/heddle.hpp>
#include <optional>
#include <vector>

#include "support/demo.hpp"

namespace {

/// The squares of the next row that are attacked along a column, and along each diagonal.
struct Board {
  unsigned columns;  // Those past the board's edge count as taken.
  unsigned left = 0;
  unsigned right = 0;

  [[nodiscard]] int rows_left() const { return std::popcount(~columns); }

  void for_each_move(auto visit) const {
    for (unsigned open = ~(columns | left | right); open != 0; open &= open - 1) {
      const unsigned queen = open & -open;
      visit(Board{.columns = columns | queen,
                  .left = (left | queen) << 1U,
                  .right = (right | queen) >> 1U});
    }
  }
};

long count_solutions(const Board& board) {
  long count = board.rows_left() == 0 ? 1 : 0;
  board.for_each_move([&](const Board& next) { count += count_solutions(next); });
  return count;
}

class Search {
 public:
  explicit Search(std::vector<Board> boards) : stack_(std::move(boards)) {}

  /// Goes down the tree to a board that takes only microseconds to solve.
  std::optional<Board> take() {
    while (!stack_.empty()) {
      const Board board = stack_.back();
      stack_.pop_back();
      if (board.rows_left() <= small_board) {
        return board;
      }
      board.for_each_move([this](const Board& next) { stack_.push_back(next); });
    }
    return std::nullopt;
  }

  void run(const Board& board) { solutions += count_solutions(board); }

  /// Boards low in the stack are far larger, so the thief gets a share of every depth.
  std::optional<Search> split(std::size_t thieves) {
    std::vector<Board> kept;
    std::vector<Board> given;
    for (std::size_t i = 0; i < stack_.size(); ++i) {
      (i % (thieves + 1) == 0 ? given : kept).push_back(stack_[i]);
    }
    stack_ = std::move(kept);
    return given.empty() ? std::nullopt : std::optional(Search(std::move(given)));
  }

  void join(const Search& part) {
    solutions += part.solutions;
    splits += part.splits + 1;
  }

  long solutions = 0;
  long splits = 0;

 private:
  static constexpr int small_board = 9;

  std::vector<Board> stack_;
};

/// OEIS A000170.
constexpr std::array<long, 19> known_counts{
    1,   1,    0,     0,     2,      10,      4,        40,       92,       352,
    724, 2680, 14200, 73712, 365596, 2279184, 14772512, 95815104, 666090624};

demo::Result run(int n) {
  Search search({Board{.columns = ~0U << static_cast<unsigned>(n)}});
  const double seconds = demo::seconds_of([&] { heddle::run_adaptive(search); });
  return {.correct = search.solutions == known_counts.at(static_cast<std::size_t>(n)),
          .figures = {{"n", n},
                      {"solutions", search.solutions},
                      {"splits", search.splits},
                      {"seconds", seconds}}};
}

}  // namespace

int main(int argc, char** argv) {
  int n = 14;
  return demo::main({.name = "queens",
                     .summary = "A tree search with a splitter of its own",
                     .options = {demo::Number{"--size,-n", &n, 1, 18, "The board's side"}},
                     .run = [&] { return run(n); }},
                    argc, argv);
}
