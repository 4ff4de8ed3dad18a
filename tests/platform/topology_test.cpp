#include "platform/topology.hpp"

#include <gmock/gmock.h>

#include <cstdlib>

namespace heddle::platform {
namespace {

/// Two packages of two cores. As on most machines, a core's second thread is numbered 4 higher.
Topology two_packages() {
  setenv("HWLOC_SYNTHETIC", "package:2 core:2 pu:2(indexes=0,4,1,5,2,6,3,7)", 1);
  return Topology::discover().value();
}

TEST(Topology, PutsACoreNearerThanAPackageAndAPackageNearerThanTheMachine) {
  const Topology machine = two_packages();
  EXPECT_EQ(machine.distance(1, 1), 0);
  EXPECT_LT(machine.distance(1, 5), machine.distance(1, 0));
  EXPECT_LT(machine.distance(1, 0), machine.distance(1, 2));
  EXPECT_LT(machine.distance(1, 2), machine.distance(1, 99));
}

TEST(Topology, BindsToEveryAllowedCoreBeforeAnySecondThread) {
  const std::vector allowed{0, 1, 3, 4, 5, 7};
  EXPECT_THAT(two_packages().binding_order(allowed), testing::ElementsAre(0, 1, 3, 4, 5, 7));
}

TEST(Topology, GroupsTheAllowedCpusByUnit) {
  using Groups = std::vector<std::vector<int>>;
  const std::vector allowed{0, 1, 3, 4, 7};
  const Topology machine = two_packages();
  EXPECT_EQ(machine.group(allowed, Topology::Unit::thread), (Groups{{0}, {4}, {1}, {3}, {7}}));
  EXPECT_EQ(machine.group(allowed, Topology::Unit::core), (Groups{{0, 4}, {1}, {3, 7}}));
  EXPECT_EQ(machine.group(allowed, Topology::Unit::package), (Groups{{0, 1, 4}, {3, 7}}));
  EXPECT_EQ(machine.group(allowed, Topology::Unit::memory_node), (Groups{allowed}));
}

}  // namespace
}  // namespace heddle::platform
