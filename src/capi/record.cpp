#include "capi/record.hpp"

#include <algorithm>
#include <heddle/detail/log_writer.hpp>
#include <memory>
#include <vector>

#include "capi/data.hpp"
#include "capi/errors.hpp"
#include "platform/address.hpp"

namespace heddle::capi {
namespace {

bool is_reduction(const heddle_data& data) noexcept { return direction_of(data) == HEDDLE_REDUCE; }

void run_with_private_copies(const Call& call) {
  std::vector<heddle_data> own(call.data.begin(), call.data.end());
  std::vector<std::unique_ptr<std::byte[]>> copies;
  for (heddle_data& data : own) {
    if (is_reduction(data)) {
      const std::size_t count = element_count(data);
      copies.push_back(std::make_unique_for_overwrite<std::byte[]>(count * data.element_size));
      data = packed_at(data, copies.back().get());
      fill_with_identity(*data.reducer, data.data, count);
    }
  }
  call_user("a task", call.function, call.arguments.data(), own.data());
  for (std::size_t at = 0; at < own.size(); ++at) {
    if (is_reduction(own[at])) {
      fold(call.data[at], own[at].data);
    }
  }
}

[[gnu::always_inline]] inline void run_plain(detail::record& entry) noexcept {
  Record& task = Record::of(entry);
  try {
    call_user("a task", task.function, task.arguments().data(), task.data().data());
  } catch (...) {
    detail::task_threw();
  }
}

void run_full(detail::record& entry) noexcept {
  try {
    Record::of(entry).call().run();
  } catch (...) {
    detail::task_threw();
  }
}

void discard_nothing(detail::record& /*entry*/) noexcept {}

void describe_plain(const detail::record& entry, detail::description& out) noexcept {
  out.priority = 0;
  out.commutative = false;
  out.label = {};
  for (const heddle_data& data : Record::of(entry).data()) {
    describe(data, out);
  }
}

void describe_full(const detail::record& entry, detail::description& out) noexcept {
  const std::size_t first = out.count;
  describe_plain(entry, out);
  const Extras& extras = Record::of(entry).extras();
  out.priority = extras.priority;
  out.label = extras.label;
  if (extras.call) {
    extras.call->amend(out, first);
    out.label = extras.label.empty() ? extras.call->name : extras.label;
    out.named = &*extras.call;
    out.node = extras.node;
  }
}

std::uintptr_t code_of(const detail::record& entry) noexcept {
  return reinterpret_cast<std::uintptr_t>(Record::of(entry).function);
}

/// The type of an element is unknown, so it may have padding.
void inspect(const detail::record& entry, detail::inspector& out) {
  for (const heddle_data& data : Record::of(entry).data()) {
    out.next_argument();
    out.only_orders = only_orders(data);
    for (const detail::access& use : accesses_of(data)) {
      const bool is_span = use.bytes.lines == 1;
      out.add({.use = use,
               .shape = is_span ? detail::layout::span : detail::layout::bytes,
               .holds = detail::content::padded,
               .element_bytes = data.element_size});
    }
  }
}

}  // namespace

const detail::record_kind Record::plain_kind{run_plain, discard_nothing, describe_plain, code_of,
                                             inspect};
const detail::record_kind Record::full_kind{run_full, discard_nothing, describe_full, code_of,
                                            inspect};

Call Call::checked(heddle_function function, const void* arguments, std::size_t argument_bytes,
                   const heddle_data* data, std::size_t data_count) {
  if (argument_bytes > Record::most_bytes || data_count > Record::most_bytes / sizeof *data) {
    throw error("a task's arguments, and its list of data, must each be under 1 GiB");
  }
  if (argument_bytes > 0) {
    given(arguments, "the address of a task's arguments");
  }
  if (data_count > 0) {
    check({given(data, "the list of data"), data_count});
  }
  return {given(function, "a task's function"),
          {static_cast<const std::byte*>(arguments), argument_bytes},
          {data, data_count}};
}

void Call::run() const {
  if (std::ranges::any_of(data, is_reduction)) {
    run_with_private_copies(*this);
  } else {
    call_user("a task", function, arguments.data(), data.data());
  }
}

std::size_t Record::full_size(const Call& call, const Extras& extras) noexcept {
  return plain_size(call.arguments.size(), call.data.size()) +
         detail::round_up(sizeof(Extras) + extras.label.size(), detail::record_alignment);
}

Record& Record::write_plain(std::byte* start, const Call& call) noexcept {
  Record& task = start_plain(start, call.function, call.arguments.size(), call.data.size());
  std::ranges::copy(call.arguments, task.arguments().begin());
  std::ranges::uninitialized_copy(call.data, task.data());
  return task;
}

Record& Record::write_full(std::byte* start, const Call& call, const Extras& extras) noexcept {
  Record& task = write_plain(start, call);
  task.kind = &full_kind;
  task.size = full_size(call, extras);
  auto* const stored = ::new (&task.extras()) Extras(extras);
  char* const label = reinterpret_cast<char*>(stored + 1);
  stored->label = {label, extras.label.copy(label, extras.label.size())};
  return task;
}

void spawn_in_full(heddle_scope* room, const heddle_options* options, const Call& call,
                   Extras extras) {
  if (options != nullptr) {
    if (options->has_node != 0 && options->node < 0) {
      throw error("a task's node is " + std::to_string(options->node) + ", which is negative");
    }
    extras.label = options->label != nullptr ? options->label : "";
    extras.priority = options->priority;
    extras.node = options->has_node != 0 ? options->node : -1;
  }
  const bool is_dispatched =
      (extras.call && extras.call->has_choice) ||
      (std::ranges::any_of(call.data, only_orders) && detail::may_use_devices());
  detail::log_writer log(scope_in(room));
  const std::size_t bytes = Record::full_size(call, extras);
  std::byte* const start = log.reserve(bytes);
  Record::write_full(start, call, extras);
  log.publish(bytes, is_dispatched, extras.priority != 0);
}

}  // namespace heddle::capi

void heddle_run_task(void* arguments) {
  heddle::capi::run_plain(static_cast<heddle::capi::Record*>(arguments)[-1]);
}
