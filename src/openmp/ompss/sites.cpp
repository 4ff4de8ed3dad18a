#include "openmp/ompss/sites.hpp"

#include <algorithm>
#include <cstring>
#include <map>
#include <mutex>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "capi/named.hpp"
#include "openmp/entry.hpp"
#include "openmp/ompss/frame.hpp"
#include "platform/errors.hpp"
#include "platform/launch.hpp"

namespace heddle::openmp::ompss {
namespace {

struct Sites {
  std::mutex mutex;
  std::vector<const heddle_ompss_site*> all;
  /// A directive in a header enrols once for each file. Those with the same kinds share a task.
  std::map<std::string, std::map<std::string, const heddle_task*>> tasks;
};

Sites& sites() {
  static auto* const the_sites = new Sites;
  return *the_sites;
}

constinit heddle_ompss_cuda cuda_functions{};

std::string kinds_of(const heddle_ompss_site& site) {
  return {std::begin(site.processors), std::ranges::find(site.processors, 0)};
}

/// Any other runs as a closure does, which is much cheaper.
bool needs_a_name(const heddle_ompss_site& site) {
  return kinds_of(site) != std::string(1, HEDDLE_CPU) ||
         ((site.flags & HEDDLE_OMPSS_MAY_LEAVE) != 0 && platform::launched_ranks() > 1);
}

const heddle_task* named_task_for(const heddle_ompss_site& site) {
  std::string name = site.name;
  if (name != site.place) {
    name += std::string(" at ") + site.place;
  }
  std::ranges::replace_if(name, [](char letter) { return letter == '\n' || letter == '\r'; }, ' ');
  auto& by_kinds = sites().tasks[name];
  const heddle_task*& task = by_kinds[kinds_of(site)];
  if (task == nullptr) {
    std::vector<heddle_implementation> all;
    for (const char kind : kinds_of(site)) {
      all.push_back({kind, function_for(all.size())});
    }
    name += by_kinds.size() > 1 ? ", version " + std::to_string(by_kinds.size()) : "";
    require(capi::define_task(&task, name.c_str(), all, &site), &site);
  }
  return task;
}

}  // namespace

const heddle_ompss_site& site_numbered(unsigned number) {
  const std::lock_guard guard(sites().mutex);
  return *sites().all.at(number);
}

const heddle_ompss_cuda& programs_cuda() noexcept { return cuda_functions; }

void warn_of_tasks_that_stay() {
  const std::lock_guard guard(sites().mutex);
  std::set<std::string> warnings;
  for (const heddle_ompss_site* site : sites().all) {
    if (site->stays_because != nullptr) {
      warnings.insert(std::string(site->place) + ": this task stays on rank 0, since " +
                      site->stays_because);
    }
  }
  std::ranges::for_each(warnings, platform::warn);
}

HEDDLE_ENTRY void heddle_ompss_enrol(heddle_ompss_site* first, size_t count,
                                     const heddle_ompss_cuda* cuda) {
  const std::lock_guard guard(sites().mutex);
  if (cuda != nullptr && cuda_functions.launch == nullptr) {
    cuda_functions = *cuda;
  }
  for (heddle_ompss_site& site : std::span(first, count)) {
    site.number = static_cast<unsigned>(sites().all.size());
    sites().all.push_back(&site);
    site.name_length = static_cast<unsigned>(std::strlen(site.name));
    site.named = needs_a_name(site) ? named_task_for(site) : nullptr;
    site.needs_details = int{site.named != nullptr || (site.flags & HEDDLE_OMPSS_REDUCES) != 0};
  }
}

}  // namespace heddle::openmp::ompss
