// Sets of bytes and the copies that move them, against one flag for each byte.
#include "data/byte_set.hpp"

#include <set>

#include "data/pieces.hpp"
#include "support/helpers.hpp"

namespace heddle::data {
namespace {

using Addresses = std::set<std::uintptr_t>;

Region random_region(std::mt19937& random) {
  const auto up_to = [&](std::size_t most) { return 1 + (random() % most); };
  Region region{.base = up_to(40), .width = up_to(8), .lines = up_to(4), .planes = up_to(3)};
  region.stride = region.width + up_to(4) - 1;
  region.plane_stride = ((region.lines - 1) * region.stride) + region.width + up_to(6) - 1;
  normalise(region);
  return region;
}

Addresses addresses_in(const ByteSet& bytes) {
  Addresses all;
  const std::vector<std::uintptr_t> edges = bytes.edges();
  for (std::size_t at = 0; at < edges.size(); at += 2) {
    for (std::uintptr_t address = edges[at]; address < edges[at + 1]; ++address) {
      all.insert(address);
    }
  }
  EXPECT_EQ(all.size(), bytes.size());
  return all;
}

TEST(ByteSets, CombineAsSetsDo) {
  std::mt19937 random(test::seed());
  std::vector<ByteSet> sets(4);
  for (int round = 0; round < (test::is_sanitized ? 300 : 3000) && !HasFailure(); ++round) {
    sets[random() % 4] = ByteSet(random_region(random));
    const ByteSet first = sets[random() % 4];
    const ByteSet second = sets[random() % 4];
    Addresses both;
    Addresses either = addresses_in(second);
    Addresses rest;
    for (const std::uintptr_t address : addresses_in(first)) {
      (either.insert(address).second ? rest : both).insert(address);
    }
    EXPECT_EQ(addresses_in(sets[0] = first & second), both);
    EXPECT_EQ(addresses_in(sets[1] = first | second), either);
    EXPECT_EQ(addresses_in(sets[2] = first - second), rest);
    EXPECT_EQ(addresses_in(sets[2] = ByteSet(first) -= second), rest);
  }
}

TEST(Pieces, TakeEachByteToItsPackedPlace) {
  std::mt19937 random(test::seed());
  for (int round = 0; round < (test::is_sanitized ? 300 : 3000) && !HasFailure(); ++round) {
    const Region from = random_region(random);
    const Region to = random_region(random);
    const ByteSet bytes = (ByteSet(from) & ByteSet(to)) - ByteSet(random_region(random));
    const auto packed = [](const Region& region) {
      const Addresses all = addresses_in(ByteSet(region));
      return std::vector(all.begin(), all.end());
    };
    const std::vector<std::uintptr_t> source = packed(from);
    const std::vector<std::uintptr_t> target = packed(to);
    Addresses moved;
    for (const Piece& piece : pieces_of(bytes, &from, &to)) {
      EXPECT_LE(piece.width, std::min(piece.from.pitch, piece.to.pitch));
      for (std::size_t byte = 0; byte < piece.width * piece.lines; ++byte) {
        const auto at = [&](Piece::Side side) {
          return side.offset + (byte / piece.width * side.pitch) + (byte % piece.width);
        };
        EXPECT_EQ(source.at(at(piece.from)), target.at(at(piece.to)));
        EXPECT_TRUE(moved.insert(source.at(at(piece.from))).second);
      }
    }
    EXPECT_EQ(moved, addresses_in(bytes));
  }
}

TEST(Pieces, ATileIsOneCopy) {
  const Region tile{.base = 4096, .width = 64, .lines = 100, .stride = 800};
  EXPECT_EQ(pieces_of(ByteSet(tile), nullptr, &tile).size(), 1);
  EXPECT_EQ(pieces_of(ByteSet(tile), &tile, &tile).at(0).width, 6400);
}

}  // namespace
}  // namespace heddle::data
