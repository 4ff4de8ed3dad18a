// Worksharing loops and sections. GCC has an entry for each schedule and each type of variable.
#include <cstdarg>
#include <memory>

#include "openmp/cancellation.hpp"
#include "openmp/gcc/abi.hpp"

namespace heddle::openmp::gcc {
namespace {

using Kind = Schedule::Kind;

constexpr bool monotonic = true;
constexpr bool nonmonotonic = false;

Iterations iterations_of(long first, long bound, long step) noexcept {
  return Iterations::until(first, bound, static_cast<std::uint64_t>(step), step > 0);
}

Schedule schedule_of(Kind kind, auto chunk, bool is_monotonic) noexcept {
  if constexpr (std::is_unsigned_v<decltype(chunk)>) {
    chunk = std::min<Unsigned>(chunk, std::numeric_limits<std::int64_t>::max());
  }
  return Schedule::of(kind, static_cast<std::int64_t>(chunk), is_monotonic);
}

/// For the entries that take the schedule as a number. Both 0 and 4 mean `runtime`.
Schedule decode_schedule(long code, auto chunk) noexcept {
  constexpr long monotonic_bit = 0x8000'0000;
  const bool is_monotonic = (code & monotonic_bit) != 0;
  const long kind = code & (monotonic_bit - 1);
  return kind == 0 || kind == 4 ? runtime_schedule(is_monotonic)
                                : schedule_of(static_cast<Kind>(kind), chunk, is_monotonic);
}

template <class Value>
[[gnu::noinline]] bool next_slowly(Value* begin, Value* end) noexcept {
  Loop::Chunk chunk{};
  if (!Member::current().loop.next(chunk)) {
    return false;
  }
  *begin = static_cast<Value>(chunk.begin);
  *end = static_cast<Value>(chunk.end);
  return true;
}

template <class Value>
[[gnu::always_inline]] inline bool next(Value* begin, Value* end) noexcept {
  Loop::Chunk chunk{};
  if (!running_task->member.loop.try_next(chunk)) {
    return next_slowly(begin, end);
  }
  *begin = static_cast<Value>(chunk.begin);
  *end = static_cast<Value>(chunk.end);
  return true;
}

/// A null `begin` means that the compiler's own code deals out the loop.
template <class Value>
bool start(const LoopPlan& plan, Value* begin, Value* end) noexcept {
  if (begin == nullptr) {
    return true;
  }
  Member::current().loop.begin(plan);
  return next_slowly(begin, end);
}

/// The first of `counts` is the loop that is dealt out.
template <class Value>
bool start_doacross(std::span<const Value> counts, Schedule schedule, Value* begin, Value* end) {
  Member& member = Member::current();
  member.doacross = member.share([&] {
    return std::make_shared<Doacross>(std::vector<std::uint64_t>(counts.begin(), counts.end()));
  });
  schedule.is_monotonic = true;
  return start({Iterations::until(Value{0}, counts[0], 1, true), schedule}, begin, end);
}

template <class Value>
void post_doacross(const Value* indices) noexcept {
  Doacross& doacross = *Member::current().doacross;
  doacross.post(doacross.find([&] { return *indices++; }));
}

template <class Value>
void await_doacross(Value first, std::va_list others) noexcept {
  const Member& member = Member::current();
  bool is_first = true;
  const auto next_index = [&] {
    return std::exchange(is_first, false) ? first : va_arg(others, Value);
  };
  member.doacross->await(member.doacross->find(next_index), member.region);
}

LoopPlan plan_sections(unsigned count) noexcept {
  return {.iterations = iterations_of(1, count + 1L, 1),
          .schedule = Schedule::of(Kind::dynamic, 1, monotonic)};
}

/// The section's number, from 1, or zero for none.
unsigned next_section() noexcept {
  Loop::Chunk chunk{};
  return Member::current().loop.next(chunk) ? static_cast<unsigned>(chunk.begin) : 0;
}

/// A region whose members are in a loop from the start.
struct CombinedLoop {
  Job job;
  LoopPlan plan;

  static void run(void* self) {
    const auto& combined = *static_cast<const CombinedLoop*>(self);
    Member::current().loop.begin(combined.plan);
    combined.job.code(combined.job.data);
  }
};

void run_combined(TeamRequest request, CombinedLoop combined) {
  request.body = reinterpret_cast<void (*)()>(combined.job.code);
  run_parallel(request, {CombinedLoop::run, &combined});
}

/// Before GCC 4.9 the program itself ran the leader's share, and then called GOMP_parallel_end.
void begin_combined(unsigned threads, const CombinedLoop& combined) {
  const auto copy = std::make_shared<CombinedLoop>(combined);
  begin_parallel(team_request(threads, 0), {CombinedLoop::run, copy.get()});
  Member::current().scratch = copy;
  Member::current().loop.begin(combined.plan);
}

Member& leave_loop() noexcept {
  Member& member = Member::current();
  member.doacross.reset();
  return member;
}

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses): some arguments are parameter lists.

// `chunk_parameter` is empty for the schedules that come from a setting.
#define LOOP_ENTRIES(name, schedule, is_ordered, chunk_parameter)                                \
  HEDDLE_ENTRY bool GOMP_loop_##name##_start(long first, long bound, long step,                  \
                                             chunk_parameter(long) long* begin, long* end) {     \
    return start({iterations_of(first, bound, step), schedule, is_ordered}, begin, end);         \
  }                                                                                              \
  HEDDLE_ENTRY bool GOMP_loop_ull_##name##_start(                                                \
      bool goes_up, Unsigned first, Unsigned bound, Unsigned step,                               \
      chunk_parameter(Unsigned) Unsigned* begin, Unsigned* end) {                                \
    return start({Iterations::until(first, bound, step, goes_up), schedule, is_ordered}, begin,  \
                 end);                                                                           \
  }                                                                                              \
  HEDDLE_ENTRY bool GOMP_loop_##name##_next(long* begin, long* end) { return next(begin, end); } \
  HEDDLE_ENTRY bool GOMP_loop_ull_##name##_next(Unsigned* begin, Unsigned* end) {                \
    return next(begin, end);                                                                     \
  }

#define UNORDERED_ENTRIES(name, schedule, chunk_parameter)                                         \
  LOOP_ENTRIES(name, schedule, false, chunk_parameter)                                             \
  HEDDLE_ENTRY void GOMP_parallel_loop_##name(Body body, void* data, unsigned threads, long first, \
                                              long bound, long step,                               \
                                              chunk_parameter(long) unsigned flags) {              \
    run_combined(team_request(threads, flags),                                                     \
                 {{body, data}, {iterations_of(first, bound, step), schedule}});                   \
  }

#define MONOTONIC_ENTRIES(name, schedule, chunk_parameter)                                     \
  UNORDERED_ENTRIES(name, schedule, chunk_parameter)                                           \
  LOOP_ENTRIES(ordered_##name, schedule, true, chunk_parameter)                                \
  HEDDLE_ENTRY bool GOMP_loop_doacross_##name##_start(                                         \
      unsigned depth, const long* counts, chunk_parameter(long) long* begin, long* end) {      \
    return start_doacross({counts, depth}, schedule, begin, end);                              \
  }                                                                                            \
  HEDDLE_ENTRY bool GOMP_loop_ull_doacross_##name##_start(                                     \
      unsigned depth, const Unsigned* counts, chunk_parameter(Unsigned) Unsigned* begin,       \
      Unsigned* end) {                                                                         \
    return start_doacross({counts, depth}, schedule, begin, end);                              \
  }                                                                                            \
  HEDDLE_ENTRY void GOMP_parallel_loop_##name##_start(Body body, void* data, unsigned threads, \
                                                      long first, long bound, long step,       \
                                                      [[maybe_unused]] long chunk) {           \
    begin_combined(threads, {{body, data}, {iterations_of(first, bound, step), schedule}});    \
  }

#define WITH_CHUNK(type) type chunk,
#define NO_CHUNK(type)

// NOLINTEND(bugprone-macro-parentheses)

MONOTONIC_ENTRIES(static, schedule_of(Kind::fixed, chunk, monotonic), WITH_CHUNK)
MONOTONIC_ENTRIES(dynamic, schedule_of(Kind::dynamic, chunk, monotonic), WITH_CHUNK)
MONOTONIC_ENTRIES(guided, schedule_of(Kind::guided, chunk, monotonic), WITH_CHUNK)
MONOTONIC_ENTRIES(runtime, runtime_schedule(monotonic), NO_CHUNK)
UNORDERED_ENTRIES(nonmonotonic_dynamic, schedule_of(Kind::dynamic, chunk, nonmonotonic), WITH_CHUNK)
UNORDERED_ENTRIES(nonmonotonic_guided, schedule_of(Kind::guided, chunk, nonmonotonic), WITH_CHUNK)
UNORDERED_ENTRIES(nonmonotonic_runtime, runtime_schedule(nonmonotonic), NO_CHUNK)
UNORDERED_ENTRIES(maybe_nonmonotonic_runtime, runtime_schedule(nonmonotonic), NO_CHUNK)

// Since GCC 9, for loops with task reductions, scans or conditional lastprivates.

HEDDLE_ENTRY bool GOMP_loop_start(long first, long bound, long step, long code, long chunk,
                                  long* begin, long* end, ReductionArray reductions,
                                  void** memory) {
  begin_extras(reductions, memory);
  return start({iterations_of(first, bound, step), decode_schedule(code, chunk)}, begin, end);
}

HEDDLE_ENTRY bool GOMP_loop_ordered_start(long first, long bound, long step, long code, long chunk,
                                          long* begin, long* end, ReductionArray reductions,
                                          void** memory) {
  begin_extras(reductions, memory);
  return start({iterations_of(first, bound, step), decode_schedule(code, chunk), true}, begin, end);
}

HEDDLE_ENTRY bool GOMP_loop_doacross_start(unsigned depth, const long* counts, long code,
                                           long chunk, long* begin, long* end,
                                           ReductionArray reductions, void** memory) {
  begin_extras(reductions, memory);
  return start_doacross({counts, depth}, decode_schedule(code, chunk), begin, end);
}

HEDDLE_ENTRY bool GOMP_loop_ull_start(bool goes_up, Unsigned first, Unsigned bound, Unsigned step,
                                      long code, Unsigned chunk, Unsigned* begin, Unsigned* end,
                                      ReductionArray reductions, void** memory) {
  begin_extras(reductions, memory);
  const Iterations iterations = Iterations::until(first, bound, step, goes_up);
  return start({iterations, decode_schedule(code, chunk)}, begin, end);
}

HEDDLE_ENTRY bool GOMP_loop_ull_ordered_start(bool goes_up, Unsigned first, Unsigned bound,
                                              Unsigned step, long code, Unsigned chunk,
                                              Unsigned* begin, Unsigned* end,
                                              ReductionArray reductions, void** memory) {
  begin_extras(reductions, memory);
  const Iterations iterations = Iterations::until(first, bound, step, goes_up);
  return start({iterations, decode_schedule(code, chunk), true}, begin, end);
}

HEDDLE_ENTRY bool GOMP_loop_ull_doacross_start(unsigned depth, const Unsigned* counts, long code,
                                               Unsigned chunk, Unsigned* begin, Unsigned* end,
                                               ReductionArray reductions, void** memory) {
  begin_extras(reductions, memory);
  return start_doacross({counts, depth}, decode_schedule(code, chunk), begin, end);
}

HEDDLE_ENTRY void GOMP_loop_end() { leave_loop().barrier(); }
HEDDLE_ENTRY void GOMP_loop_end_nowait() { leave_loop(); }
HEDDLE_ENTRY bool GOMP_loop_end_cancel() { return !leave_loop().cancellable_barrier(); }

HEDDLE_ENTRY void GOMP_ordered_start() { Member::current().loop.begin_ordered(); }
HEDDLE_ENTRY void GOMP_ordered_end() { Member::current().loop.end_ordered(); }

HEDDLE_ENTRY void GOMP_doacross_post(const long* indices) { post_doacross(indices); }
HEDDLE_ENTRY void GOMP_doacross_ull_post(const Unsigned* indices) { post_doacross(indices); }

HEDDLE_ENTRY void GOMP_doacross_wait(long first, ...) {
  std::va_list others;
  va_start(others, first);
  await_doacross(first, others);
  va_end(others);
}

HEDDLE_ENTRY void GOMP_doacross_ull_wait(Unsigned first, ...) {
  std::va_list others;
  va_start(others, first);
  await_doacross(first, others);
  va_end(others);
}

HEDDLE_ENTRY unsigned GOMP_sections_start(unsigned count) {
  Member::current().loop.begin(plan_sections(count));
  return next_section();
}

HEDDLE_ENTRY unsigned GOMP_sections2_start(unsigned count, ReductionArray reductions,
                                           void** memory) {
  begin_extras(reductions, memory);
  return GOMP_sections_start(count);
}

HEDDLE_ENTRY void GOMP_parallel_sections(Body body, void* data, unsigned threads, unsigned count,
                                         unsigned flags) {
  run_combined(team_request(threads, flags), {{body, data}, plan_sections(count)});
}

HEDDLE_ENTRY void GOMP_parallel_sections_start(Body body, void* data, unsigned threads,
                                               unsigned count) {
  begin_combined(threads, {{body, data}, plan_sections(count)});
}

HEDDLE_ENTRY unsigned GOMP_sections_next() { return next_section(); }
HEDDLE_ENTRY void GOMP_sections_end() { GOMP_loop_end(); }
HEDDLE_ENTRY void GOMP_sections_end_nowait() { GOMP_loop_end_nowait(); }
HEDDLE_ENTRY bool GOMP_sections_end_cancel() { return GOMP_loop_end_cancel(); }

}  // namespace heddle::openmp::gcc
