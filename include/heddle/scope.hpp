#pragma once

#include <cstddef>
#include <heddle/access.hpp>
#include <heddle/detail/awaited.hpp>
#include <heddle/detail/named_record.hpp>
#include <heddle/detail/task_log.hpp>
#include <heddle/detail/task_record.hpp>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

namespace heddle {

namespace detail {
class log_writer;
}

struct options {
  /// Names the task in messages.
  std::string_view label{};
  /// Among ready siblings, higher goes first. It may be negative.
  int priority = 0;
  /// On a cluster, a named task runs on this node, modulo node_count(). If it is negative, the task
  /// follows its data.
  int node = -1;
};

/// For `scope::wait`.
inline constexpr struct noflush_t {
} noflush;

/// A group of sibling tasks. Their result is that of running them in creation order.
///
/// Only the task or thread that created a scope may use it. Declare data before its scope, since
/// the destructor is what joins the tasks.
class scope {
 public:
  [[gnu::always_inline]] scope() noexcept { detail::this_thread.top.publish(&log_); }

  /// Like wait(). While another exception unwinds, a failure goes to standard error instead.
  [[gnu::always_inline]] ~scope() noexcept(false) {
    if (!is_newest() || log_.head.get() != log_.tail.get()) [[unlikely]] {
      detail::close(log_);
      return;
    }
    detail::this_thread.top.publish(log_.below);
    if (detail::pending_request() != 0) [[unlikely]] {
      detail::answer_request();
    }
  }

  scope(const scope&) = delete;
  scope& operator=(const scope&) = delete;

  /// Creates the task `body(arguments...)`. It starts once every earlier sibling that conflicts
  /// with its modes has finished. Arguments without a mode are copied, as for `std::thread`.
  /// `body` is a callable, which runs on the CPUs, or a `heddle::task`, which may run on a device.
  template <class Body, class... Arguments>
    requires(!std::is_same_v<std::remove_cvref_t<Body>, options>)
  [[gnu::always_inline]] void spawn(Body&& body, Arguments&&... arguments) {
    append(detail::no_options{}, std::forward<Body>(body),
           detail::as_argument(std::forward<Arguments>(arguments))...);
  }

  template <class Body, class... Arguments>
  [[gnu::always_inline]] void spawn(const options& given, Body&& body, Arguments&&... arguments) {
    append(
        detail::given_options{.label = given.label, .priority = given.priority, .node = given.node},
        std::forward<Body>(body), detail::as_argument(std::forward<Arguments>(arguments))...);
  }

  /// Returns when every task has finished and its data is back from the devices. Rethrows the
  /// exception of the earliest-created one that failed. The scope can then be used again.
  [[gnu::always_inline]] void wait() {
    if (!detail::optimised || !is_newest() || log_.limit.get() == nullptr) [[unlikely]] {
      detail::wait(log_);
      return;
    }
    log_.limit.publish(nullptr);
    for (std::byte* next = log_.head.get(); next != log_.tail.get();) {
      if (log_.disturbed()) [[unlikely]] {
        detail::resume_wait(log_);
        return;
      }
      detail::record& task = detail::record_at(next);
      task.kind->run(task);
      next = detail::record_at(log_.head.get()).next;  // Cheaper than keeping `task` in a register.
      log_.head.publish(next);
    }
    log_.limit.publish(log_.buffer + detail::task_log::inline_bytes);
  }

  /// The same, but data stays on the devices, where only tasks can reach it. After a failure it
  /// acts as wait().
  void wait(noflush_t /*tag*/) { detail::wait_without_flush(log_); }

  /// Waits only for the tasks that `data` needs. Bare data counts as `inout`, so the caller may
  /// then write it; `in(data)` waits for writers only. If one of those tasks failed, acts as
  /// wait().
  template <class... Data>
  void wait_on(Data&&... data) {
    std::vector<detail::access> accesses;
    (detail::add_awaited(accesses, std::forward<Data>(data)), ...);
    detail::wait_on(log_, accesses.data(), accesses.size());
  }

 private:
  friend class detail::log_writer;

  /// False on another thread, and in most other tasks; a null `limit` tells the rest.
  [[nodiscard]] bool is_newest() const noexcept { return detail::this_thread.top.get() == &log_; }

  [[nodiscard]] bool has_room(std::size_t bytes) const noexcept {
    const auto tail = reinterpret_cast<std::uintptr_t>(log_.tail.get());
    return tail + bytes <= reinterpret_cast<std::uintptr_t>(log_.limit.get());
  }

  [[gnu::always_inline]] std::byte* reserve(std::size_t bytes) {
    if (!is_newest() || !has_room(bytes)) [[unlikely]] {
      detail::make_room(log_, bytes);
    }
    return log_.tail.get();
  }

  [[gnu::always_inline]] void publish(std::byte* record, std::size_t bytes, bool is_dispatched,
                                      bool has_priority) {
    if (is_dispatched) {
      detail::publish_for_dispatch(log_);
      detail::keep_return_address();
      return;
    }
    log_.tail.publish(record + bytes);
    if (has_priority) {
      detail::announce_priority(log_, record);
      detail::keep_return_address();
    } else if (detail::pending_request() != 0) [[unlikely]] {
      detail::announce(log_, record);
      detail::keep_return_address();
    }
  }

  template <class Options, class Body, class... Arguments>
  [[gnu::always_inline]] void append(const Options& given, Body&& body, Arguments... arguments) {
    using body_type = std::decay_t<Body>;
    constexpr bool callable = std::is_invocable_v<body_type, detail::parameter_of<Arguments>...>;
    static_assert(callable,
                  "heddle: the task cannot be called with these arguments. Under heddle::in it "
                  "gets const data, and a non-const reference needs a mode such as heddle::inout.");
    if constexpr (callable) {
      using record_type = detail::task_record<Options, body_type, Arguments...>;
      const bool is_dispatched = detail::needs_dispatch<Arguments...>(given);
      const std::size_t bytes = record_type::size(given, arguments...);
      std::byte* const record = reserve(bytes);
      record_type::write(record, bytes, given, std::forward<Body>(body), arguments...);
      publish(record, bytes, is_dispatched, given.has_priority());
    }
  }

  template <class Options, detail::named Task, class... Arguments>
  [[gnu::always_inline]] void append(const Options& given, Task&& task, Arguments... arguments) {
    using record = detail::named_record<Options, decltype(detail::body_for(task)), Arguments...>;
    const auto body = detail::body_for(task);
    append(record::route(given, body), body, std::move(arguments)...);
  }

  detail::task_log log_;
};

/// For Heddle's front ends, which write records of their own.
class detail::log_writer {
 public:
  explicit log_writer(scope& tasks) noexcept : tasks_(tasks) {}

  [[nodiscard]] task_log& get() const noexcept { return tasks_.log_; }
  /// Whether reserve() has nothing to do.
  [[nodiscard]] bool can_take(std::size_t bytes) const noexcept {
    return tasks_.is_newest() && tasks_.has_room(bytes);
  }
  [[nodiscard, gnu::always_inline]] std::byte* reserve(std::size_t bytes) const {
    return tasks_.reserve(bytes);
  }
  [[gnu::always_inline]] void publish(std::byte* record, std::size_t bytes, bool is_dispatched,
                                      bool has_priority) const {
    tasks_.publish(record, bytes, is_dispatched, has_priority);
  }

 private:
  scope& tasks_;
};

}  // namespace heddle
