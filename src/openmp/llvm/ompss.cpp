// How Clang's code hands over an OmpSs task:  [Announcement][Preamble][TaskData, privates][shareds]
#include <cstdlib>

#include "openmp/llvm/task_data.hpp"
#include "openmp/ompss/spawn.hpp"

namespace heddle::openmp {
namespace llvm {
namespace {

struct Announcement {
  heddle_ompss_task* task;
  void* memory;  // Null if it is the task's own room.
};

constexpr std::size_t ompss_lead = sizeof(Announcement) + sizeof(Preamble);
constexpr std::size_t largest_alignment = 128;

Announcement& announcement_of(TaskData& data) noexcept {
  return *reinterpret_cast<Announcement*>(reinterpret_cast<std::byte*>(&data) - ompss_lead);
}

bool has_plain_data(const heddle_ompss_task& task) noexcept {
  return (task.site->flags & HEDDLE_OMPSS_PLAIN_DATA) != 0;
}

}  // namespace

TaskData* allocate_for_ompss(int flags, std::size_t own_bytes, std::size_t shared_bytes,
                             Routine routine) noexcept {
  heddle_ompss_task& task = ompss::take_announced();
  const std::size_t offset = detail::round_up(own_bytes, sizeof(void*));
  const std::size_t bytes = offset + shared_bytes;
  if (bytes > INT32_MAX) {
    stop("a task has more than 2 GB of private data");
  }
  std::byte* memory = nullptr;
  std::byte* start = reinterpret_cast<std::byte*>(task.room) + ompss_lead;
  if (!has_plain_data(task) || ompss_lead + bytes > sizeof task.room) {
    memory = Block({largest_alignment + bytes, largest_alignment}).release();
    start = memory + largest_alignment;
  }
  auto* const data = reinterpret_cast<TaskData*>(start);
  announcement_of(*data) = {&task, memory};
  data->preamble() = {
      .flags = static_cast<std::uint16_t>((flags & Preamble::compiler_flags) | Preamble::for_ompss),
      .alignment = 0,
      .bytes = static_cast<std::uint32_t>(bytes),
      .event = nullptr};
  data->shareds = start + offset;
  data->routine = routine;
  data->part = 0;
  return data;
}

void submit_to_ompss(TaskData& data) noexcept {
  const auto [task, memory] = announcement_of(data);
  const auto body = reinterpret_cast<void (*)()>(data.routine);
  auto* const start = reinterpret_cast<std::byte*>(&data);
  if (!has_plain_data(*task)) {
    ompss::spawn(*task,
                 {ompss::Convention::clang_on_heap, body, std::as_bytes(std::span(&start, 1))});
    return;
  }
  // The copy will be elsewhere, and this field is free to say where its shareds are.
  data.priority = static_cast<std::int32_t>(static_cast<std::byte*>(data.shareds) - start);
  ompss::spawn(*task, {ompss::Convention::clang, body, {start, data.preamble().bytes}});
  std::free(memory);
}

}  // namespace llvm

void ompss::call_clang_body(void (*body)(), void* captures, bool is_on_heap) noexcept {
  using namespace llvm;
  auto* const data =
      is_on_heap ? *static_cast<TaskData**>(captures) : static_cast<TaskData*>(captures);
  if (!is_on_heap) {
    data->shareds = static_cast<std::byte*>(captures) + data->priority;
  }
  reinterpret_cast<Routine>(body)(any_thread, data);
  if (is_on_heap) {
    if (data->preamble().is(Preamble::has_destructors)) {
      data->destroy_privates(any_thread, data);
    }
    std::free(announcement_of(*data).memory);
  }
}

}  // namespace heddle::openmp
