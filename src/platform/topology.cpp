#include "platform/topology.hpp"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <limits>
#include <utility>

namespace heddle::platform {

Topology::Topology(std::vector<Cpu> cpus) : cpus_(std::move(cpus)) {
  int position = 0;
  for (const Cpu& cpu : cpus_) {
    const auto number = static_cast<std::size_t>(cpu.number);
    position_of_.resize(std::max(position_of_.size(), number + 1), -1);
    position_of_[number] = position++;
  }
}

const Topology::Cpu* Topology::find(int number) const {
  if (number < 0 || std::cmp_greater_equal(number, position_of_.size())) {
    return nullptr;
  }
  const int position = position_of_[static_cast<std::size_t>(number)];
  return position < 0 ? nullptr : &cpus_[static_cast<std::size_t>(position)];
}

int Topology::distance(int first_cpu, int second_cpu) const {
  const Cpu* first = find(first_cpu);
  const Cpu* second = find(second_cpu);
  if (first == nullptr || second == nullptr) {
    return std::numeric_limits<int>::max();
  }
  const auto parting = std::ranges::mismatch(first->path, second->path).in1;
  return static_cast<int>(first->path.end() - parting);
}

std::vector<int> Topology::binding_order(std::span<const int> allowed) const {
  std::vector<int> order;
  for (const Cpu& cpu : cpus_) {
    if (std::ranges::binary_search(allowed, cpu.number)) {
      order.push_back(cpu.number);
    }
  }
  std::ranges::sort(order, {}, [this](int number) {
    const Cpu* cpu = find(number);
    return std::pair(cpu->thread_in_core, cpu);
  });
  return order;
}

std::vector<std::vector<int>> Topology::group(std::span<const int> allowed, Unit unit) const {
  std::vector<std::vector<int>> groups;
  std::span<const int> last_unit;
  for (const Cpu& cpu : cpus_) {
    if (!std::ranges::binary_search(allowed, cpu.number)) {
      continue;
    }
    const auto its_unit = std::span(cpu.path).first(cpu.depths[static_cast<std::size_t>(unit)]);
    if (groups.empty() || !std::ranges::equal(its_unit, last_unit)) {
      groups.emplace_back();
    }
    groups.back().insert(std::ranges::upper_bound(groups.back(), cpu.number), cpu.number);
    last_unit = its_unit;
  }
  return groups;
}

bool has_several_memory_nodes() { return access("/sys/devices/system/node/node1", F_OK) == 0; }

bool bind_to_cpus(std::span<const int> cpus) noexcept {
  std::array<cpu_set_t, 16> mask{};
  for (const int cpu : cpus) {
    CPU_SET_S(static_cast<std::size_t>(cpu), sizeof mask, mask.data());
  }
  return sched_setaffinity(0, sizeof mask, mask.data()) == 0;
}

}  // namespace heddle::platform
