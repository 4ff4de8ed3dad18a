#include "openmp/spawn.hpp"

#include <algorithm>
#include <atomic>
#include <cstdlib>

#include "openmp/entry.hpp"
#include "openmp/region.hpp"
#include "openmp/settings.hpp"
#include "sched/logs.hpp"
#include "sched/observation.hpp"

namespace heddle::openmp {
namespace {

using detail::record;
using detail::round_up;

void do_nothing(void* /*data*/) {}

Task::Mode mode_within(const Task& outer, bool is_final) noexcept {
  return (outer.mode & (Task::eager | Task::cancellable)) | (is_final ? Task::is_final : 0);
}

/// A thief may still describe a record that has just run.
void free_dependences(FullRecord& full) noexcept {
  const Dependence* list = full.dependences;
  std::atomic_ref(full.dependences).store(nullptr, std::memory_order_relaxed);
  deps::await_thieves();
  delete[] list;
}

std::uintptr_t body_of(const record& entry) noexcept {
  return reinterpret_cast<std::uintptr_t>(static_cast<const PlainRecord&>(entry).body);
}

std::byte* align_up(std::byte* address, std::size_t alignment) noexcept {
  const auto bits = reinterpret_cast<std::uintptr_t>(address);
  return address + (-bits & (alignment - 1));
}

/// Stands in for an undeferred task whose body has run, until its event is fulfilled.
void add_stand_in(Task& parent, const TaskSpec& spec) noexcept {
  const bool can_leave_it = may_reserve(parent);
  Task& owner = can_leave_it ? parent : parent.begin_inner(parent.environment, 0);
  reserve(owner, {}, spec.dependences.size());
  commit(owner, {.body = do_nothing, .dependences = spec.dependences, .event = spec.event},
         nullptr);
  if (!can_leave_it) {
    owner.await_children();
    owner.end();
  }
}

}  // namespace

void never_discard(record& /*task*/) noexcept {}

void describe_plain(const record& /*task*/, detail::description& out) noexcept {
  out.priority = 0;
  out.commutative = false;
}

void FullRecord::run(record& entry) noexcept {
  auto& full = static_cast<FullRecord&>(entry);
  Task& outer = *running_task;
  Task& task = outer.begin_inner(full.environment, mode_within(outer, full.is_final != 0));
  if (!task.is_cancelled() || full.runs_if_cancelled != 0) {
    full.body(full.data);
  }
  if (full.owns_dependences != 0) [[unlikely]] {
    free_dependences(full);
  }
  if (full.event != nullptr) [[unlikely]] {
    task.end(Task::Awaited::by_event);
    full.event->finish_running_task();
  } else {
    task.end(full.dependence_count > 0 ? Task::Awaited::by_successors
                                       : Task::Awaited::by_parent_alone);
  }
}

void FullRecord::describe(const record& entry, detail::description& out) noexcept {
  auto& full = const_cast<FullRecord&>(static_cast<const FullRecord&>(entry));
  const Dependence* list = std::atomic_ref(full.dependences).load(std::memory_order_relaxed);
  const std::size_t count = list != nullptr ? full.dependence_count : 0;
  const std::size_t before = std::exchange(out.count, out.count + count);
  bool commutative = false;
  for (std::size_t index = 0; index < count && out.count <= out.capacity; ++index) {
    out.accesses[before + index] = list[index].access();
    commutative |= list[index].kind == Dependence::Kind::mutexinoutset;
  }
  out.priority = full.priority;
  out.commutative = commutative;
}

/// With no length, all that is known of an item is its first byte.
void FullRecord::inspect(const record& entry, detail::inspector& out) {
  const auto& full = static_cast<const FullRecord&>(entry);
  out.is_detached = full.event != nullptr;
  for (const Dependence& item : std::span(full.dependences, full.dependence_count)) {
    detail::access use = item.access();
    use.bytes.width = std::max<std::size_t>(use.bytes.width, item.known_bytes);
    use.moves = item.kind == Dependence::Kind::in ? detail::motion::in : detail::motion::inout;
    out.next_argument();
    if (item.address < Dependence::end_of_memory) {
      out.add({.use = use});
    }
  }
}

const detail::record_kind PlainRecord::plain_kind{run_plain<PlainRecord>, never_discard,
                                                  describe_plain, body_of, nullptr};
const detail::record_kind FullRecord::full_kind = kind_with(body_of);

bool may_reserve(const Task& parent) noexcept {
  return !parent.is(Task::reserving) && (parent.owns_log() || parent.is(Task::unlinked));
}

bool must_run_now(const Task& parent, const TaskSpec& spec) noexcept {
  // The log outgrows its bound while its tasks wait for events. Tasks that far back cannot start
  // until others finish, and this may be the one to fulfil those events.
  const bool must_overtake =
      parent.is(Task::has_detached) && spec.dependences.empty() && sched::is_full(parent);
  return spec.is_undeferred || parent.is(Task::is_final) || must_overtake;
}

bool may_defer(const Task& parent, const TaskSpec& spec) noexcept {
  // Even an eager task must not block on an event that it may be the one to fulfil.
  const bool runs_now =
      parent.is(Task::eager) && (spec.dependences.empty() || !parent.is(Task::has_detached));
  return !must_run_now(parent, spec) && !runs_now && may_reserve(parent);
}

std::byte* reserve(Task& parent, Layout layout, std::size_t dependences) noexcept {
  if (parent.is(Task::eager)) [[unlikely]] {
    join_pool();
    if (parent.is(Task::unlinked)) {
      parent.link();
    }
  }
  const std::size_t padding = layout.alignment > detail::record_alignment ? layout.alignment : 0;
  const std::size_t data_bytes = round_up(layout.bytes, detail::record_alignment);
  const std::size_t bytes =
      sizeof(FullRecord) + padding + data_bytes + ((dependences + 1) * sizeof(Dependence));
  if (!parent.has_room(bytes)) [[unlikely]] {
    try {
      detail::make_room(parent, bytes);
    } catch (const std::exception& fault) {
      stop(fault);
    }
  }
  parent.mode |= Task::reserving;
  std::byte* data = align_up(parent.tail.get() + sizeof(FullRecord), layout.alignment);
  parent.reserved_end = data + data_bytes;
  return data;
}

void commit(Task& parent, const TaskSpec& spec, void* data) noexcept {
  const std::size_t count = spec.dependences.size() + (parent.is(Task::marking) ? 1 : 0);
  std::byte* const start = parent.tail.get();
  std::byte* const end = parent.reserved_end + (count * sizeof(Dependence));
  const bool fits = parent.has_room(static_cast<std::size_t>(end - start));
  auto* list = fits ? reinterpret_cast<Dependence*>(parent.reserved_end) : new Dependence[count];
  Dependence* last = list;
  for (const Dependence& dependence : spec.dependences) {
    *last++ = dependence;
  }
  if (parent.is(Task::marking)) {
    *last = Dependence::on_group(parent.group(), Dependence::Kind::inoutset);
  }

  auto* full = ::new (start) FullRecord;
  full->kind = spec.kind;
  full->end_at(fits ? end : parent.reserved_end);
  full->environment = parent.environment;
  full->body = spec.body;
  full->data = data;
  full->event = spec.event;
  full->dependences = list;
  full->priority = spec.priority > 0 ? std::min(spec.priority, settings().highest_priority) : 0;
  full->dependence_count = count & ((1U << 29U) - 1);
  full->is_final = spec.is_final;
  full->runs_if_cancelled = spec.runs_if_cancelled || spec.event != nullptr;
  full->owns_dependences = !fits;

  parent.set(Task::reserving, false);
  const deps::Announcement news{.has_priority = full->priority != 0,
                                .has_event = spec.event != nullptr};
  if (sched::is_observed()) [[unlikely]] {
    sched::observe_spawn(parent, *full, nullptr);  // Once it has run, its data may be gone.
  } else if (!news.has_priority && !news.has_event) [[likely]] {
    publish(parent, *full);
    return;
  }
  parent.mode |= news.has_event ? Task::has_detached : 0;
  parent.tail.advance(full->size);
  deps::announce(parent, news);
}

Task& begin_undeferred(Task& parent, const TaskSpec& spec) noexcept {
  if (!spec.dependences.empty()) {
    parent.await(spec.dependences);
  }
  const Task::Mode own = spec.is_final ? Task::is_final : 0;
  return parent.begin_inner(parent.environment, own | (parent.mode & Task::inherited_at_once));
}

void end_undeferred(Task& task, const TaskSpec& spec) noexcept {
  if (spec.event == nullptr) [[likely]] {
    task.end();
    return;
  }
  Task& parent = *task.outer;
  task.end(Task::Awaited::by_event);
  add_stand_in(parent, spec);
}

void run_undeferred(Task& parent, const TaskSpec& spec, void* data) noexcept {
  Task& task = begin_undeferred(parent, spec);
  spec.body(data);
  end_undeferred(task, spec);
}

Block::Block(Layout layout) {
  const std::size_t alignment = std::max(layout.alignment, alignof(std::max_align_t));
  const std::size_t bytes = round_up(std::max<std::size_t>(layout.bytes, 1), alignment);
  memory_.reset(static_cast<std::byte*>(std::aligned_alloc(alignment, bytes)));
  if (memory_ == nullptr) {
    stop("out of memory for " + std::to_string(layout.bytes) + " bytes of OpenMP data");
  }
}

void spawn_empty(std::span<const Dependence> dependences, bool is_undeferred) noexcept {
  spawn({.body = do_nothing, .dependences = dependences, .is_undeferred = is_undeferred}, {},
        [](std::byte* /*data*/) {});
}

}  // namespace heddle::openmp
