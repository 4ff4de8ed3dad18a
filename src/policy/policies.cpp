#include "policy/policies.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <heddle/error.hpp>
#include <tuple>

namespace heddle::policy {
namespace {

/// One queue, which whoever is idle serves.
class Fifo final : public placement_policy {
 public:
  void place(const ready_batch& /*batch*/) override {}
};

/// A task stays where it became ready, until somebody idle takes it.
class Steal final : public placement_policy {
 public:
  void place(const ready_batch& batch) override {
    for (ready_task& task : batch.tasks) {
      task.executor = batch.origin;
    }
  }

  [[nodiscard]] stealing steals() const noexcept override { return stealing::oldest; }
};

/// A task goes where the data that it writes is, and else where most of what it reads is.
class Locality final : public placement_policy {
 public:
  void place(const ready_batch& batch) override {
    const auto distance = [](const prospect& there) {
      return std::tuple(!there.can_run, ~there.updated_bytes, there.missing_bytes);
    };
    for (ready_task& task : batch.tasks) {
      const auto nearest = std::ranges::min_element(task.on, {}, distance);
      const auto is_as_near = [&](const prospect& there) {
        return distance(there) == distance(*nearest);
      };
      const auto executor = static_cast<std::size_t>(nearest - task.on.begin());
      // Devices that are equally near can share it.
      if (batch.executors[executor] == processor::cpu ||
          std::ranges::count_if(task.on, is_as_near) == 1) {
        task.executor = executor;
      }
    }
  }

  [[nodiscard]] stealing steals() const noexcept override { return stealing::least_missing; }
};

std::unique_ptr<placement_policy> load_policy(const std::string& path) {
  const std::string context = "cannot load the policy \"" + path + "\": ";
  if (path.find('/') == std::string::npos) {
    throw error(context +
                "the policies are steal, fifo, locality, heft and dada, and a library's "
                "path has a slash, as in ./mine.so");
  }
  void* const library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) {
    throw error(context + dlerror());
  }
  const auto make =
      reinterpret_cast<decltype(&heddle_make_policy)>(dlsym(library, HEDDLE_POLICY_SYMBOL));
  std::unique_ptr<placement_policy> made(make != nullptr ? make() : nullptr);
  if (!made) {
    throw error(context +
                "it must define heddle_make_policy(), which returns a new policy, and be compiled "
                "with this release's <heddle/policy.hpp>");
  }
  return made;
}

}  // namespace

std::unique_ptr<placement_policy> make_policy(const std::string& name) {
  if (name == "fifo") {
    return std::make_unique<Fifo>();
  }
  if (name == "steal") {
    return std::make_unique<Steal>();
  }
  if (name == "locality") {
    return std::make_unique<Locality>();
  }
  if (name == "heft") {
    return make_heft();
  }
  return name == "dada" ? make_dada() : load_policy(name);
}

}  // namespace heddle::policy
