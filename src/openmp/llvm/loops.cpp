// Worksharing loops and `distribute`. Bounds here include the last iteration.
#include <memory>
#include <type_traits>

#include "openmp/llvm/abi.hpp"

namespace heddle::openmp::llvm {
namespace {

/// The compiler's number for a schedule.
struct ScheduleCode {
  static constexpr int static_chunked = 33;
  static constexpr int dynamic = 35;
  static constexpr int guided = 36;
  static constexpr int runtime = 37;
  static constexpr int static_simd = 45;
  static constexpr int guided_simd = 46;
  static constexpr int runtime_simd = 47;
  static constexpr int distribute_chunked = 91;
  static constexpr int distribute = 92;

  explicit ScheduleCode(int code) noexcept
      : kind(code & 0x7f),
        is_monotonic((code & (1 << 30)) == 0),
        is_ordered(kind > 64 && kind < distribute_chunked),
        is_distribute(kind == distribute || kind == distribute_chunked) {
    kind -= is_ordered ? 32 : 0;
  }

  [[nodiscard]] bool has_chunk() const noexcept {
    return kind == static_chunked || kind == static_simd || kind == distribute_chunked;
  }

  [[nodiscard]] Schedule with(std::int64_t chunk) const noexcept {
    switch (kind) {
      case dynamic:
        return Schedule::of(Schedule::Kind::dynamic, chunk, is_monotonic);
      case guided:
      case guided_simd:
        return Schedule::of(Schedule::Kind::guided, chunk, is_monotonic);
      case runtime:
      case runtime_simd:
        return runtime_schedule(is_monotonic);
      default:
        return Schedule::of(Schedule::Kind::fixed, has_chunk() ? chunk : 0, true);
    }
  }

  int kind;
  bool is_monotonic;
  bool is_ordered;
  bool is_distribute;
};

/// Which of how many threads or teams.
struct Share {
  std::uint64_t number;
  std::uint64_t count;

  static Share of_team() noexcept {
    const Task& task = Task::current();
    return {.number = task.rank, .count = task.team->size()};
  }
  static Share of_league() noexcept {
    const Origin& origin = *Member::current().region.nesting().origin;
    return {.number = static_cast<std::uint64_t>(origin.team_number),
            .count = static_cast<std::uint64_t>(origin.team_count)};
  }
};

/// Where a static loop's results go.
template <class Value>
struct Bounds {
  using Step = std::make_signed_t<Value>;

  int* is_last;
  Value* lower;
  Value* upper;
  Step* stride;

  /// Gives the first chunk and the distance to the next, from which the compiler's code goes on.
  void deal(Share share, Step step, std::uint64_t chunk) const noexcept {
    const Iterations all = Iterations::through(*lower, *upper, step);
    Span span;
    std::uint64_t distance = all.count;
    bool has_last = false;
    if (chunk == 0 || all.count == 0) {
      span = block_of(all.count, share.number, share.count);
      has_last = !span.is_empty() && span.end == all.count;
    } else {
      chunk = std::min(chunk, all.count);
      const std::uint64_t chunks = chunks_in(all.count, chunk);
      span = share.number < chunks ? Span{share.number * chunk, (share.number + 1) * chunk}
                                   : Span{all.count, all.count};
      distance = chunk * std::min(chunks, share.count);
      has_last = (chunks - 1) % share.count == share.number;
    }
    if (all.count > 0) {
      *lower = static_cast<Value>(all.first + (span.begin * all.step));
      *upper = static_cast<Value>(all.first + ((span.end - 1) * all.step));
    }
    *stride = static_cast<Step>(distance * all.step);
    if (is_last != nullptr) {
      *is_last = has_last ? 1 : 0;
    }
  }
};

std::uint64_t static_chunk(ScheduleCode code, std::int64_t chunk) noexcept {
  return code.has_chunk() ? static_cast<std::uint64_t>(std::max<std::int64_t>(chunk, 1)) : 0;
}

template <class Value>
void begin_static(ScheduleCode code, Bounds<Value> bounds, auto step, auto chunk) noexcept {
  const Share share = code.is_distribute ? Share::of_league() : Share::of_team();
  if (sched::is_observed()) [[unlikely]] {
    trace_share(platform::trace::Share::static_loop,
                Iterations::through(*bounds.lower, *bounds.upper, step).count);
  }
  bounds.deal(share, step, static_chunk(code, chunk));
}

/// `distribute parallel for` in one call: a block for the team, and then a part for the thread.
template <class Value>
void begin_static_in_league(ScheduleCode code, Bounds<Value> bounds, Value* team_upper, auto step,
                            auto chunk) noexcept {
  bounds.deal(Share::of_league(), step, 0);
  *team_upper = *bounds.upper;
  const int team_is_last = bounds.is_last != nullptr ? *bounds.is_last : 0;
  bounds.deal(Share::of_team(), step, static_chunk(code, chunk));
  if (bounds.is_last != nullptr) {
    *bounds.is_last &= team_is_last;
  }
}

void begin_dispatch(ScheduleCode code, const Iterations& iterations, std::int64_t chunk) noexcept {
  Member& member = Member::current();
  Schedule schedule = code.with(chunk);
  schedule.is_monotonic |= member.doacross != nullptr;  // Clang does not say so.
  member.loop.begin(
      {.iterations = iterations, .schedule = schedule, .is_ordered = code.is_ordered});
}

template <class Value>
[[gnu::always_inline]] inline void give(const Loop& loop, Loop::Chunk chunk, Value* lower,
                                        Value* upper) noexcept {
  *lower = static_cast<Value>(chunk.begin);
  *upper = static_cast<Value>(chunk.end - loop.step());
}

template <class Value>
[[gnu::noinline]] int next_slowly(int* is_last, Value* lower, Value* upper,
                                  std::make_signed_t<Value>* stride) noexcept {
  Loop& loop = running_task->member.loop;
  Loop::Chunk chunk{};
  if (!loop.next(chunk)) {
    return 0;
  }
  give(loop, chunk, lower, upper);
  if (stride != nullptr) {
    *stride = static_cast<std::make_signed_t<Value>>(loop.step());
  }
  if (is_last != nullptr) {
    *is_last = loop.is_at_last() ? 1 : 0;
  }
  return 1;
}

/// The quick way gives neither a member's first chunk nor the loop's last, so `stride` and
/// `is_last` are right already.
template <class Value>
[[gnu::always_inline]] inline int next(Bounds<Value> bounds) noexcept {
  Loop& loop = running_task->member.loop;
  Loop::Chunk chunk{};
  if (!loop.try_next(chunk)) [[unlikely]] {
    return next_slowly(bounds.is_last, bounds.lower, bounds.upper, bounds.stride);
  }
  give(loop, chunk, bounds.lower, bounds.upper);
  return 1;
}

/// Clang numbers each loop's iterations from zero, and gives their count as `upper`.
struct DoacrossLoop {
  std::int64_t lower;
  std::int64_t upper;
  std::int64_t step;
};

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses): some arguments are types.
#define TYPED_LOOP_ENTRIES(suffix, Value, Step)                                                    \
  HEDDLE_ENTRY void __kmpc_for_static_init_##suffix(const Location*, ThreadId, int code,           \
                                                    int* is_last, Value* lower, Value* upper,      \
                                                    Step* stride, Step step, Step chunk) {         \
    begin_static<Value>(ScheduleCode(code), {is_last, lower, upper, stride}, step, chunk);         \
  }                                                                                                \
  HEDDLE_ENTRY void __kmpc_dist_for_static_init_##suffix(                                          \
      const Location*, ThreadId, int code, int* is_last, Value* lower, Value* upper,               \
      Value* team_upper, Step* stride, Step step, Step chunk) {                                    \
    begin_static_in_league<Value>(ScheduleCode(code), {is_last, lower, upper, stride}, team_upper, \
                                  step, chunk);                                                    \
  }                                                                                                \
  HEDDLE_ENTRY void __kmpc_dispatch_init_##suffix(                                                 \
      const Location*, ThreadId, int code, Value lower, Value upper, Step step, Step chunk) {      \
    begin_dispatch(ScheduleCode(code), Iterations::through(lower, upper, step), chunk);            \
  }                                                                                                \
  HEDDLE_ENTRY int __kmpc_dispatch_next_##suffix(const Location*, ThreadId, int* is_last,          \
                                                 Value* lower, Value* upper, Step* stride) {       \
    return next<Value>({is_last, lower, upper, stride});                                           \
  }                                                                                                \
  HEDDLE_ENTRY void __kmpc_dispatch_fini_##suffix() {}
// NOLINTEND(bugprone-macro-parentheses)

TYPED_LOOP_ENTRIES(4, std::int32_t, std::int32_t)
TYPED_LOOP_ENTRIES(4u, std::uint32_t, std::int32_t)
TYPED_LOOP_ENTRIES(8, std::int64_t, std::int64_t)
TYPED_LOOP_ENTRIES(8u, std::uint64_t, std::int64_t)

HEDDLE_ENTRY void __kmpc_for_static_fini() { trace_share(platform::trace::Share::nothing); }
HEDDLE_ENTRY void __kmpc_dispatch_deinit() {}

HEDDLE_ENTRY void __kmpc_ordered() { Member::current().loop.begin_ordered(); }
HEDDLE_ENTRY void __kmpc_end_ordered() { Member::current().loop.end_ordered(); }

HEDDLE_ENTRY void __kmpc_doacross_init(const Location*, ThreadId, int depth,
                                       const DoacrossLoop* loops) {
  Member& member = Member::current();
  member.doacross = member.share([&] {
    std::vector<std::uint64_t> counts;
    for (const DoacrossLoop& loop : std::span(loops, static_cast<std::size_t>(depth))) {
      counts.push_back(static_cast<std::uint64_t>(std::max<std::int64_t>(loop.upper, 0)));
    }
    return std::make_shared<Doacross>(std::move(counts));
  });
}

HEDDLE_ENTRY void __kmpc_doacross_post(const Location*, ThreadId, const std::int64_t* indices) {
  Doacross& doacross = *Member::current().doacross;
  doacross.post(doacross.find([&] { return *indices++; }));
}

HEDDLE_ENTRY void __kmpc_doacross_wait(const Location*, ThreadId, const std::int64_t* indices) {
  const Member& member = Member::current();
  member.doacross->await(member.doacross->find([&] { return *indices++; }), member.region);
}

HEDDLE_ENTRY void __kmpc_doacross_fini() { Member::current().doacross.reset(); }

}  // namespace heddle::openmp::llvm
