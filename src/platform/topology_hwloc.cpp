// Topology::discover() for builds that have hwloc's header. The library itself is loaded on demand.
#include <dlfcn.h>
#include <hwloc.h>

#include <algorithm>

#include "platform/topology.hpp"

namespace heddle::platform {
namespace {

template <class Function>
Function* symbol(void* library, const char* name) {
  return reinterpret_cast<Function*>(dlsym(library, name));
}

Topology::Cpu describe(const hwloc_obj& unit) {
  Topology::Cpu cpu;
  cpu.number = static_cast<int>(unit.os_index);
  if (unit.parent->type == HWLOC_OBJ_CORE) {
    cpu.thread_in_core = static_cast<int>(unit.sibling_rank);
  }
  for (const hwloc_obj* level = &unit; level != nullptr; level = level->parent) {
    cpu.path.push_back(static_cast<int>(level->logical_index));
  }
  std::ranges::reverse(cpu.path);
  return cpu;
}

}  // namespace

std::optional<Topology> Topology::discover() {
  void* library = dlopen("libhwloc.so.15", RTLD_NOW | RTLD_LOCAL);  // Every hwloc 2.
  if (library == nullptr) {
    return std::nullopt;
  }
  auto* init = symbol<decltype(hwloc_topology_init)>(library, "hwloc_topology_init");
  auto* load = symbol<decltype(hwloc_topology_load)>(library, "hwloc_topology_load");
  auto* destroy = symbol<decltype(hwloc_topology_destroy)>(library, "hwloc_topology_destroy");
  auto* depth_of = symbol<decltype(hwloc_get_type_depth)>(library, "hwloc_get_type_depth");
  auto* object_at = symbol<decltype(hwloc_get_obj_by_depth)>(library, "hwloc_get_obj_by_depth");

  hwloc_topology_t machine = nullptr;
  if (init(&machine) != 0) {
    return std::nullopt;
  }
  std::vector<Cpu> cpus;
  if (load(machine) == 0) {
    const hwloc_obj* unit = object_at(machine, depth_of(machine, HWLOC_OBJ_PU), 0);
    for (; unit != nullptr; unit = unit->next_cousin) {
      cpus.push_back(describe(*unit));
    }
  }
  destroy(machine);
  if (cpus.empty()) {
    return std::nullopt;
  }
  return Topology(std::move(cpus));
}

}  // namespace heddle::platform
