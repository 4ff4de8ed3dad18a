// How much of the machine this process may use.
#pragma once

#include <sys/types.h>

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace heddle::platform {

/// The system's numbers for the CPUs in the process's affinity mask, ascending.
std::vector<int> allowed_cpus();
/// The same for one thread, by the system's number for it.
std::vector<int> cpus_of_thread(pid_t thread);

/// The tightest CPU quota, in CPUs, of the process's cgroup and its ancestors (v1 or v2).
/// `root` is where /proc and /sys are found.
std::optional<double> cpu_quota(const std::filesystem::path& root = "/");

/// One worker for each allowed CPU, but no more than the quota, rounded up.
int default_worker_count();

/// As the kernel names it, or "CPU".
std::string cpu_model();

}  // namespace heddle::platform
