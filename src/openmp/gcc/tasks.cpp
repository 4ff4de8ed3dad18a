// Tasks, their dependences, and the constructs that wait for them.
#include <cstring>
#include <vector>

#include "openmp/gcc/abi.hpp"
#include "openmp/ompss/spawn.hpp"
#include "openmp/taskloop.hpp"
#include "platform/address.hpp"

namespace heddle::openmp::gcc {
namespace {

using Copier = void (*)(void* to, void* from);

/// Most tasks have a few pointers, for which `memcpy` would be slow.
[[gnu::always_inline]] inline void copy_words(std::byte* to, const void* from, std::size_t bytes) {
  const auto* source = static_cast<const std::byte*>(from);
  for (std::size_t left = bytes; left != 0; left -= 8) {
    std::memcpy(to + left - 8, source + left - 8, 8);
    asm("");  // Keeps the compiler from making this a call after all.
  }
}

/// A task's data as the compiler passes it, on the creator's stack.
struct Payload {
  void* data;
  Copier copier;  // Null if the bytes can be copied.
  Layout layout;

  Payload(void* its_data, Copier its_copier, long bytes, long alignment) noexcept
      : data(its_data),
        copier(its_copier),
        layout{static_cast<std::size_t>(bytes), static_cast<std::size_t>(std::max(alignment, 1L))} {
  }

  void copy_to(std::byte* room) const {
    if (copier != nullptr) {
      copier(room, data);
    } else if (layout.alignment == 8 && layout.bytes <= 64) {
      copy_words(room, data, layout.bytes);
    } else if (layout.bytes > 0) {
      std::memcpy(room, data, layout.bytes);
    }
  }
};

/// Writing to null stands for `omp_all_memory`.
Dependence dependence_on(const void* address, Dependence::Kind kind) noexcept {
  const bool is_everything = address == nullptr && kind == Dependence::Kind::inout;
  return {.address = platform::address_of(address),
          .kind = is_everything ? Dependence::Kind::all_memory : kind,
          .known_bytes = 0};
}

/// Older programs pass fewer arguments, so the last three are read only if `flags` says so.
struct Clauses {
  bool if_clause;
  unsigned flags;
  void** const& depend;
  const int& priority;
  void* const& detach;
};

constexpr bool have_no_effect(unsigned flags) noexcept {
  return (flags & ~(flag::untied | flag::mergeable)) == 0;
}

constexpr std::size_t plain_bytes(std::size_t data_bytes) noexcept {
  return sizeof(PlainRecord) + detail::round_up(data_bytes, detail::record_alignment);
}

[[gnu::always_inline]] inline PlainRecord& write_plain(Task& parent, Body body, std::size_t bytes) {
  return *::new (parent.tail.get())
      PlainRecord{{&PlainRecord::plain_kind, bytes}, parent.environment, body};
}

/// For data that is not whole words, or that has a copier.
bool try_create_plain(Task& parent, Body body, const Payload& payload) {
  const std::size_t bytes = plain_bytes(payload.layout.bytes);
  if (payload.layout.alignment > detail::record_alignment || !takes_plain(parent, bytes)) {
    return false;
  }
  PlainRecord& record = write_plain(parent, body, bytes);
  parent.set(Task::reserving, true);  // A copy constructor may create tasks too.
  payload.copy_to(reinterpret_cast<std::byte*>(&record + 1));
  parent.set(Task::reserving, false);
  publish(parent, record);
  return true;
}

[[gnu::noinline]] void create_ompss_task(Body body, const Payload& payload) {
  heddle_ompss_task& task = ompss::take_announced();
  const auto code = reinterpret_cast<void (*)()>(body);
  const bool is_aligned = payload.layout.alignment <= ompss::capture_alignment;
  if (payload.copier == nullptr && is_aligned) {
    const std::span captures(static_cast<const std::byte*>(payload.data), payload.layout.bytes);
    ompss::spawn(task, {ompss::Convention::gcc, code, captures});
    return;
  }
  Block block(payload.layout);
  payload.copy_to(block.data());
  // GCC has a copier for plain structs and arrays too.
  if ((task.site->flags & HEDDLE_OMPSS_PLAIN_DATA) != 0 && is_aligned) {
    ompss::spawn(task, {ompss::Convention::gcc, code, {block.data(), payload.layout.bytes}});
    return;
  }
  std::byte* const copy = block.release();
  ompss::spawn(task, {ompss::Convention::gcc_on_heap, code, std::as_bytes(std::span(&copy, 1))});
}

[[gnu::noinline]] void create_task(Body body, const Payload& payload, const Clauses& clauses) {
  Task& parent = Task::current();
  const unsigned flags = clauses.flags;
  if (clauses.if_clause && have_no_effect(flags) && try_create_plain(parent, body, payload)) {
    return;
  }
  Dependences dependences;
  if ((flags & flag::depend) != 0) {
    read_dependences(clauses.depend, dependences);
  }
  TaskSpec spec{.body = body,
                .dependences = dependences,
                .priority = (flags & flag::priority) != 0 ? clauses.priority : 0,
                .is_final = (flags & flag::is_final) != 0,
                .is_undeferred = !clauses.if_clause,
                .runs_if_cancelled = payload.copier != nullptr};
  if ((flags & flag::detach) != 0) {
    spec.event = &deps::Event::create();
    *static_cast<deps::Event**>(clauses.detach) = spec.event;
    if (payload.data != nullptr) {
      *static_cast<deps::Event**>(payload.data) = spec.event;  // The task's own copy of the handle.
    }
  }
  if (payload.copier == nullptr && !may_defer(parent, spec) && !parent.is_cancelled()) {
    run_undeferred(parent, spec, payload.data);
    return;
  }
  spawn(spec, payload.layout, [&](std::byte* room) { payload.copy_to(room); });
}

[[gnu::noinline]] void create_with_words_slowly(Body body, void* data, long bytes) {
  create_task(body, {data, nullptr, bytes, 8}, {true, 0, nullptr, 0, nullptr});
}

/// The usual task: it has no clause that matters, and its data is a few pointers and numbers.
[[gnu::always_inline]] inline void create_with_words(Body body, void* data, long bytes) {
  const auto size = static_cast<std::size_t>(bytes);
  Task* parent = running_task;
  if (parent == nullptr || !takes_plain(*parent, plain_bytes(size))) [[unlikely]] {
    create_with_words_slowly(body, data, bytes);
    return;
  }
  PlainRecord& record = write_plain(*parent, body, plain_bytes(size));
  copy_words(reinterpret_cast<std::byte*>(&record + 1), data, size);
  publish(*parent, record);
}

/// `if(0)`, which is how most recursive programs cut off their small tasks.
[[gnu::noinline]] void run_at_once(Body body, void* data) {
  Task& parent = Task::current();
  if (parent.is_cancelled()) {
    return;
  }
  Task& task = parent.begin_inner(parent.environment, parent.mode & Task::inherited_at_once);
  body(data);
  task.end();
}

Grain grain_of(unsigned flags, unsigned long amount) noexcept {
  if (amount == 0) {
    return {};
  }
  if ((flags & flag::grainsize) == 0) {
    return {.kind = Grain::Kind::tasks, .amount = amount};
  }
  const bool is_strict = (flags & flag::strict) != 0;
  return {.kind = is_strict ? Grain::Kind::strict_size : Grain::Kind::size, .amount = amount};
}

/// A taskloop's data starts with the task's bounds.
void write_bounds(std::byte* data, const Iterations& iterations, Span span) noexcept {
  const std::array bounds{iterations.at(span.begin), iterations.at(span.end)};
  std::memcpy(data, bounds.data(), sizeof bounds);
}

void spawn_chunks(const TaskSpec& spec, const Payload& payload, const Iterations& iterations,
                  const Cuts& cuts) {
  if (payload.copier == nullptr && cuts.are_worth_bundling()) {
    const auto* start = static_cast<const std::byte*>(payload.data);
    std::vector pattern(start, start + payload.layout.bytes);
    spawn_in_bundles(spec, reinterpret_cast<std::uintptr_t>(spec.body), payload.layout, cuts,
                     [pattern = std::move(pattern), iterations](std::byte* room, Span span) {
                       std::memcpy(room, pattern.data(), pattern.size());
                       write_bounds(room, iterations, span);
                       return room;
                     });
    return;
  }
  for (std::uint64_t task = 0; task < cuts.tasks(); ++task) {
    spawn(spec, payload.layout, [&](std::byte* room) {
      payload.copy_to(room);
      write_bounds(room, iterations, cuts.of(task));
    });
  }
}

/// The array of reductions, if there is one, comes after the bounds.
void run_taskloop(Body body, const Payload& payload, unsigned flags, unsigned long amount,
                  int priority, const Iterations& iterations) {
  const bool has_group = (flags & flag::nogroup) == 0;
  if (has_group) {
    begin_group();
  }
  if ((flags & flag::reduction) != 0) {
    ReductionArray array = static_cast<ReductionArray*>(payload.data)[2];
    iterations.count > 0 ? register_reductions(array) : skip_reductions(array);
  }
  const TaskSpec spec{.body = body,
                      .priority = priority,
                      .is_final = (flags & flag::is_final) != 0,
                      .is_undeferred = (flags & flag::if_clause) == 0,
                      .runs_if_cancelled = payload.copier != nullptr};
  spawn_chunks(spec, payload, iterations, Cuts(iterations.count, grain_of(flags, amount)));
  if (has_group) {
    end_group();
  }
}

}  // namespace

void read_depend_object(const void* object, Dependences& into) {
  const auto* fields = static_cast<void* const*>(object);
  using enum Dependence::Kind;
  constexpr std::array kinds{in, inout, inout, mutexinoutset, inoutset};
  const std::uintptr_t index = platform::address_of(fields[1]) - 1;
  if (index >= kinds.size()) {
    stop("a depend clause names a depobj that is not initialised");
  }
  into.push_back(dependence_on(fields[0], kinds[index]));
}

/// The array is [count, writers, items...], or [0, count, writers, mutexes, readers, items...]
/// where any further items point to depend objects.
void read_dependences(void* const* array, Dependences& into) {
  if (array == nullptr) {
    return;
  }
  const bool is_short = array[0] != nullptr;
  const std::size_t count = platform::address_of(array[is_short ? 0 : 1]);
  if (count == 0) {
    return;
  }
  const std::size_t writers = platform::address_of(array[is_short ? 1 : 2]);
  const std::size_t mutexes_end = writers + (is_short ? 0 : platform::address_of(array[3]));
  const std::size_t readers_end = is_short ? count : mutexes_end + platform::address_of(array[4]);
  void* const* items = array + (is_short ? 2 : 5);
  for (std::size_t index = 0; index < readers_end; ++index) {
    const Dependence::Kind later =
        index < mutexes_end ? Dependence::Kind::mutexinoutset : Dependence::Kind::in;
    into.push_back(dependence_on(items[index], index < writers ? Dependence::Kind::inout : later));
  }
  for (std::size_t index = readers_end; index < count; ++index) {
    read_depend_object(items[index], into);
  }
}

HEDDLE_ENTRY void GOMP_task(Body body, void* data, Copier copier, long bytes, long alignment,
                            bool if_clause, unsigned flags, void** depend, int priority,
                            void* detach) {
  if (copier == nullptr && alignment == 8 && if_clause && have_no_effect(flags)) [[likely]] {
    create_with_words(body, data, bytes);
  } else if (copier == nullptr && !if_clause && have_no_effect(flags)) {
    run_at_once(body, data);
  } else if (ompss::announced != nullptr) {
    create_ompss_task(body, {data, copier, bytes, alignment});
  } else {
    create_task(body, {data, copier, bytes, alignment},
                {if_clause, flags, depend, priority, detach});
  }
}

HEDDLE_ENTRY void GOMP_taskwait() { taskwait<PlainRecord>(); }

HEDDLE_ENTRY void GOMP_taskwait_depend(void** depend) {
  Dependences dependences;
  read_dependences(depend, dependences);
  Task::current().await(dependences);
}

HEDDLE_ENTRY void GOMP_taskwait_depend_nowait(void** depend) {
  Dependences dependences;
  read_dependences(depend, dependences);
  spawn_empty(dependences, false);
}

HEDDLE_ENTRY void GOMP_taskyield() { Task::current().yield(); }

HEDDLE_ENTRY void GOMP_taskgroup_start() { begin_group(); }
HEDDLE_ENTRY void GOMP_taskgroup_end() { end_group(); }

HEDDLE_ENTRY void GOMP_taskloop(Body body, void* data, Copier copier, long bytes, long alignment,
                                unsigned flags, unsigned long amount, int priority, long first,
                                long bound, long step) {
  run_taskloop(body, {data, copier, bytes, alignment}, flags, amount, priority,
               Iterations::until(first, bound, static_cast<std::uint64_t>(step), step > 0));
}

HEDDLE_ENTRY void GOMP_taskloop_ull(Body body, void* data, Copier copier, long bytes,
                                    long alignment, unsigned flags, unsigned long amount,
                                    int priority, Unsigned first, Unsigned bound, Unsigned step) {
  run_taskloop(body, {data, copier, bytes, alignment}, flags, amount, priority,
               Iterations::until(first, bound, step, (flags & flag::goes_up) != 0));
}

}  // namespace heddle::openmp::gcc
