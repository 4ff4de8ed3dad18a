// Scopes, and the tasks that stay on the CPUs.
#include <algorithm>
#include <bit>
#include <cstring>
#include <heddle/detail/log_writer.hpp>
#include <heddle/settings.hpp>
#include <vector>

#include "capi/data.hpp"
#include "capi/errors.hpp"
#include "capi/record.hpp"
#include "sched/frames.hpp"

namespace heddle::capi {
namespace {

// What <heddle/detail/spawn.h> assumes.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Winvalid-offsetof"
static_assert(offsetof(detail::task_log, flags) == offsetof(heddle_log, flags) &&
              offsetof(detail::task_log, head) == offsetof(heddle_log, head) &&
              offsetof(detail::task_log, tail) == offsetof(heddle_log, tail) &&
              offsetof(detail::task_log, limit) == offsetof(heddle_log, limit));
static_assert(offsetof(detail::task_log, buffer) == offsetof(heddle_log, buffer) &&
              sizeof(detail::task_log) == offsetof(heddle_log, outline) &&
              sizeof(heddle_log) <= sizeof(heddle_scope) &&
              detail::task_log::inline_bytes == HEDDLE_LOG_BUFFER_BYTES);
static_assert(offsetof(detail::thread_state, request) == offsetof(heddle_thread_start, request));
static_assert(sizeof(Record) == sizeof(heddle_plain_record) &&
              offsetof(Record, function) == offsetof(heddle_plain_record, function) &&
              offsetof(Record, data_offset) == offsetof(heddle_plain_record, data) &&
              std::endian::native == std::endian::little);
#pragma GCC diagnostic pop

[[gnu::noinline]] int spawn_slowly(heddle_scope* room, heddle_function function,
                                   const void* arguments, std::size_t argument_bytes,
                                   const heddle_data* data, std::size_t data_count) noexcept {
  return guarded([&] {
    const Call call = Call::checked(function, arguments, argument_bytes, data, data_count);
    if (std::ranges::any_of(call.data, [](auto& one) { return one.mode >= HEDDLE_REDUCE; })) {
      spawn_in_full(given(room, "the scope"), nullptr, call, {});
      return;
    }
    detail::log_writer log(scope_in(given(room, "the scope")));
    const std::size_t bytes = Record::plain_size(argument_bytes, data_count);
    std::byte* const start = log.reserve(bytes);
    Record::write_plain(start, call);
    log.publish(bytes, false, false);
  });
}

/// Most tasks have a few words of arguments, for which a call of memcpy would be slow.
constexpr std::size_t few_bytes = 32;

/// Two copies of one size, which may overlap, cover any length up to twice that.
template <std::size_t Size>
[[gnu::always_inline]] inline void copy_ends(std::byte* to, const std::byte* from,
                                             std::size_t bytes) noexcept {
  std::memcpy(to, from, Size);
  std::memcpy(to + bytes - Size, from + bytes - Size, Size);
}

[[gnu::always_inline]] inline void copy_few(std::byte* to, const std::byte* from,
                                            std::size_t bytes) noexcept {
  if (bytes >= 16) {
    copy_ends<16>(to, from, bytes);
  } else if (bytes >= 8) {
    copy_ends<8>(to, from, bytes);
  } else if (bytes >= 4) {
    copy_ends<4>(to, from, bytes);
  } else if (bytes > 0) {
    to[0] = from[0];
    to[bytes / 2] = from[bytes / 2];
    to[bytes - 1] = from[bytes - 1];
  }
}

/// False, with nothing added, unless the task is of the usual sort and there is room for it.
[[gnu::always_inline]] inline bool try_write(detail::log_writer log, heddle_function function,
                                             const void* arguments, std::size_t argument_bytes,
                                             std::span<const heddle_data> data) noexcept {
  if (!log.can_take(Record::plain_size(argument_bytes, data.size()))) {
    return false;
  }
  Record& task = Record::start_plain(log.get().tail.get(), function, argument_bytes, data.size());
  heddle_data* copy = task.data().data();
  for (const heddle_data& one : data) {
    if (!is_simple(one)) {
      return false;
    }
    ::new (copy++) heddle_data(one);
  }
  copy_few(task.arguments().data(), static_cast<const std::byte*>(arguments), argument_bytes);
  return true;
}

[[gnu::always_inline]] inline int spawn_plain(heddle_scope* room, heddle_function function,
                                              const void* arguments, std::size_t argument_bytes,
                                              const heddle_data* data,
                                              std::size_t data_count) noexcept {
  const detail::log_writer log(*reinterpret_cast<scope*>(room));
  const bool is_usual = function != nullptr && argument_bytes <= few_bytes &&
                        (arguments != nullptr || argument_bytes == 0);
  if (!is_usual || !try_write(log, function, arguments, argument_bytes, {data, data_count}))
      [[unlikely]] {
    return spawn_slowly(room, function, arguments, argument_bytes, data, data_count);
  }
  const std::size_t bytes = Record::plain_size(argument_bytes, data_count);
  log.get().tail.advance(bytes);
  return detail::is_set(detail::this_thread.request) ? heddle_announce(room, bytes) : HEDDLE_OK;
}

[[gnu::noinline]] int spawn_with_data(heddle_scope* room, heddle_function function,
                                      const void* arguments, std::size_t argument_bytes,
                                      const heddle_data* data, std::size_t data_count) noexcept {
  constexpr std::size_t few_entries = 64;
  if (data == nullptr || data_count > few_entries) {
    return spawn_slowly(room, function, arguments, argument_bytes, data, data_count);
  }
  return spawn_plain(room, function, arguments, argument_bytes, data, data_count);
}

/// From a handler. A scope that is not the caller's must be left alone.
[[gnu::noinline]] int end_after_failure(scope& tasks) noexcept {
  const int code = note_exception();
  if (sched::belongs_to_running_task(detail::log_writer(tasks).get())) {
    guarded([&] { tasks.~scope(); });
  }
  return code;
}

[[gnu::always_inline]] inline int end_after(scope& tasks, const auto& wait) noexcept {
  try {
    wait();
  } catch (...) {
    return end_after_failure(tasks);
  }
  return guarded([&] { tasks.~scope(); });
}

/// The caller takes no part in reductions or commutative groups: it either reads or writes.
std::vector<detail::access> awaited_accesses(std::span<const heddle_data> given_data) {
  std::vector<heddle_data> all(given_data.begin(), given_data.end());
  for (heddle_data& data : all) {
    data.mode = (direction_of(data) == HEDDLE_IN ? HEDDLE_IN : HEDDLE_INOUT) |
                (data.mode & HEDDLE_ORDERING_ONLY);
  }
  check(all);
  std::vector<detail::access> accesses;
  for (const heddle_data& data : all) {
    std::ranges::copy(accesses_of(data), std::back_inserter(accesses));
  }
  return accesses;
}

}  // namespace
}  // namespace heddle::capi

using heddle::capi::given;
using heddle::capi::guarded;
using heddle::capi::scope_in;

[[gnu::noinline]] int heddle_announce(heddle_scope* scope, size_t bytes) {
  return guarded(
      [&] { heddle::detail::announce(heddle::detail::log_writer(scope_in(scope)).get(), bytes); });
}

void heddle_begin(heddle_scope* scope) { ::new (scope) heddle::scope; }

int heddle_end(heddle_scope* scope) {
  heddle::scope& tasks = scope_in(scope);
  return heddle::capi::end_after(tasks, [&] { tasks.wait(); });
}

int heddle_resume_end(heddle_scope* scope) {
  heddle::scope& tasks = scope_in(scope);
  return heddle::capi::end_after(
      tasks, [&] { heddle::detail::resume_wait(heddle::detail::log_writer(tasks).get()); });
}

int heddle_spawn(heddle_scope* scope, heddle_function function, const void* arguments,
                 size_t argument_bytes, const heddle_data* data, size_t data_count) {
  if (data_count != 0) {
    return heddle::capi::spawn_with_data(scope, function, arguments, argument_bytes, data,
                                         data_count);
  }
  return heddle::capi::spawn_plain(scope, function, arguments, argument_bytes, nullptr, 0);
}

int heddle_spawn_with(heddle_scope* scope, const heddle_options* options, heddle_function function,
                      const void* arguments, size_t argument_bytes, const heddle_data* data,
                      size_t data_count) {
  using namespace heddle::capi;
  return guarded([&] {
    if (options != nullptr && (options->has_node != 0 || options->processors > HEDDLE_CPU)) {
      throw heddle::error("only a named task can be given a node or a device");
    }
    spawn_in_full(given(scope, "the scope"), options,
                  Call::checked(function, arguments, argument_bytes, data, data_count), {});
  });
}

int heddle_wait(heddle_scope* scope) {
  return guarded([&] { scope_in(scope).wait(); });
}

int heddle_wait_noflush(heddle_scope* scope) {
  return guarded([&] { scope_in(scope).wait(heddle::noflush); });
}

int heddle_wait_on(heddle_scope* scope, const heddle_data* data, size_t data_count) {
  return guarded([&] {
    if (data_count > 0) {
      given(data, "the list of data");
    }
    const auto accesses = heddle::capi::awaited_accesses({data, data_count});
    heddle::detail::wait_on(heddle::detail::log_writer(scope_in(scope)).get(), accesses.data(),
                            accesses.size());
  });
}

int heddle_configure(const char* name, const char* value) {
  return guarded([&] {
    heddle::configure(given(name, "a setting's name"), given(value, "a setting's value"));
  });
}

int heddle_worker_count() {
  int count = 0;
  const int code = guarded([&] { count = heddle::worker_count(); });
  return code != HEDDLE_OK ? code : count;
}
