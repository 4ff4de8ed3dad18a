// Named tasks: how a C task reaches a device or another rank.
#include "capi/named.hpp"

#include <algorithm>
#include <bit>
#include <heddle/cluster.hpp>
#include <memory>
#include <string>
#include <vector>

#include "capi/data.hpp"
#include "capi/errors.hpp"
#include "capi/record.hpp"

/// Each has a form of its own, so that the ranks compare the builds of the user's code.
struct heddle_task : heddle::detail::named_task {
  heddle_task(const char* its_name, std::span<const heddle_implementation> all,
              std::span<const heddle::processor> kinds, const void* origin);

  std::vector<heddle_implementation> implementations;
  std::string signature;
  heddle::detail::remote_form form;
  heddle::detail::named_kind kind;
};

namespace heddle::capi {
namespace {

using detail::location;
using detail::only;

static_assert(HEDDLE_CPU == only(processor::cpu) && HEDDLE_CUDA == only(processor::cuda) &&
              HEDDLE_OPENCL == only(processor::opencl));

struct Launch {
  int processor;
  void* queue;
};

__thread const Launch* running_launch __attribute__((tls_model("initial-exec"))) = nullptr;

/// Whether the engine gives it a location.
bool moves(const heddle_data& data) noexcept {
  return !only_orders(data) && element_count(data) > 0;
}

heddle_data moved_to(heddle_data data, const location& at) noexcept {
  data.data = static_cast<std::byte*>(at.buffer) + at.offset;
  return at.is_packed ? packed_at(data, data.data) : data;
}

void choose(detail::record& entry, std::size_t implementation) noexcept {
  Record& task = Record::of(entry);
  task.function = task.extras().task->implementations[implementation].function;
}

detail::processor_set kinds_for(detail::record& entry, const location* where) {
  unsigned kinds = detail::any_processor;
  for (const heddle_data& data : Record::of(entry).data()) {
    const std::size_t offset = moves(data) ? (where++)->offset : 0;
    const std::size_t alignment = std::min(data.element_size & -data.element_size, sizeof(double));
    kinds &= offset % data.element_size != 0 ? ~unsigned{HEDDLE_OPENCL} : ~0U;
    kinds &= offset % alignment != 0 ? ~unsigned{HEDDLE_CUDA} : ~0U;
  }
  return static_cast<detail::processor_set>(kinds);
}

void call_on_device(const Launch& launch, heddle_function function, const void* arguments,
                    const heddle_data* data) {
  const auto forget = [](const Launch* /*ended*/) { running_launch = nullptr; };
  const std::unique_ptr<const Launch, decltype(forget)> running(running_launch = &launch);
  call_user("a task", function, arguments, data);
}

void launch(detail::record& entry, std::size_t implementation, void* queue, const location* where) {
  Record& task = Record::of(entry);
  const auto [processor, function] = task.extras().task->implementations[implementation];
  if ((kinds_for(entry, where) & processor) == 0) {
    detail::reject_mixed_elements();
  }
  std::vector<heddle_data> on_device(task.data().begin(), task.data().end());
  std::vector<heddle_opencl_buffer> buffers;
  buffers.reserve(on_device.size());
  for (heddle_data& data : on_device) {
    if (only_orders(data)) {
      continue;
    }
    const location at = moves(data) ? *where++ : location{};
    data = moved_to(data, at);
    if (processor == HEDDLE_OPENCL) {
      data.data = &buffers.emplace_back(at.buffer, at.offset / data.element_size);
    }
  }
  call_on_device({processor, queue}, function, task.arguments().data(), on_device.data());
}

void reduce(detail::record& entry, detail::reduction_step step, void* const* partials) {
  for (const heddle_data& data : Record::of(entry).data()) {
    if (direction_of(data) != HEDDLE_REDUCE || !moves(data)) {
      continue;
    }
    if (step == detail::reduction_step::fill) {
      fill_with_identity(*data.reducer, *partials++, element_count(data));
    } else {
      fold(data, *partials++);
    }
  }
}

void pack(detail::record& entry, detail::parcel& out) {
  Record& task = Record::of(entry);
  detail::put(out, task.arguments().size());
  detail::put_bytes(out, task.arguments());
  detail::put(out, task.data().size());
  detail::put_bytes(out, std::as_bytes(task.data()));
}

/// A reduction's private copy is filled and folded on the task's own node, so here it is plain
/// data.
heddle_data take_data(detail::arrival& in) {
  auto data = in.bytes.take<heddle_data>();
  if (!moves(data)) {
    return heddle_in(heddle_span(nullptr, 1, 0));
  }
  if (direction_of(data) == HEDDLE_REDUCE) {
    data.mode = HEDDLE_INOUT;
  }
  return moved_to(data, *in.where++);
}

detail::record& unpack(void* /*start*/, const detail::named_task& named,
                       detail::processor_set required, detail::arrival& in) {
  const auto& task = static_cast<const heddle_task&>(named);
  const std::span<const std::byte> arguments = in.bytes.take_bytes(in.bytes.take<std::size_t>());
  std::vector<heddle_data> data(in.bytes.take<std::size_t>());
  std::ranges::generate(data, [&] { return take_data(in); });

  const Call call{task.implementations.front().function, arguments, data};
  const Extras extras{.task = &task, .call = detail::named_call(task, task.kind, required, true)};
  auto* const room = new std::byte[Record::full_size(call, extras)];
  in.lists.emplace_back(room, std::default_delete<std::byte[]>());
  return Record::write_full(room, call, extras);
}

void run_or_throw(detail::record& entry) { Record::of(entry).call().run(); }

constexpr detail::named_kind kind_that_stays{choose, launch, kinds_for, reduce, nullptr};

std::vector<processor> kinds_of(std::span<const heddle_implementation> all) {
  std::vector<processor> kinds;
  for (const auto [kind, function] : all) {
    if (kind != HEDDLE_CPU && kind != HEDDLE_CUDA && kind != HEDDLE_OPENCL) {
      throw error("an implementation must be for one of HEDDLE_CPU, HEDDLE_CUDA and HEDDLE_OPENCL");
    }
    given(function, "an implementation's function");
    kinds.push_back(static_cast<processor>(std::countr_zero(static_cast<unsigned>(kind))));
  }
  if (kinds.empty()) {
    throw error("a named task needs at least one implementation");
  }
  return kinds;
}

detail::named_call route(const heddle_task& task, int processors,
                         std::span<const heddle_data> data) {
  if (processors < 0 || processors > detail::any_processor) {
    throw error("a task's processors must be a sum of HEDDLE_CPU, HEDDLE_CUDA and HEDDLE_OPENCL");
  }
  const bool can_move = std::ranges::all_of(
      data, [](const heddle_data& one) { return only_orders(one) || can_be_packed(one); });
  const bool can_leave = can_move && std::ranges::all_of(data, [](const heddle_data& one) {
                           return !only_orders(one) || (one.mode & unseen) != 0;
                         });
  const auto required = static_cast<detail::processor_set>(processors);
  return {task, can_leave ? task.kind : kind_that_stays,
          required != 0 ? required : detail::any_processor, can_move};
}

heddle_function first_for_cpus(const heddle_task& task) noexcept {
  const auto& all = task.implementations;
  const auto found = std::ranges::find(all, int{HEDDLE_CPU}, &heddle_implementation::processor);
  return (found != all.end() ? *found : all.front()).function;
}

}  // namespace

int define_task(const heddle_task** task, const char* name,
                std::span<const heddle_implementation> all, const void* origin) noexcept {
  return guarded([&] {
    given(task, "the place for a task");
    *task = new heddle_task(given(name, "a task's name"), all, kinds_of(all), origin);
  });
}

opencl_queue* running_opencl_queue() noexcept {
  const bool is_there = running_launch != nullptr && running_launch->processor == HEDDLE_OPENCL;
  return is_there ? static_cast<opencl_queue*>(running_launch->queue) : nullptr;
}

}  // namespace heddle::capi

heddle_task::heddle_task(const char* its_name, std::span<const heddle_implementation> all,
                         std::span<const heddle::processor> kinds, const void* origin)
    : named_task(its_name, kinds),
      implementations(all.begin(), all.end()),
      signature("the C task " + std::string(its_name)),
      form({.signature = signature.c_str(),
            .record_bytes = 0,
            .pack = heddle::capi::pack,
            .unpack = heddle::capi::unpack,
            .run = heddle::capi::run_or_throw,
            .code = reinterpret_cast<std::uintptr_t>(origin)}),
      kind(heddle::capi::kind_that_stays) {
  kind.form = &form;
}

int heddle_define_task(const heddle_task** task, const char* name,
                       const heddle_implementation* implementations, size_t count) {
  const std::span all(implementations, implementations != nullptr ? count : 0);
  const void* const origin = all.empty() ? nullptr : reinterpret_cast<const void*>(all[0].function);
  return heddle::capi::define_task(task, name, all, origin);
}

int heddle_spawn_named(heddle_scope* scope, const heddle_options* options, const heddle_task* task,
                       const void* arguments, size_t argument_bytes, const heddle_data* data,
                       size_t data_count) {
  using namespace heddle::capi;
  return guarded([&] {
    const heddle_function function = first_for_cpus(*given(task, "the named task"));
    const Call call = Call::checked(function, arguments, argument_bytes, data, data_count);
    const int processors = options != nullptr ? options->processors : 0;
    spawn_in_full(given(scope, "the scope"), options, call,
                  {.task = task, .call = route(*task, processors, call.data)});
  });
}

void* heddle_queue() {
  using namespace heddle::capi;
  if (const heddle::opencl_queue* queue = running_opencl_queue()) {
    return queue->get();
  }
  void* const stream = running_launch != nullptr ? running_launch->queue : nullptr;
  return stream != nullptr ? static_cast<heddle::cuda_stream*>(stream)->get() : nullptr;
}

int heddle_opencl_kernel(void** kernel, const char* source, const char* name) {
  using namespace heddle::capi;
  return guarded([&] {
    heddle::opencl_queue* const queue = running_opencl_queue();
    if (queue == nullptr) {
      throw heddle::error("only an OpenCL implementation can call heddle_opencl_kernel");
    }
    *given(kernel, "the place for a kernel") =
        queue->build({given(source, "a kernel's source"), given(name, "a kernel's name")});
  });
}

int heddle_use_cluster() { return heddle::capi::guarded(heddle::use_cluster); }

int heddle_node_count() { return heddle::node_count(); }

int heddle_this_node() { return heddle::this_node(); }
