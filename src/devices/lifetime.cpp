// When the runtime starts, what it keeps between runs, and what `fork` does to it.
#include <pthread.h>

#include <atomic>
#include <cerrno>
#include <cstdlib>
#include <heddle/error.hpp>

#include "devices/loader.hpp"
#include "devices/runtime.hpp"
#include "files/files.hpp"
#include "platform/errors.hpp"
#include "policy/cost_file.hpp"
#include "policy/policies.hpp"
#include "sched/pool.hpp"

namespace heddle::devices {
namespace {

// All constant-initialised and trivially destroyed, as the pool's are.
constinit std::mutex runtime_mutex;
constinit std::atomic<Runtime*> the_runtime{nullptr};
constinit Runtime* parents_runtime = nullptr;  // Drivers do not survive a fork.
constinit placement_policy* given_policy = nullptr;

void forget_runtime_in_child() {
  if (Runtime* inherited = the_runtime.exchange(nullptr)) {
    parents_runtime = inherited;
  }
  runtime_mutex.unlock();
}

[[gnu::constructor]] void forget_runtime_after_fork() {
  pthread_atfork([] { runtime_mutex.lock(); }, [] { runtime_mutex.unlock(); },
                 forget_runtime_in_child);
}

/// One for each program, since two may give one name to different tasks.
std::filesystem::path usual_cost_file() {
  const std::filesystem::path folder = files::cache_folder();
  return folder.empty() ? folder : folder / (std::string(program_invocation_short_name) + ".costs");
}

}  // namespace

Runtime* Runtime::started() noexcept {
  return the_runtime.load(std::memory_order_acquire);  // Pairs with the store in instance().
}

Runtime& Runtime::instance() {
  Runtime* const runtime = started();
  return runtime != nullptr ? *runtime : start({});
}

Runtime& Runtime::lead(std::vector<policy::NodePlace> others) {
  if (started() != nullptr) {
    throw error("call heddle::use_cluster before the first named task, and before devices_in_use");
  }
  return start(std::move(others));
}

Runtime& Runtime::start(std::vector<policy::NodePlace> others) {
  sched::Pool::instance();  // The settings are fixed from here on.
  const std::lock_guard guard(runtime_mutex);
  if (started() == nullptr) {
    const platform::Settings settings = platform::read_settings();
    std::vector<std::unique_ptr<Device>> devices;
    if (parents_runtime == nullptr) {
      devices = open_devices(settings);
    }
    std::unique_ptr<placement_policy> chosen(std::exchange(given_policy, nullptr));
    chosen = chosen ? std::move(chosen) : policy::make_policy(settings.policy);
    auto* runtime = new Runtime(settings, std::move(devices), std::move(chosen), std::move(others));
    runtime->start_threads();
    the_runtime.store(runtime, std::memory_order_release);
    std::atexit(save_costs);
  }
  return *started();
}

void Runtime::set_policy(std::unique_ptr<placement_policy> policy) {
  const std::lock_guard guard(runtime_mutex);
  if (started() != nullptr) {
    throw error(
        "cannot change the policy now that the devices have started; call "
        "heddle::set_policy before the first named task");
  }
  delete std::exchange(given_policy, policy.release());
}

void Runtime::load_costs(const std::string& setting) {
  if (setting == "none") {
    return;
  }
  try {
    // The program may change its directory before it ends, and the file may be a link.
    const std::filesystem::path file =
        setting == "auto" ? usual_cost_file() : absolute(std::filesystem::path(setting));
    std::error_code ignored;
    for (auto& [key, timings] : file.empty() ? policy::Costs{} : policy::load_costs(file)) {
      costs_[key] = std::move(timings);
    }
    cost_file_ = weakly_canonical(file, ignored);
  } catch (const error& fault) {
    std::fprintf(stderr, "%s; it is left alone, and this run learns afresh\n", fault.what());
  }
}

void Runtime::save_costs() noexcept {
  Runtime* const runtime = started();
  if (runtime == nullptr || runtime->cost_file_.empty()) {
    return;
  }
  try {
    const Lock lock(*runtime);
    policy::save_costs(runtime->costs_, runtime->cost_file_);
  } catch (const error& fault) {
    std::fprintf(stderr, "%s; this run's timings are not kept\n", fault.what());
  }
}

}  // namespace heddle::devices
