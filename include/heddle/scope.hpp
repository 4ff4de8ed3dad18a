#pragma once

#include <cstddef>
#include <heddle/access.hpp>
#include <heddle/detail/awaited.hpp>
#include <heddle/detail/named_record.hpp>
#include <heddle/detail/outline.hpp>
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
  [[gnu::always_inline]] scope() noexcept {
    detail::this_thread.top.publish(&log_);
    outline_.start();
  }

  /// Like wait(). While another exception unwinds, a failure goes to standard error instead.
  [[gnu::always_inline]] ~scope() noexcept(false) {
    detail::outline known(&outline_);
    if (!known.is_finished() && !(detail::found_again(log_).is_newest() && log_.is_empty()))
        [[unlikely]] {
      detail::close(detail::found_again(log_));
      return;
    }
    detail::this_thread_again.top.publish(log_.below);
    if (detail::is_set(detail::this_thread_again.request)) [[unlikely]] {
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
    detail::outline known(&outline_);
    if (known.lists_the_tasks()) {
      log_.limit.invert();
      end_wait(known.try_run(log_));
      outline_.finish();
    } else if (detail::optimised && log_.is_newest() && !log_.is_waiting()) [[likely]] {
      log_.limit.invert();
      end_wait(log_.try_run_inline());
    } else {
      detail::wait(detail::found_again(log_));
    }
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

  [[gnu::always_inline]] void end_wait(bool all_have_run) {
    if (all_have_run) [[likely]] {
      log_.limit.invert();
    } else {
      detail::resume_wait(detail::found_again(log_));
    }
  }

  [[nodiscard]] bool can_take(std::size_t bytes) const noexcept {
    return log_.is_newest() && log_.has_room(bytes);
  }

  [[gnu::always_inline]] std::byte* reserve(std::size_t bytes) {
    if (!can_take(bytes)) [[unlikely]] {
      detail::make_room(detail::found_again(log_), bytes);
    }
    return log_.tail.get();
  }

  [[gnu::always_inline]] void publish(std::size_t bytes, bool is_dispatched, bool has_priority) {
    if (is_dispatched) {
      detail::publish_for_dispatch(log_);
      detail::keep_return_address();
      return;
    }
    log_.tail.advance(bytes);
    if (has_priority) {
      detail::announce_priority(log_, bytes);
      detail::keep_return_address();
    } else if (detail::is_set(detail::this_thread.request)) [[unlikely]] {
      detail::announce(detail::found_again(log_), bytes);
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
      detail::outline known(&outline_);
      std::byte* const record =
          known.has_room(bytes) ? log_.buffer + known.bytes() : reserve(bytes);
      record_type::write(record, bytes, given, std::forward<Body>(body), arguments...);
      publish(bytes, is_dispatched, given.has_priority());
      // A user's constructor might have opened a newer scope, and left it open.
      constexpr bool is_plain_copy =
          std::is_trivially_constructible_v<body_type, Body> &&
          (std::is_trivially_copyable_v<typename Arguments::value> && ...);
      if (is_plain_copy && known.has_room(bytes)) {
        outline_.follow(known, record_type::run_or_throw, bytes);
      }
    }
  }

  template <class Options, detail::named Task, class... Arguments>
  [[gnu::always_inline]] void append(const Options& given, Task&& task, Arguments... arguments) {
    using record = detail::named_record<Options, decltype(detail::body_for(task)), Arguments...>;
    const auto body = detail::body_for(task);
    append(record::route(given, body), body, std::move(arguments)...);
  }

  detail::task_log log_;
  detail::outline outline_;
};

}  // namespace heddle
