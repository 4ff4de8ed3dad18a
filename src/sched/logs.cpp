#include "sched/logs.hpp"

#include <atomic>
#include <memory>
#include <mutex>
#include <new>
#include <span>

#include "sched/chunks.hpp"
#include "sched/observation.hpp"
#include "sched/team_log.hpp"
#include "sched/worker.hpp"

namespace heddle::sched {
namespace {

/// The owner adds chunks while a graph's builder frees them. It only paces `spawn`, so relaxed.
std::atomic_ref<std::uint32_t> chunk_count(const task_log& log) noexcept {
  return std::atomic_ref(const_cast<std::uint32_t&>(log.extension.chunk_count));
}

/// Where a log keeps its first records.
std::span<std::byte> own_room(task_log& log) noexcept {
  if (has_flag(log, frame::team)) {
    return {static_cast<TeamLog&>(log).room, TeamLog::room_bytes};
  }
  return {log.buffer, task_log::inline_bytes};
}

/// Under the owner's lock.
void set_up_extension(task_log& log) noexcept {
  if (!has_flag(log, frame::extended)) {
    log.extension = {.graph = nullptr, .head_chunk = nullptr, .chunk_count = 0};
    log.flags.fetch_or(frame::extended, std::memory_order_release);
  }
}

/// Moves `head` over a link, unless a thief has shared the log meanwhile.
void follow_link(task_log& log, Worker& owner, Chunk* next) noexcept {
  const std::lock_guard guard(owner.lock());
  if (!has_flag(log, frame::shared)) {
    stop_reading(log, owner, log.extension.head_chunk);
    log.extension.head_chunk = next;
    log.head.publish(next->records());
  }
}

[[gnu::always_inline]] inline bool run_each(task_log& log, Worker& owner, auto run_task) noexcept {
  while (true) {
    if (request_is_raised()) {
      owner.answer();
    }
    if (has_flag(log, frame::shared | frame::forked)) {
      return false;
    }
    if (log.is_empty()) {
      return true;
    }
    detail::record& record = detail::record_at(log.head.get());
    if (Chunk* next = linked_chunk(record)) {
      follow_link(log, owner, next);
    } else {
      run_task(record);
      log.head.publish(record.next());
    }
  }
}

}  // namespace

void extend(task_log& log, Worker& owner, std::size_t bytes) {
  Chunk* chunk = owner.chunks().take(bytes);
  const std::lock_guard guard(owner.lock());
  set_up_extension(log);
  chunk_count(log).fetch_add(1, std::memory_order_relaxed);
  auto* const link = ::new (log.tail.get()) detail::record{.kind = nullptr, .size = 0};
  link->end_at(chunk->records());
  if (has_flag(log, frame::shared)) {
    log.head.publish(nullptr);  // Its chunk may be reused, and `tail` must not come to equal it.
  }
  log.set_limit(chunk->records() + chunk->capacity);
  log.tail.publish(chunk->records());
}

void begin_wait(task_log& log, Worker& owner) noexcept {
  if (detail::this_thread.top.get() != &log) {
    const std::lock_guard guard(owner.lock());
    move_to_top(log);
  }
  if (!log.is_waiting()) {
    log.limit.invert();
  }
}

void end_wait(task_log& log) noexcept {
  if (log.is_waiting()) {
    log.limit.invert();
  }
}

void rewind(task_log& log, Worker& owner) noexcept {
  const std::lock_guard guard(owner.lock());
  if (has_flag(log, frame::extended)) {
    stop_reading(log, owner, log.extension.head_chunk);
  }
  log.flags.store(has_flag(log, frame::team) ? frame::team : 0, std::memory_order_relaxed);
  log.head.publish(own_room(log).data());
  log.tail.publish(own_room(log).data());
  log.set_limit(std::to_address(own_room(log).end()));
}

bool run_in_order(task_log& log, Worker& owner) noexcept {
  if (is_observed()) [[unlikely]] {
    return run_each(log, owner, run_observed);
  }
  return run_each(log, owner, [](detail::record& task) { task.kind->run(task); });
}

bool is_full(const task_log& log) noexcept {
  return has_flag(log, frame::extended) &&
         chunk_count(log).load(std::memory_order_relaxed) >= most_chunks;
}

void stop_reading(task_log& log, Worker& owner, Chunk* chunk) noexcept {
  if (chunk != nullptr && --chunk->readers == 0) {
    owner.chunks().give_back(chunk);
    chunk_count(log).fetch_sub(1, std::memory_order_relaxed);
  }
}

bool has_unclaimed_tasks(const task_log& log) noexcept {
  // The owner may be one step ahead. In this order, a new tail is never paired with an old wait.
  const std::byte* tail = log.tail.observe();
  const bool waiting = log.limit.observe() < 0;
  std::byte* head = log.head.observe();
  if (head == tail) {
    return false;
  }
  return !waiting || detail::record_at(head).next() != tail;
}

LogStart mark_shared(task_log& log, Source& graph) noexcept {
  set_up_extension(log);
  log.extension.graph = &graph;
  log.flags.fetch_or(frame::shared, std::memory_order_relaxed);
  const bool waiting = log.limit.observe() < 0;
  std::byte* head = log.head.observe();
  const bool is_task = head != log.tail.observe() && detail::record_at(head).kind != nullptr;
  return {.record = head, .chunk = log.extension.head_chunk, .claimed = waiting && is_task};
}

void mark_private(task_log& log, std::byte* record, Chunk* chunk) noexcept {
  log.extension.graph = nullptr;
  log.extension.head_chunk = chunk;
  log.head.publish(record);
  log.flags.fetch_and(~frame::shared, std::memory_order_relaxed);
}

}  // namespace heddle::sched
