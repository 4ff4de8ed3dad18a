// The out-of-line halves of named tasks, and the other public functions of this layer.
#include <algorithm>
#include <atomic>
#include <heddle/error.hpp>
#include <heddle/policy.hpp>
#include <heddle/task.hpp>
#include <list>
#include <map>
#include <mutex>

#include "deps/graph.hpp"
#include "devices/launcher.hpp"
#include "devices/names.hpp"
#include "devices/registry.hpp"
#include "devices/runtime.hpp"
#include "sched/observation.hpp"
#include "sched/pool.hpp"
#include "sched/worker.hpp"

namespace heddle {
namespace {

using detail::only;
using detail::processor_set;
using devices::Runtime;

constexpr processor_set only_cpus = only(processor::cpu);

struct Registry {
  std::mutex mutex;
  std::list<policy::TaskType> types;  // They stay, since timings and copies point at them.
  std::map<std::string_view, std::pair<const detail::named_task*, policy::TaskType*>> in_use;
  std::multimap<std::string_view, detail::remote_form*> forms;  // By signature.
  std::atomic<bool> has_device_tasks{false};
};

/// Never destroyed: tasks are static objects too.
Registry& registry() {
  static auto* const the_registry = new Registry;
  return *the_registry;
}

std::string list_of(processor_set kinds) {
  std::string list;
  for (const processor kind : {processor::cpu, processor::cuda, processor::opencl}) {
    if ((kinds & only(kind)) != 0) {
      list += (list.empty() ? "" : " or ") + platform::name_of(kind);
    }
  }
  return list;
}

bool must_stay_on_cpus() {
  sched::Pool::instance();  // It reads the settings.
  return sched::observers.keep_tasks_at_home();
}

[[noreturn]] void reject_unusable(const policy::TaskType& type, processor_set required,
                                  bool travels) {
  const processor_set wanted = kinds_of(type) & required;
  std::string cause =
      "no " + list_of(wanted) + " device is in use; see heddle info and HEDDLE_DEVICES";
  if (wanted == 0) {
    cause = "it is required on " + list_of(required) + ", and has no such implementation";
  } else if (!travels) {
    cause =
        "it must run on a device, but one of its arguments keeps it on the CPUs: a pointer, an "
        "untracked view, a heddle::object, a type with regions_of, or elements that are not "
        "trivially copyable";
  }
  throw error("task \"" + type.name + "\" has no usable implementation: " + cause);
}

}  // namespace

namespace detail {

named_task::named_task(std::string_view name, std::span<const processor> kinds) {
  if (name.empty() || name.find_first_of("\r\n") != std::string_view::npos) {
    throw error("a task's name must be one line of text, and not empty");
  }
  Registry& all = registry();
  const std::lock_guard guard(all.mutex);
  if (all.in_use.contains(name)) {
    throw error("two tasks are named \"" + std::string(name) +
                "\"; if it is one task in a header, declare it inline");
  }
  const auto known = std::ranges::find_if(all.types, [&](const policy::TaskType& type) {
    return type.name == name && std::ranges::equal(type.implementations, kinds);
  });
  type_ = known != all.types.end() ? &*known
                                   : &all.types.emplace_back(policy::TaskType{
                                         std::string(name), {kinds.begin(), kinds.end()}});
  name_ = type_->name;
  all.in_use[name_] = {this, type_};
  if (kinds_of(*type_) != only_cpus) {
    all.has_device_tasks = true;
  }
}

named_task::~named_task() {
  const std::lock_guard guard(registry().mutex);
  registry().in_use.erase(name_);
}

remote_form::remote_form(const operations& given) : can(given) {
  const std::lock_guard guard(registry().mutex);
  registry().forms.emplace(can.signature, this);
}

remote_form::~remote_form() {
  const std::lock_guard guard(registry().mutex);
  const auto [first, last] = registry().forms.equal_range(can.signature);
  registry().forms.erase(
      std::find_if(first, last, [&](auto entry) { return entry.second == this; }));
}

named_call::named_call(const named_task& task, const named_kind& its_kind, processor_set required,
                       bool travels)
    : type(task.type_), kind(&its_kind), name(task.name_) {
  if (type == nullptr) {
    throw error("a named task was spawned before its constructor ran");
  }
  if (devices::Launcher::is_this_thread()) {
    throw error("a device implementation cannot spawn task \"" + type->name + "\"");
  }
  usable = kinds_of(*type) & required & (travels ? any_processor : only_cpus);
  if (usable > only_cpus && (usable & only_cpus) != 0 && must_stay_on_cpus()) {
    usable = only_cpus;
  }
  const bool is_known_elsewhere =
      type->number != 0 && kind->form != nullptr && kind->form->number != 0;
  const processor_set elsewhere =
      is_known_elsewhere && !must_stay_on_cpus() ? Runtime::instance().remote_kinds() : 0;
  may_leave = (usable & elsewhere) != 0;
  if (usable > only_cpus) {
    usable &= static_cast<processor_set>(Runtime::instance().kinds() | elsewhere);
  }
  if (usable == 0) {
    reject_unusable(*type, required, travels);
  }
  has_choice = may_move() || std::ranges::count(type->implementations, processor::cpu) > 1;
  if (has_choice) {
    Runtime::instance();
  }
}

bool may_use_devices() {
  return (registry().has_device_tasks || Runtime::started() != nullptr) &&
         Runtime::instance().has_other_spaces();
}

void publish_for_dispatch(task_log& log) {
  record& added = record_at(log.tail.get());
  sched::Worker* self = nullptr;
  try {
    self = &sched::Worker::current_with_helpers();
  } catch (...) {
    added.kind->discard(added);
    throw;
  }
  deps::Graph& graph = deps::ensure_dispatch(log, *self, Runtime::instance());
  description summary;
  added.kind->describe(added, summary);
  if (summary.priority != 0 || sched::observers.shuffles) {
    graph.builder.expect_priority();
  }
  if (sched::is_observed()) [[unlikely]] {
    sched::observe_spawn(log, added, __builtin_return_address(0));
  }
  log.tail.advance(added.size);
  deps::build_for_dispatch(graph);
  if (pending_request() != 0) {
    self->answer_with_new_work();
  }
}

void reject_mixed_elements() {
  throw error("two of its arguments overlap, and one starts in the middle of the other's elements");
}

void reject_cuda_launch(int code, const char* meaning) {
  throw error("a CUDA launch or call failed with error " + std::to_string(code) +
              (meaning != nullptr ? std::string(": ") + meaning : ""));
}

}  // namespace detail

void devices::release_task_names() {
  const std::lock_guard guard(registry().mutex);
  registry().in_use.clear();
}

devices::Catalogue devices::number_named_tasks() {
  const std::lock_guard guard(registry().mutex);
  Catalogue all;
  for (const auto& [name, entry] : registry().in_use) {
    const auto [task, type] = entry;
    all.tasks.push_back(task);
    all.task_titles.push_back("\"" + type->name + "\" for " + list_of(kinds_of(*type)));
    type->number = static_cast<std::uint32_t>(all.tasks.size());
  }
  for (const auto& [signature, form] : registry().forms) {
    all.forms.push_back(form);
    all.signatures.emplace_back(signature);
    form->number = static_cast<std::uint32_t>(all.forms.size());
  }
  return all;
}

std::vector<device_info> devices_in_use() {
  std::vector<device_info> all;
  for (const std::unique_ptr<devices::Device>& device : Runtime::instance().devices()) {
    all.push_back(device->info);
  }
  return all;
}

device_totals device_statistics() {
  Runtime* const runtime = Runtime::started();
  return runtime != nullptr ? Runtime::Lock(*runtime)->directory.totals : device_totals{};
}

void set_policy(std::unique_ptr<placement_policy> policy) {
  Runtime::set_policy(std::move(policy));
}

}  // namespace heddle
