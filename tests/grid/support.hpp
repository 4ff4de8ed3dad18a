// What the tests of grids and meshes share.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <bit>
#include <deque>
#include <heddle/array/node_grid.hpp>
#include <heddle/grid.hpp>
#include <random>
#include <vector>

namespace test {

using namespace heddle::grid;

#define EXPECT_REFUSED(statement, message) \
  EXPECT_THAT([&] { statement; },          \
              testing::ThrowsMessage<heddle::error>(testing::HasSubstr(message)))

inline heddle::node_grid all_ranks() { return heddle::node_grid::world(); }

/// The caller's own rank, alone.
inline heddle::node_grid this_rank() { return all_ranks().select({all_ranks().node()}); }

/// The same on every rank.
class Dice {
 public:
  explicit Dice(unsigned seed) : engine_(seed) {}

  int from(int least, int most) { return std::uniform_int_distribution(least, most)(engine_); }
  bool one_in(int count) { return from(1, count) == 1; }
  auto& among(auto& list) {
    return list[static_cast<std::size_t>(from(0, static_cast<int>(std::size(list)) - 1))];
  }

 private:
  std::mt19937 engine_;
};

/// Descriptions that tests have changed. They must outlast the domains that have seen them.
inline std::deque<detail::kernel_info> changed_kernels;

/// Runs `trial` with TEST_SEED, or with a new seed, and those after it.
inline void for_seeds(int count, const std::function<void(Dice&)>& trial) {
  const char* const given = std::getenv("TEST_SEED");
  const unsigned first = all_ranks().broadcast(
      given != nullptr ? static_cast<unsigned>(std::stoul(given)) : std::random_device{}() >> 1U);
  std::printf("TEST_SEED=%u\n", first);
  for (unsigned seed = first; seed < first + static_cast<unsigned>(count); ++seed) {
    SCOPED_TRACE("TEST_SEED=" + std::to_string(seed));
    Dice dice(seed);
    const std::size_t older = changed_kernels.size();
    trial(dice);
    changed_kernels.resize(older);
  }
}

/// A kernel with its arguments, chosen at run time.
class AnyCall {
 public:
  static constexpr bool reduces = false;

  explicit AnyCall(const detail::bound auto& bound) {
    const detail::call call = bound.erased();
    kernel_ = call.kernel;
    operands_.assign(call.operands, call.operands + kernel_->operands.size());
    std::copy_n(call.scalars, kernel_->scalar_bytes, std::back_inserter(scalars_));
  }

  /// The kernel gets a changed description, which lasts to the end of the trial, if any.
  AnyCall& change(const std::function<void(detail::kernel_info&)>& edit) {
    edit(changed_kernels.emplace_back(*kernel_));
    kernel_ = &changed_kernels.back();
    return *this;
  }

  [[nodiscard]] detail::call erased() const { return {kernel_, operands_.data(), scalars_.data()}; }

 private:
  const detail::kernel_info* kernel_;
  std::vector<void*> operands_;
  std::vector<std::byte> scalars_;
};

/// Tries some transformations, of which some will be refused or undone.
inline void transform_at_random(schedule& plan, Dice& dice) {
  for (int count = dice.from(0, 10); count > 0; --count) {
    const int first = dice.from(0, 3);
    const int second = dice.from(0, 5);
    const int amount = dice.from(1, 20);
    const std::vector<std::function<void()>> moves{
        [&] { plan.fuse(first, second); },
        [&] { plan.fuse(first, first + 1); },
        [&] { plan.fuse(0, second, stencils::overlap); },
        [&] { plan.fuse(0, 5, stencils::overlap).tile_steps(1 + (amount % 4)); },
        [&] { plan.reorder(first, second); },
        [&] { plan.tile(first, amount, 1 + second); },
        [&] { plan.colour(second); },
        [&] { plan.compute_in_halo(first, amount % 3); },
        [&] { plan.place_on(second, heddle::processor::cuda); },
        [&] {
          for (int number = 0; number < 6; ++number) {
            plan.place_on(number, heddle::processor::cuda);
          }
        },
        [&] { plan.optimise(); },
        [&] { plan.undo(); }};
    try {
      dice.among(moves)();
    } catch (const heddle::error& refusal) {
      EXPECT_THAT(refusal.what(),
                  testing::ContainsRegex("^heddle: (cannot|the schedule has no loop)"));
    }
  }
}

}  // namespace test
