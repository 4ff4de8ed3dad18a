// Topology::discover() for builds that have hwloc's header. The library itself is loaded on demand.
#include <dlfcn.h>
#include <hwloc.h>

#include "platform/topology.hpp"

namespace heddle::platform {
namespace {

template <class Function>
Function* symbol(void* library, const char* name) {
  return reinterpret_cast<Function*>(dlsym(library, name));
}

/// In the order of Topology::Unit. A missing core is the CPU, and a missing package the machine.
std::array<std::size_t, 5> depths_of_units(const std::vector<const hwloc_obj*>& levels) {
  std::size_t core = levels.size();
  std::size_t cache = 0;
  std::size_t memory = 0;
  std::size_t package = 0;
  for (std::size_t depth = 1; depth <= levels.size(); ++depth) {
    const hwloc_obj& level = *levels[depth - 1];
    const bool is_cache = level.type >= HWLOC_OBJ_L1CACHE && level.type <= HWLOC_OBJ_L5CACHE;
    core = level.type == HWLOC_OBJ_CORE ? depth : core;
    cache = is_cache && cache == 0 ? depth : cache;
    memory = level.memory_arity > 0 ? depth : memory;
    package = level.type == HWLOC_OBJ_PACKAGE ? depth : package;
  }
  return {levels.size(), core, cache > 0 ? cache : package, memory, package};
}

Topology::Cpu describe(const hwloc_obj& unit) {
  Topology::Cpu cpu;
  cpu.number = static_cast<int>(unit.os_index);
  if (unit.parent->type == HWLOC_OBJ_CORE) {
    cpu.thread_in_core = static_cast<int>(unit.sibling_rank);
  }
  std::vector<const hwloc_obj*> levels;
  for (const hwloc_obj* level = &unit; level != nullptr; level = level->parent) {
    levels.insert(levels.begin(), level);
  }
  for (const hwloc_obj* level : levels) {
    cpu.path.push_back(static_cast<int>(level->logical_index));
  }
  cpu.depths = depths_of_units(levels);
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
