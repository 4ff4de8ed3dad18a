// Tasks and their dependences. The compiler's code gets memory for a task, fills it, and submits
// it.
#include <limits>

#include "openmp/llvm/task_data.hpp"
#include "openmp/ompss/spawn.hpp"
#include "platform/address.hpp"

namespace heddle::openmp::llvm {
namespace {

using detail::round_up;

/// The dependences come after the allocation. Any more may have to go on the heap.
constexpr std::size_t likely_dependences = 8;

/// A task with no clause that matters. The record's `body` is unused, and so is what follows it.
struct PlainClangRecord : PlainRecord {
  TaskData* data;

  void call() const noexcept { data->routine(any_thread, data); }

  static const detail::record_kind plain_kind;
};

template <class Record>
std::uintptr_t routine_of(const detail::record& entry) noexcept {
  const auto* data = static_cast<const TaskData*>(static_cast<const Record&>(entry).data);
  return reinterpret_cast<std::uintptr_t>(data->routine);
}

const detail::record_kind PlainClangRecord::plain_kind{run_plain<PlainClangRecord>, never_discard,
                                                       describe_plain, routine_of<PlainClangRecord>,
                                                       nullptr};
constexpr detail::record_kind full_kind = FullRecord::kind_with(routine_of<FullRecord>);

/// The compiler does not pass it. But a type's size is a multiple of its alignment.
constexpr std::size_t alignment_for(std::size_t bytes) noexcept {
  constexpr std::size_t largest = 128;
  return std::clamp(bytes & -bytes, sizeof(Preamble), largest);
}

TaskData* set_up(std::byte* start, std::uint16_t flags, std::size_t bytes,
                 std::size_t alignment) noexcept {
  auto* data = reinterpret_cast<TaskData*>(start);
  data->preamble() = {.flags = flags,
                      .alignment = static_cast<std::uint16_t>(alignment),
                      .bytes = static_cast<std::uint32_t>(bytes),
                      .event = nullptr};
  return data;
}

void free_if_on_heap(TaskData& data) noexcept {
  if (data.preamble().is(Preamble::on_heap)) {
    std::free(reinterpret_cast<std::byte*>(&data) - data.preamble().alignment);
  }
}

/// An untied task submits itself again at each scheduling point, and returns. It goes on at once.
void run_remaining_parts(TaskData& data) {
  Preamble& preamble = data.preamble();
  while (preamble.is(Preamble::resubmitted)) {
    preamble.flags &= ~Preamble::resubmitted;
    data.routine(any_thread, &data);
  }
}

void destroy_privates(TaskData& data) {
  if (data.preamble().is(Preamble::has_destructors)) {
    data.destroy_privates(any_thread, &data);
  }
}

void run_task(void* given) {
  auto& data = *static_cast<TaskData*>(given);
  Preamble& preamble = data.preamble();
  if (!running_task->is_cancelled() || preamble.event != nullptr) {
    if (!preamble.is(Preamble::tied)) {
      preamble.flags |= Preamble::running;
    }
    data.routine(any_thread, &data);
    run_remaining_parts(data);
  }
  destroy_privates(data);
  free_if_on_heap(data);
}

TaskData* fill_in(TaskData* data, std::size_t own_bytes, Routine routine) noexcept {
  data->shareds = reinterpret_cast<std::byte*>(data) + own_bytes;
  data->routine = routine;
  data->part = 0;
  return data;
}

// These take the entry's own parameters, so that it can jump to them with no moves.

[[gnu::noinline, gnu::used]] TaskData* allocate_slowly(const Location* /*location*/,
                                                       ThreadId /*thread*/, int flags,
                                                       std::size_t own_bytes,
                                                       std::size_t shared_bytes,
                                                       Routine routine) noexcept {
  if (ompss::announced != nullptr) {
    return allocate_for_ompss(flags, own_bytes, shared_bytes, routine);
  }
  const auto known_flags = static_cast<std::uint16_t>(flags & Preamble::compiler_flags);
  const std::size_t offset = round_up(own_bytes, sizeof(void*));
  return fill_in(
      allocate_task(Task::current(), known_flags, offset + shared_bytes, alignment_for(own_bytes)),
      offset, routine);
}

/// The same as allocate_slowly(), when there is room in the log.
template <std::size_t Alignment>
[[gnu::always_inline]] inline TaskData* allocate(const Location* location, ThreadId thread,
                                                 int flags, std::size_t own_bytes,
                                                 std::size_t shared_bytes,
                                                 Routine routine) noexcept {
  constexpr std::size_t lead = sizeof(FullRecord) + sizeof(Preamble);
  static_assert(lead % detail::record_alignment == 0);
  constexpr std::size_t slack = lead + Alignment + ((likely_dependences + 2) * sizeof(Dependence));
  Task* parent = running_task;
  const std::size_t bytes = own_bytes + shared_bytes;
  if (parent == nullptr || (flags & Preamble::has_priority) != 0 ||
      !takes_plain(*parent, bytes + slack)) [[unlikely]] {
    return allocate_slowly(location, thread, flags, own_bytes, shared_bytes, routine);
  }
  std::byte* start = parent->tail.get() + lead;
  if constexpr (Alignment > detail::record_alignment) {
    start = platform::pointer_to<std::byte>(round_up(platform::address_of(start), Alignment));
  }
  parent->mode = Task::reserving;
  parent->reserved_end = start + round_up(bytes, detail::record_alignment);
  return fill_in(set_up(start, static_cast<std::uint8_t>(flags), bytes, Alignment), own_bytes,
                 routine);
}

[[gnu::noinline, gnu::used]] TaskData* allocate_aligned(const Location* location, ThreadId thread,
                                                        int flags, std::size_t own_bytes,
                                                        std::size_t shared_bytes,
                                                        Routine routine) noexcept {
  if (own_bytes % 128 == 0) {
    return allocate_slowly(location, thread, flags, own_bytes, shared_bytes, routine);
  }
  return allocate<64>(location, thread, flags, own_bytes, shared_bytes, routine);
}

[[gnu::noinline]] void submit_slowly(TaskData& data) noexcept {
  if (data.preamble().is(Preamble::for_ompss)) {
    submit_to_ompss(data);
  } else if (data.preamble().is(Preamble::running)) {
    data.preamble().flags |= Preamble::resubmitted;
  } else {
    submit(data, {}, false);
  }
}

/// An undeferred task with an event keeps its dependences after its body. The compiler passes them
/// in a call of their own, between those that allocate and begin the task.
struct Detaching {
  const TaskData* data;
  Dependences dependences;
  bool has_begun = false;
  Detaching* outer;
};
thread_local constinit Detaching* detaching = nullptr;

Dependences take_dependences(const TaskData& data) noexcept {
  if (detaching == nullptr || detaching->data != &data) {
    return {};
  }
  const std::unique_ptr<Detaching> ended(std::exchange(detaching, detaching->outer));
  return std::move(ended->dependences);
}

void read_both(int count, const DependInfo* items, int other_count, const DependInfo* others,
               Dependences& into) {
  read_dependences({items, static_cast<std::size_t>(count)}, into);
  read_dependences({others, static_cast<std::size_t>(other_count)}, into);
}

}  // namespace

void read_dependences(std::span<const DependInfo> items, Dependences& into) {
  using Kind = Dependence::Kind;
  for (const DependInfo& item : items) {
    Kind kind = Kind::inout;
    switch (item.kind) {
      case 1:
        kind = Kind::in;
        break;
      case 4:
        kind = Kind::mutexinoutset;
        break;
      case 8:
        kind = Kind::inoutset;
        break;
      case 0x80:
        kind = Kind::all_memory;
        break;
      default:
        break;
    }
    if (item.address != 0 || kind == Kind::all_memory) {
      const std::size_t bytes = std::min<std::size_t>(item.bytes, UINT32_MAX);
      into.push_back({item.address, kind, static_cast<std::uint32_t>(bytes)});
    }
  }
}

/// It points to its items, and the entry before them holds their count.
void read_depend_object(const void* object, Dependences& into) {
  const auto* items = *static_cast<const DependInfo* const*>(object);
  read_dependences({items, items[-1].address}, into);
}

TaskSpec spec_of(TaskData& data) noexcept {
  const Preamble& preamble = data.preamble();
  return {.body = run_task,
          .kind = &full_kind,
          .event = preamble.event,
          .priority = preamble.is(Preamble::has_priority) ? data.priority : 0,
          .is_final = preamble.is(Preamble::is_final),
          .runs_if_cancelled = true};
}

TaskData* allocate_task(Task& parent, std::uint16_t flags, std::size_t bytes,
                        std::size_t alignment) noexcept {
  if (bytes > std::numeric_limits<std::uint32_t>::max()) {
    stop("a task has more than 4 GB of private data");
  }
  const Layout layout{.bytes = alignment + bytes, .alignment = alignment};
  if (parent.is(Task::eager) || !may_reserve(parent)) {
    return set_up(Block(layout).release() + alignment, flags | Preamble::on_heap, bytes, alignment);
  }
  return set_up(reserve(parent, layout, likely_dependences) + alignment, flags, bytes, alignment);
}

void submit(TaskData& data, std::span<const Dependence> dependences, bool is_undeferred) noexcept {
  Task& parent = *running_task;
  TaskSpec spec = spec_of(data);
  spec.dependences = dependences;
  spec.is_undeferred = is_undeferred;
  if (spec.event != nullptr) [[unlikely]] {
    take_dependences(data);
  }
  if (data.preamble().is(Preamble::on_heap)) {
    if (may_defer(parent, spec)) {
      reserve(parent, {}, dependences.size());
      commit(parent, spec, &data);
    } else {
      run_undeferred(parent, spec, &data);
    }
  } else if (must_run_now(parent, spec)) {
    Task& task = begin_undeferred(parent, spec);
    run_task(&data);
    parent.set(Task::reserving, false);
    end_undeferred(task, spec);
  } else {
    commit(parent, spec, &data);
  }
}

void release(Task& parent, TaskData& data) noexcept {
  if (data.preamble().is(Preamble::on_heap)) {
    free_if_on_heap(data);
  } else {
    parent.set(Task::reserving, false);
  }
}

HEDDLE_ENTRY TaskData* __kmpc_omp_task_alloc(const Location* location, ThreadId thread, int flags,
                                             std::size_t own_bytes, std::size_t shared_bytes,
                                             Routine routine) {
  if (own_bytes % 32 != 0) [[likely]] {
    return allocate<16>(location, thread, flags, own_bytes, shared_bytes, routine);
  }
  return allocate_aligned(location, thread, flags, own_bytes, shared_bytes, routine);
}

HEDDLE_ENTRY TaskData* __kmpc_omp_target_task_alloc(const Location* location, ThreadId thread,
                                                    int flags, std::size_t own_bytes,
                                                    std::size_t shared_bytes, Routine routine) {
  return allocate_slowly(location, thread, flags, own_bytes, shared_bytes, routine);
}

HEDDLE_ENTRY int __kmpc_omp_task(const Location*, ThreadId, TaskData* data) {
  if (data->preamble().flags != Preamble::tied || running_task->mode != Task::reserving)
      [[unlikely]] {
    submit_slowly(*data);
    return 0;
  }
  Task& parent = *running_task;
  auto* record = ::new (parent.tail.get()) PlainClangRecord;
  record->kind = &PlainClangRecord::plain_kind;
  record->end_at(parent.reserved_end);
  record->environment = parent.environment;
  record->data = data;
  parent.mode = 0;
  publish(parent, *record);
  return 0;
}

HEDDLE_ENTRY int __kmpc_omp_task_parts(const Location*, ThreadId, TaskData* data) {
  submit_slowly(*data);
  return 0;
}

HEDDLE_ENTRY int __kmpc_omp_task_with_deps(const Location*, ThreadId, TaskData* data, int count,
                                           const DependInfo* items, int other_count,
                                           const DependInfo* others) {
  Dependences dependences;
  read_both(count, items, other_count, others, dependences);
  submit(*data, dependences, false);
  return 0;
}

HEDDLE_ENTRY void __kmpc_omp_taskwait_deps_51(const Location*, ThreadId, int count,
                                              const DependInfo* items, int other_count,
                                              const DependInfo* others, int nowait) {
  Dependences dependences;
  read_both(count, items, other_count, others, dependences);
  Task& parent = Task::current();
  if (nowait != 0) {
    spawn_empty(dependences, false);
    return;
  }
  parent.await(dependences);
  if (detaching != nullptr && !detaching->has_begun) {
    detaching->dependences = std::move(dependences);
  }
}

HEDDLE_ENTRY void __kmpc_omp_wait_deps(const Location* location, ThreadId thread, int count,
                                       const DependInfo* items, int other_count,
                                       const DependInfo* others) {
  __kmpc_omp_taskwait_deps_51(location, thread, count, items, other_count, others, 0);
}

/// The compiler's code runs the task between this call and the next.
HEDDLE_ENTRY void __kmpc_omp_task_begin_if0(const Location*, ThreadId, TaskData* data) {
  data->preamble().flags |= Preamble::running;
  if (data->preamble().event != nullptr) {
    detaching->has_begun = true;
  }
  begin_undeferred(*running_task, spec_of(*data));
}

HEDDLE_ENTRY void __kmpc_omp_task_complete_if0(const Location*, ThreadId, TaskData* data) {
  run_remaining_parts(*data);
  destroy_privates(*data);
  Task& task = *running_task;
  TaskSpec spec = spec_of(*data);
  const Dependences dependences = spec.event != nullptr ? take_dependences(*data) : Dependences();
  spec.dependences = dependences;
  release(*task.outer, *data);
  end_undeferred(task, spec);
}

HEDDLE_ENTRY deps::Event* __kmpc_task_allow_completion_event(const Location*, ThreadId,
                                                             TaskData* data) {
  data->preamble().event = &deps::Event::create();
  detaching = new Detaching{.data = data, .dependences = {}, .outer = detaching};
  return data->preamble().event;
}

HEDDLE_ENTRY int __kmpc_omp_taskwait() {
  taskwait<PlainClangRecord>();
  return 0;
}

HEDDLE_ENTRY int __kmpc_omp_taskyield() {
  Task::current().yield();
  return 0;
}

/// `affinity` is a hint, and tasks already follow their dependences' data.
HEDDLE_ENTRY int __kmpc_omp_reg_task_with_affinity() { return 0; }

HEDDLE_ENTRY void __kmpc_taskgroup() { begin_group(); }
HEDDLE_ENTRY void __kmpc_end_taskgroup() { end_group_and_reduce(); }

}  // namespace heddle::openmp::llvm
