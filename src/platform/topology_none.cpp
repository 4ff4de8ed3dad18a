// Topology::discover() for builds without hwloc's header.
#include "platform/topology.hpp"

namespace heddle::platform {

std::optional<Topology> Topology::discover() { return std::nullopt; }

}  // namespace heddle::platform
