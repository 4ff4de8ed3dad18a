#include "openmp/loop.hpp"

#include "openmp/region.hpp"

namespace heddle::openmp {
namespace {

using Method = SharedLoop::Method;

/// With so few chunks, handing them out in order balances best and costs little.
constexpr std::uint64_t least_chunks_to_split = 4;

Method method_for(const LoopPlan& plan, std::uint64_t chunks, std::uint32_t members) noexcept {
  const Schedule& schedule = plan.schedule;
  if (schedule.kind == Schedule::Kind::automatic || schedule.chunk == 0) {
    return Method::blocks;
  }
  if (schedule.kind == Schedule::Kind::fixed) {
    return Method::round_robin;
  }
  const bool keeps_order = members > 1 && schedule.is_monotonic;
  if (keeps_order || plan.is_ordered || chunks <= least_chunks_to_split * members) {
    return schedule.kind == Schedule::Kind::guided ? Method::shrinking : Method::counter;
  }
  return Method::splitting;
}

}  // namespace

Schedule runtime_schedule(bool is_monotonic) noexcept {
  Schedule schedule = Task::current().controls().schedule;
  schedule.is_monotonic |= is_monotonic;
  return schedule;
}

void SharedLoop::prepare(const LoopPlan& given, std::uint32_t members) noexcept {
  plan = given;
  chunks = chunks_in(plan.iterations.count, std::max<std::uint64_t>(plan.schedule.chunk, 1));
  method = method_for(plan, chunks, members);
  taken.store(0, std::memory_order_relaxed);
  if (plan.is_ordered) {
    turn.store(0, std::memory_order_relaxed);
  }
  if (method == Method::splitting) {
    range.reset(chunks - 1, plan.schedule.kind == Schedule::Kind::guided);
  }
}

void Loop::begin(const LoopPlan& plan) noexcept {
  const auto prepare = [&](Workshare& fresh) { fresh.loop.prepare(plan, member_.region.size()); };
  shared_ = &member_.enter_workshare(prepare).loop;
  const LoopPlan& agreed = shared_->plan;
  slice_ = shared_->method == Method::splitting ? &shared_->range.slice(member_.rank) : nullptr;
  first_ = agreed.iterations.first;
  step_ = agreed.iterations.step;
  stride_ = step_ * agreed.schedule.chunk;
  draws_ = 0;
  is_at_last_ = false;
  const bool is_static =
      shared_->method == Method::blocks || shared_->method == Method::round_robin;
  using platform::trace::Share;
  trace_share(is_static ? Share::static_loop : Share::dynamic_loop, agreed.iterations.count);
}

bool Loop::next(Chunk& chunk) noexcept {
  if (!awaits_turn_.is_empty()) {
    begin_ordered();
    pass_turn();
  }
  const Span span = is_at_last_ ? Span{} : draw();
  if (span.is_empty()) {
    slice_ = nullptr;
    trace_share(platform::trace::Share::nothing);
    return false;
  }
  const LoopPlan& plan = shared_->plan;
  is_at_last_ = span.end == plan.iterations.count;
  if (plan.is_ordered) {
    awaits_turn_ = span;
    ordered_regions_ = 0;
  }
  chunk = {.begin = plan.iterations.at(span.begin), .end = plan.iterations.at(span.end)};
  return true;
}

Span Loop::draw() noexcept {
  const std::uint64_t count = shared_->plan.iterations.count;
  const std::uint32_t members = member_.region.size();
  std::uint64_t number = 0;
  switch (shared_->method) {
    case Method::blocks:
      return draws_++ == 0 ? block_of(count, member_.rank, members) : Span{};
    case Method::shrinking:
      return draw_shrinking();
    case Method::splitting:
      return draw_from_range();
    case Method::round_robin:
      number = (draws_++ * members) + member_.rank;
      break;
    case Method::counter:
      number = shared_->taken.fetch_add(1, std::memory_order_relaxed);
      break;
  }
  return number < shared_->chunks ? chunk_of(count, number, shared_->plan.schedule.chunk) : Span{};
}

Span Loop::draw_shrinking() noexcept {
  const LoopPlan& plan = shared_->plan;
  Span span{.begin = shared_->taken.load(std::memory_order_relaxed)};
  do {
    const std::uint64_t left = plan.iterations.count - span.begin;
    const std::uint64_t share = chunks_in(left, member_.region.size());
    span.end = span.begin + std::min(std::max(share, plan.schedule.chunk), left);
  } while (!span.is_empty() &&
           !shared_->taken.compare_exchange_weak(span.begin, span.end, std::memory_order_relaxed));
  return span;
}

/// For `lastprivate`, compilers expect whoever runs the loop's last chunk to run no other after
/// it. So that one is kept out of the range, for the first member that finds the range empty.
Span Loop::draw_from_range() noexcept {
  const LoopPlan& plan = shared_->plan;
  const std::uint64_t chunk = plan.schedule.chunk;
  if (const std::optional<sched::SharedRange::Steps> steps = shared_->range.draw(member_.rank)) {
    return {.begin = steps->begin * chunk, .end = steps->end * chunk};
  }
  slice_ = nullptr;
  const bool is_first = shared_->taken.fetch_add(1, std::memory_order_relaxed) == 0;
  return is_first ? chunk_of(plan.iterations.count, shared_->chunks - 1, chunk) : Span{};
}

void Loop::begin_ordered() noexcept {
  if (!awaits_turn_.is_empty()) {
    // acquire: pairs with pass_turn().
    member_.region.poll_until(
        [&] { return shared_->turn.load(std::memory_order_acquire) == awaits_turn_.begin; });
  }
}

/// An iteration has at most one ordered region, so the turn can pass before the chunk is over.
void Loop::end_ordered() noexcept {
  if (++ordered_regions_ == awaits_turn_.end - awaits_turn_.begin) {
    pass_turn();
  }
}

void Loop::pass_turn() noexcept {
  shared_->turn.store(awaits_turn_.end, std::memory_order_release);
  awaits_turn_ = {};
}

}  // namespace heddle::openmp
