#include "grid/accumulator.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

namespace heddle::grids {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr int lowest_exponent = -1074;
constexpr std::int64_t limb_mask = 0xffff'ffff;

constexpr int slice_bits = 9;
constexpr std::size_t slice_values = std::size_t{1} << slice_bits;
constexpr std::size_t sum_lanes = 8;  // Sums side by side, which the compiler vectorises.

using Lanes = std::array<double, sum_lanes>;

double total_of(const Lanes& lanes) noexcept {
  double total = 0;
  for (const double each : lanes) {
    total += each;
  }
  return total;
}

/// At least each value's magnitude, or NaN.
double bound_of(std::span<const double> values) noexcept {
  Lanes sums{};
  for (std::size_t at = 0; at < values.size(); at += sum_lanes) {
    for (std::size_t lane = 0; lane < sum_lanes; ++lane) {
      sums[lane] += std::abs(values[at + lane]);
    }
  }
  return total_of(sums);
}

struct Slices {
  double high;
  double low;
};

/// Adding and subtracting a large power of two rounds a value to a multiple of that power's last
/// bit. Such parts add up with no rounding, and what remains of each value is exact too.
Slices take_slices(std::span<const double> values, double bound, double* remainders) noexcept {
  const double coarse = std::ldexp(1.0, std::ilogb(bound) + 3);
  const double fine = std::ldexp(coarse, slice_bits + 2 - std::numeric_limits<double>::digits);
  Lanes high{};
  Lanes low{};
  for (std::size_t at = 0; at < values.size(); at += sum_lanes) {
    Lanes rest;  // NOLINT(*-member-init): it is written first.
    for (std::size_t lane = 0; lane < sum_lanes; ++lane) {
      const double top = (coarse + values[at + lane]) - coarse;
      const double next = (fine + (values[at + lane] - top)) - fine;
      high[lane] += top;
      low[lane] += next;
      rest[lane] = (values[at + lane] - top) - next;
    }
    std::ranges::copy(rest, remainders + at);
  }
  return {total_of(high), total_of(low)};
}

}  // namespace

Accumulator::Accumulator(Use how) noexcept
    : how_(how), special_(how == Use::minimum ? infinity : -infinity) {
  if (how == Use::sum) {
    special_ = 0;
  }
}

void Accumulator::include(double value) noexcept {
  const bool is_beyond = how_ == Use::minimum ? value < special_ : value > special_;
  special_ = is_beyond || std::isnan(value) ? value : special_;
}

void Accumulator::add_exactly(double value) noexcept {
  if (!std::isfinite(value)) {
    special_ += value;
    return;
  }
  const auto bits = std::bit_cast<std::uint64_t>(value);
  const auto biased = static_cast<unsigned>(bits >> 52) & 0x7ffU;
  const std::uint64_t hidden_bit = biased > 0 ? std::uint64_t{1} << 52 : 0;
  const std::uint64_t digits = (bits & ((std::uint64_t{1} << 52) - 1)) | hidden_bit;
  const unsigned position = std::max(biased, 1U) - 1;
  const unsigned shift = position % limb_bits;
  const std::int64_t sign = std::signbit(value) ? -1 : 1;
  const auto upper = static_cast<std::int64_t>(digits >> (limb_bits - shift));
  std::int64_t* const limb = &limbs_[position / limb_bits];
  limb[0] += sign * (static_cast<std::int64_t>(digits << shift) & limb_mask);
  limb[1] += sign * (upper & limb_mask);
  limb[2] += sign * (upper >> limb_bits);
  if (++additions_ == 1 << 28) {
    carry();
  }
}

/// Of a multiple of `sum_lanes` values, and at most `slice_values`.
void Accumulator::add_in_slices(std::span<const double> values) noexcept {
  std::array<double, slice_values> remainders;  // NOLINT(*-member-init): it is written first.
  double bound = bound_of(values);
  while (bound != 0) {
    if (!(bound < 0x1p1000)) {
      std::ranges::for_each(values, [this](double each) { add_exactly(each); });
      return;
    }
    const Slices taken = take_slices(values, bound, remainders.data());
    add_exactly(taken.high);
    add_exactly(taken.low);
    values = {remainders.data(), values.size()};
    bound = bound_of(values);
  }
}

void Accumulator::add(std::span<const double> values) noexcept {
  if (how_ != Use::sum) {
    std::ranges::for_each(values, [this](double each) { include(each); });
    return;
  }
  while (values.size() >= sum_lanes) {
    const std::size_t count = std::min(values.size() / sum_lanes * sum_lanes, slice_values);
    add_in_slices(values.first(count));
    values = values.subspan(count);
  }
  std::ranges::for_each(values, [this](double each) { add_exactly(each); });
}

/// Leaves every limb from 0 to 2^32, apart from the last, which has the sign.
void Accumulator::carry() noexcept {
  for (std::size_t at = 0; at + 1 < limbs_.size(); ++at) {
    limbs_[at + 1] += limbs_[at] >> limb_bits;
    limbs_[at] &= limb_mask;
  }
  additions_ = 0;
}

void Accumulator::merge(const Accumulator& other) noexcept {
  if (how_ != Use::sum) {
    include(other.special_);
    return;
  }
  special_ += other.special_;
  std::ranges::transform(limbs_, other.limbs_, limbs_.begin(), std::plus{});
  carry();
}

/// After a carry, of a sum that is not negative. The top 64 bits go to a double, which rounds them;
/// the last also says whether any below is set.
double Accumulator::rounded_magnitude() const noexcept {
  std::size_t top = limbs_.size() - 1;
  while (top > 2 && limbs_[top] == 0) {
    --top;
  }
  __extension__ using Wide = unsigned __int128;
  Wide leading = 0;
  for (std::size_t at = 0; at < 3; ++at) {
    leading = (leading << limb_bits) | static_cast<std::uint64_t>(limbs_[top - at]);
  }
  const auto dropped = static_cast<int>(std::bit_width(static_cast<std::uint64_t>(leading >> 64)));
  const bool has_more = (leading >> dropped << dropped) != leading ||
                        std::ranges::any_of(std::span(limbs_).first(top - 2),
                                            [](std::int64_t limb) { return limb != 0; });
  const auto digits = static_cast<std::uint64_t>(leading >> dropped) | (has_more ? 1U : 0U);
  const int exponent = (static_cast<int>(top - 2) * limb_bits) + dropped + lowest_exponent;
  return std::ldexp(static_cast<double>(digits), exponent);
}

double Accumulator::result() const noexcept {
  if (std::isnan(special_)) {
    return std::numeric_limits<double>::quiet_NaN();
  }
  if (how_ != Use::sum || special_ != 0) {
    return special_ + 0.0;
  }
  Accumulator copy = *this;
  copy.carry();
  if (copy.limbs_.back() >= 0) {
    return copy.rounded_magnitude();
  }
  std::ranges::transform(copy.limbs_, copy.limbs_.begin(), std::negate{});
  copy.carry();
  return -copy.rounded_magnitude();
}

void Reductions::add(Use how, double* variable) {
  uses_.push_back(how);
  variables_.push_back(variable);
  totals_.emplace_back(how);
}

void Reductions::add(const Call& call, std::size_t operand) {
  add(call.kernel->operands[operand].how, static_cast<double*>(call.operands[operand]));
}

void Reductions::add_all_of(const Call& call) {
  for (std::size_t at = 0; at < call.kernel->operands.size(); ++at) {
    if (!call.kernel->operands[at].is_field()) {
      add(call, at);
    }
  }
}

std::vector<Accumulator> Reductions::fresh() const { return {uses_.begin(), uses_.end()}; }

void Reductions::merge(std::span<const Accumulator> parts) {
  for (std::size_t at = 0; at < parts.size(); ++at) {
    const std::lock_guard guard(mutex_);
    totals_[at].merge(parts[at]);
  }
}

void Reductions::finish(const node_grid& nodes) {
  nodes.reduce(std::span(totals_), [](Accumulator earlier, const Accumulator& later) {
    earlier.merge(later);
    return earlier;
  });
  for (std::size_t at = 0; at < totals_.size(); ++at) {
    totals_[at].add({variables_[at], 1});
    *variables_[at] = totals_[at].result();
  }
}

}  // namespace heddle::grids
