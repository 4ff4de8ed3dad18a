// What `spawn` writes for a named task: an ordinary record, with the means to run it on a device.
#pragma once

#include <cstddef>
#include <cstdint>
#include <heddle/detail/device_arguments.hpp>
#include <heddle/detail/remote_arguments.hpp>
#include <heddle/detail/task_record.hpp>
#include <heddle/error.hpp>
#include <span>
#include <string_view>
#include <tuple>
#include <type_traits>

namespace heddle::policy {
struct TaskType;
}

namespace heddle::detail {

/// One bit for each kind.
using processor_set = std::uint8_t;

constexpr processor_set only(processor kind) noexcept {
  return static_cast<processor_set>(1U << static_cast<unsigned>(kind));
}

inline constexpr processor_set any_processor = 7;

template <processor Kind, class Function>
struct implementation {
  static_assert(std::is_empty_v<Function> || std::is_function_v<std::remove_pointer_t<Function>>,
                "heddle: a named task holds no state, so an implementation is a function or a "
                "lambda with no captures. Pass the state as an argument of spawn.");
  static constexpr processor kind = Kind;

  Function function;
};

template <class T>
inline constexpr bool is_implementation = false;
template <processor Kind, class Function>
inline constexpr bool is_implementation<implementation<Kind, Function>> = true;

/// The part of `heddle::task` that the library sees.
class named_task {
 public:
  named_task(const named_task&) = delete;
  named_task& operator=(const named_task&) = delete;

  [[nodiscard]] std::string_view name() const noexcept { return name_; }

 protected:
  HEDDLE_API named_task(std::string_view name, std::span<const processor> kinds);
  HEDDLE_API ~named_task();

 private:
  friend struct named_call;

  policy::TaskType* type_;  // It outlives this object.
  std::string_view name_;
};

/// How one type of named record travels between nodes. It enrols as the program starts, so every
/// rank knows it without having spawned one.
struct remote_form {
  struct operations {
    const char* signature{};
    std::size_t record_bytes{};
    void (*pack)(record& task, parcel& out){};
    /// `task` is the receiver's own task of the same name.
    record& (*unpack)(void* start, const named_task& task, processor_set required, arrival& in){};
    void (*run)(record& task){};  // It throws what the task does.
    std::uintptr_t code = 0;      // Some of the user's, unless the form itself is in their file.
  };

  HEDDLE_API explicit remote_form(const operations& given);
  HEDDLE_API ~remote_form();
  remote_form(const remote_form&) = delete;
  remote_form& operator=(const remote_form&) = delete;

  const operations can;
  std::uint32_t number = 0;  // Zero unless the ranks have agreed on it.
};

/// What the library can do with one type of named record.
struct named_kind {
  /// Says which CPU implementation the record's `run` is to call.
  void (*choose)(record& task, std::size_t implementation) noexcept;
  /// Calls a device implementation. The record must be discarded when its work is done.
  void (*launch)(record& task, std::size_t implementation, void* queue, const location* where);
  /// The kinds that can address arguments at these places.
  processor_set (*kinds_for)(record& task, const location* where);
  /// Takes a private copy on the host for each reduction.
  void (*reduce)(record& task, reduction_step step, void* const* partials);
  const remote_form* form;  // Null if an argument keeps the task on its node.
};

struct named_call {
  /// Throws `heddle::error` if no implementation can be used. `travels` is about the arguments.
  HEDDLE_API named_call(const named_task& task, const named_kind& its_kind, processor_set required,
                        bool travels);

  /// Whether it may work on copies of its data, on a device or on another node.
  [[nodiscard]] bool may_move() const noexcept {
    return usable != only(processor::cpu) || may_leave;
  }

  /// After the task's accesses are described, from number `first` on.
  void amend(description& out, std::size_t first) const noexcept {
    for (access& one : out.since(first)) {
      if (one.group == groups::concurrent && may_move()) {
        one.group = groups::taking_turns;
        out.commutative = true;
      }
    }
  }

  policy::TaskType* type;
  const named_kind* kind;
  std::string_view name;
  processor_set usable = 0;
  bool may_leave = false;   // For another node.
  bool has_choice = false;  // Otherwise it runs as a closure does.
};

/// Whether some task could leave data on a device or a node. It starts the devices if so.
[[nodiscard]] HEDDLE_API bool may_use_devices();

/// Adds the record at the log's tail, and hands the scope's tasks to the policy from then on.
HEDDLE_API void publish_for_dispatch(task_log& log);

/// False at compile time for nearly every closure.
template <class... Arguments>
[[gnu::always_inline]] inline bool needs_dispatch([[maybe_unused]] const auto& options) {
  bool has_choice = false;
  if constexpr (requires { options.call; }) {
    has_choice = options.call.has_choice;
  }
  return has_choice || ((is_ordering_only<Arguments> || ...) && may_use_devices());
}

template <class Task>
struct required_on {
  const Task* task;
  processor kind;
};

template <class T>
inline constexpr bool is_required_on = false;
template <class Task>
inline constexpr bool is_required_on<required_on<Task>> = true;

template <class T>
concept named =
    std::is_base_of_v<named_task, std::remove_cvref_t<T>> || is_required_on<std::remove_cvref_t<T>>;

/// Stands where a closure would in the record.
template <class Task>
struct named_body {
  using task_type = Task;
  static constexpr std::size_t first_that_fits = ~std::size_t{0};

  /// Calls `use` with one implementation for `Kind`.
  template <processor Kind>
  void with_implementation(std::size_t number, const auto& use) const {
    std::size_t position = 0;
    const auto offer = [&]<class Implementation>(const Implementation& candidate) {
      const bool is_asked_for = position++ == number || number == first_that_fits;
      if constexpr (Implementation::kind == Kind) {
        if (is_asked_for) {
          use(candidate.function);
          return true;
        }
      }
      return false;
    };
    std::apply([&](const auto&... all) { static_cast<void>((offer(all) || ...)); },
               task->implementations_);
  }

  template <class... Parameters>
  void operator()(Parameters&&... parameters) const {
    with_implementation<processor::cpu>(choice, [&](auto function) {
      static_assert(std::is_invocable_v<decltype(function), Parameters...>,
                    "heddle: a cpu implementation cannot be called with these arguments. Under "
                    "heddle::in it gets const data, and a non-const reference needs a mode.");
      static_cast<void>(function(std::forward<Parameters>(parameters)...));
    });
  }

  const Task* task = nullptr;
  processor_set required = any_processor;
  std::size_t choice = first_that_fits;
};

template <class Task>
named_body<Task> body_for(const Task& task) noexcept {
  return {.task = &task, .required = any_processor};
}

template <class Task>
named_body<Task> body_for(const required_on<Task>& given) noexcept {
  return {.task = given.task, .required = only(given.kind)};
}

template <class Options>
struct named_options {
  struct declaration {
    [[no_unique_address]] typename Options::declaration given;
    named_call call;

    void describe(description& out) const noexcept {
      given.describe(out);
      out.label = out.label.empty() ? call.name : out.label;
    }
  };

  Options given;
  named_call call;

  [[nodiscard]] std::size_t trailing_bytes() const { return given.trailing_bytes(); }
  declaration declare(trailer& room) const { return {given.declare(room), call}; }
  [[nodiscard]] bool has_priority() const { return given.has_priority(); }
};

// A program may have its own copy of the CUDA runtime, and only that one knows of a failed launch.
[[maybe_unused, gnu::weakref("cudaGetLastError")]] static int take_cuda_error();
[[maybe_unused, gnu::weakref("cudaGetErrorString")]] static const char* explain_cuda_error(
    int code);
[[noreturn]] HEDDLE_API void reject_cuda_launch(int code, const char* meaning);

template <class Options, class Body, class... Arguments>
class named_record {
 public:
  static named_options<Options> route(const Options& given, const Body& body) {
    return {given, named_call(*body.task, kind, body.required, travels)};
  }

 private:
  using base = task_record<named_options<Options>, Body, Arguments...>;

  static constexpr bool travels = (device_argument<Arguments>::travels && ...);

  static void choose(record& task, std::size_t implementation) noexcept {
    base::body_of(task).choice = implementation;
  }

  template <processor Kind>
  static void with_device_arguments(record& task, const location* where, auto use) {
    const auto bind = [&]<class Argument>(const auto& declaration, auto& value) {
      return device_argument<Argument>::template bind<Kind>(declaration, value, where);
    };
    base::with_arguments(task, bind, use);
  }

  template <processor Kind>
  static processor_set if_addressable([[maybe_unused]] record& task,
                                      [[maybe_unused]] const location* where) {
    try {
      if constexpr (travels) {
        with_device_arguments<Kind>(task, where, [](auto&&... /*unused*/) {});
      }
      return only(Kind);
    } catch (const error&) {
      return 0;
    }
  }

  static processor_set kinds_for(record& task, const location* where) {
    return only(processor::cpu) | if_addressable<processor::cuda>(task, where) |
           if_addressable<processor::opencl>(task, where);
  }

  template <processor Kind, class Queue>
  static void call(record& task, auto function, Queue& queue, const location* where) {
    with_device_arguments<Kind>(task, where, [&](auto&&... bound) {
      static_assert(
          std::is_invocable_v<decltype(function), Queue&, decltype(bound.get())...>,
          "heddle: a device implementation cannot be called with these arguments. For "
          "cuda it takes a cuda_stream&, the same views as on the CPU, and a pointer for "
          "an object. For opencl it takes an opencl_queue&, and an opencl_span, "
          "opencl_tile or opencl_brick for each view. Under heddle::in they are of const.");
      static_cast<void>(function(queue, bound.get()...));
    });
  }

  static void launch([[maybe_unused]] record& task, [[maybe_unused]] std::size_t implementation,
                     [[maybe_unused]] void* queue, [[maybe_unused]] const location* where) {
    if constexpr (travels) {
      const Body& body = base::body_of(task);
      body.template with_implementation<processor::opencl>(implementation, [&](auto function) {
        call<processor::opencl>(task, function, *static_cast<opencl_queue*>(queue), where);
      });
      body.template with_implementation<processor::cuda>(implementation, [&](auto function) {
        const auto take_error = [] { return take_cuda_error != nullptr ? take_cuda_error() : 0; };
        take_error();  // An earlier task may have thrown before its own was taken.
        call<processor::cuda>(task, function, *static_cast<cuda_stream*>(queue), where);
        if (const int code = take_error(); code != 0) {
          reject_cuda_launch(code,
                             explain_cuda_error != nullptr ? explain_cuda_error(code) : nullptr);
        }
      });
    }
  }

  static void reduce(record& task, reduction_step step, void* const* partials) {
    const auto take_step = [&]<class Argument>(const auto& declaration, auto& value) {
      if constexpr (travels && requires { value.identity, declaration.group; }) {
        device_argument<Argument>::reduce(step, declaration, value, partials);
      }
      return nothing{};
    };
    base::with_arguments(task, take_step, [](auto... /*unused*/) {});
  }

  static void pack(record& task, parcel& out) {
    const auto pack_one = [&]<class Argument>(const auto& declaration, auto& value) {
      remote_argument<Argument>::pack(out, declaration, value);
      return nothing{};
    };
    base::with_arguments(task, pack_one, [](auto... /*unused*/) {});
  }

  static record& unpack(void* start, const named_task& task, processor_set required,
                        [[maybe_unused]] arrival& in) {
    const Body body{.task = static_cast<const typename Body::task_type*>(&task),
                    .required = required};
    const named_call its_call(task, kind, required, travels);
    const auto assemble = [&](auto&&... parts) -> record& {
      return base::assemble(start, {{}, its_call}, body, parts...);
    };
    // Braces fix the order of evaluation.
    return std::apply(
        assemble, std::tuple<unpacked<Arguments>...>{remote_argument<Arguments>::unpack(in)...});
  }

  static constexpr const char* signature() noexcept { return __PRETTY_FUNCTION__; }

  static constexpr const remote_form* find_form() noexcept {
    if constexpr ((remote_argument<Arguments>::travels && ...)) {
      return &form;
    } else {
      return nullptr;
    }
  }

  HEDDLE_LOCAL static inline remote_form form{{.signature = signature(),
                                               .record_bytes = base::fixed_size,
                                               .pack = pack,
                                               .unpack = unpack,
                                               .run = base::run_or_throw}};
  HEDDLE_LOCAL static constexpr named_kind kind{.choose = choose,
                                                .launch = launch,
                                                .kinds_for = kinds_for,
                                                .reduce = reduce,
                                                .form = find_form()};
};

}  // namespace heddle::detail
