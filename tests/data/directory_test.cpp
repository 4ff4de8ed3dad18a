// What a full cache gives up.
#include "data/directory.hpp"

#include "support/helpers.hpp"

namespace heddle::data {
namespace {

struct CountingMemory final : Memory {
  explicit CountingMemory(std::size_t bytes = 300) { capacity = bytes; }

  void* allocate(std::size_t /*bytes*/) override {
    if (free_buffers == 0) {
      throw std::bad_alloc();
    }
    --free_buffers;
    return &++allocations;
  }
  void release(void* /*buffer*/) noexcept override { ++free_buffers; }
  [[nodiscard]] bool can_copy_from(const Memory& /*other*/) const noexcept override { return true; }

  int allocations = 0;
  int free_buffers = 100;
};

/// It holds three blocks.
class FullCache : public testing::Test {
 protected:
  static Footprint using_blocks(std::initializer_list<std::uintptr_t> numbers, Motion moves) {
    std::vector<Access> accesses;
    for (const std::uintptr_t number : numbers) {
      accesses.push_back({.bytes = {.base = number * 1000, .width = 100}, .moves = moves});
    }
    return Footprint(accesses);
  }

  void end_transfers() {
    for (const Direction direction : {Direction::to_host, Direction::to_device}) {
      while (const auto transfer = directory.channel(1, direction).take()) {
        directory.end(*transfer, nullptr);
      }
    }
  }

  /// False if it must wait for room.
  bool try_run(const Footprint& footprint) {
    const std::optional<Claim> claim = directory.try_claim(1, footprint, owner);
    end_transfers();
    if (claim) {
      directory.release(*claim, footprint, Directory::Outcome::done, "task");
    }
    return claim.has_value();
  }

  bool holds(std::uintptr_t block) {
    return directory.holds_any_of({.base = block * 1000, .width = 1});
  }

  CountingMemory memory;
  Directory directory{std::array<Memory*, 1>{&memory}};
  Owner owner;
};

TEST_F(FullCache, EvictsTheOldestCleanCopyBeforeAnyDirtyOne) {
  ASSERT_TRUE(try_run(using_blocks({1}, Motion::out)));
  ASSERT_TRUE(try_run(using_blocks({2, 3}, Motion::in)));
  ASSERT_TRUE(try_run(using_blocks({2}, Motion::in)));
  ASSERT_TRUE(try_run(using_blocks({4}, Motion::in)));
  EXPECT_THAT((std::array{holds(1), holds(2), holds(3)}), testing::ElementsAre(true, true, false));
  EXPECT_EQ(directory.totals.evictions, 1);
  EXPECT_EQ(memory.allocations, 3) << "the evicted copy's buffer is used again";
}

TEST_F(FullCache, WritesBackBeforeItEvicts) {
  ASSERT_TRUE(try_run(using_blocks({1, 2, 3}, Motion::out)));
  EXPECT_FALSE(try_run(using_blocks({4}, Motion::out)));
  EXPECT_EQ(directory.totals.bytes_downloaded, 100);
  EXPECT_TRUE(try_run(using_blocks({4}, Motion::out)));
}

TEST_F(FullCache, EvictsWhenTheDeviceHasLessThanItSaid) {
  memory.free_buffers = 2;
  for (std::uintptr_t block = 1; block < 10; ++block) {
    const Footprint footprint = using_blocks({block}, Motion::out);
    EXPECT_TRUE(try_run(footprint) || try_run(footprint));
  }
  const Footprint too_many = using_blocks({21, 22, 23}, Motion::in);
  EXPECT_THROW(while (!try_run(too_many)){}, std::bad_alloc);
}

TEST_F(FullCache, NeverEvictsOneOperandForAnother) {
  ASSERT_TRUE(try_run(using_blocks({1, 2, 3}, Motion::in)));
  ASSERT_TRUE(try_run(using_blocks({5, 4, 1}, Motion::in)));
  EXPECT_EQ(directory.totals.bytes_uploaded, 500);
}

class RoomyCache : public testing::Test {
 protected:
  void use_once(std::size_t bytes) { cache.remove(cache.add({.base = 1000, .width = bytes})); }

  CountingMemory memory{std::size_t{1} << 30U};
  Cache cache{1, memory};
};

TEST_F(RoomyCache, KeepsFewBuffersOfSizesThatNeverComeBack) {
  for (std::size_t bytes = 1000; bytes < 1050; ++bytes) {
    use_once(bytes);
  }
  EXPECT_LE(CountingMemory().free_buffers - memory.free_buffers, 5);
}

TEST_F(RoomyCache, ReusesTheBuffersOfAFewAlternatingSizes) {
  for (std::size_t step = 0; step < 40; ++step) {
    use_once(1000 + (step % 4));
  }
  EXPECT_EQ(memory.allocations, 4);
}

}  // namespace
}  // namespace heddle::data
