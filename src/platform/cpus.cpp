#include "platform/cpus.hpp"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <fstream>
#include <sstream>
#include <string>

namespace heddle::platform {
namespace {

namespace fs = std::filesystem;

bool lists_cpu(const std::string& controllers) {
  return ("," + controllers + ",").find(",cpu,") != std::string::npos;
}

/// A cgroup hierarchy that may hold CPU quotas, as this process sees it.
struct Mount {
  bool is_v2 = false;
  fs::path top_group;  // The group that appears at `point`; not "/" in some containers.
  fs::path point;
};

std::vector<Mount> cgroup_mounts(const fs::path& root) {
  std::vector<Mount> mounts;
  std::ifstream file(root / "proc/self/mountinfo");
  for (std::string line; std::getline(file, line);) {
    std::istringstream fields(line);
    std::string skipped;
    std::string top_group;
    std::string point;
    fields >> skipped >> skipped >> skipped >> top_group >> point;
    while (fields >> skipped && skipped != "-") {
    }
    std::string type;
    std::string options;
    fields >> type >> skipped >> options;
    if (type == "cgroup2" || (type == "cgroup" && lists_cpu(options))) {
      mounts.push_back({.is_v2 = type == "cgroup2",
                        .top_group = top_group,
                        .point = root / fs::path(point).relative_path()});
    }
  }
  return mounts;
}

/// Lines of /proc/self/cgroup read "id:controllers:group", with no controllers for v2.
fs::path own_group(const fs::path& root, bool is_v2) {
  std::ifstream file(root / "proc/self/cgroup");
  std::string id;
  std::string controllers;
  std::string group;
  while (std::getline(file, id, ':') && std::getline(file, controllers, ':') &&
         std::getline(file, group)) {
    if (is_v2 ? controllers.empty() : lists_cpu(controllers)) {
      return group;
    }
  }
  return "/";
}

/// No limit is written as "max" in v2, which reads as zero, and as -1 in v1.
std::optional<double> quota_in(const fs::path& folder, bool is_v2) {
  long long quota = 0;
  long long period = 0;
  if (is_v2) {
    std::ifstream(folder / "cpu.max") >> quota >> period;
  } else if (std::ifstream(folder / "cpu.cfs_quota_us") >> quota && quota > 0) {
    std::ifstream(folder / "cpu.cfs_period_us") >> period;
  }
  if (quota <= 0 || period <= 0) {
    return std::nullopt;
  }
  return static_cast<double>(quota) / static_cast<double>(period);
}

}  // namespace

std::vector<int> allowed_cpus() { return cpus_of_thread(getpid()); }

std::vector<int> cpus_of_thread(pid_t thread) {
  std::array<cpu_set_t, 16> mask{};  // Room for twice as many CPUs as Linux supports.
  if (sched_getaffinity(thread, sizeof mask, mask.data()) != 0) {
    return {0};
  }
  const auto count = static_cast<std::size_t>(CPU_COUNT_S(sizeof mask, mask.data()));
  std::vector<int> cpus;
  for (std::size_t cpu = 0; cpus.size() < count; ++cpu) {
    if (CPU_ISSET_S(cpu, sizeof mask, mask.data())) {
      cpus.push_back(static_cast<int>(cpu));
    }
  }
  return cpus;
}

std::optional<double> cpu_quota(const fs::path& root) {
  std::optional<double> tightest;
  for (const Mount& mount : cgroup_mounts(root)) {
    fs::path folder = mount.point;
    const fs::path below = own_group(root, mount.is_v2).lexically_relative(mount.top_group);
    for (const fs::path& step : below == "." ? below : "." / below) {
      if (step == "..") {
        break;  // The process's group is outside what is mounted.
      }
      folder /= step;
      const std::optional<double> quota = quota_in(folder, mount.is_v2);
      if (quota && (!tightest || *quota < *tightest)) {
        tightest = quota;
      }
    }
  }
  return tightest;
}

int default_worker_count() {
  const auto cpus = static_cast<double>(allowed_cpus().size());
  return static_cast<int>(std::min(cpus, std::ceil(cpu_quota().value_or(cpus))));
}

std::string cpu_model() {
  std::ifstream listing("/proc/cpuinfo");
  for (std::string line; std::getline(listing, line);) {
    if (const std::size_t colon = line.find(": ");
        line.starts_with("model name") && colon != std::string::npos) {
      return line.substr(colon + 2);
    }
  }
  return "CPU";
}

}  // namespace heddle::platform
