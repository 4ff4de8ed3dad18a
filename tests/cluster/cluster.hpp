#pragma once

#include <heddle/heddle.hpp>

#include "devices/tasks.hpp"

namespace test {

inline const heddle::task note_node{
    "note node",
    heddle::cpu([](int& node, const auto&... /*rest*/) { node = heddle::this_node(); })};

/// The same tests run on several numbers of ranks.
class Cluster : public testing::Test {
 protected:
  /// Since the test began.
  [[nodiscard]] heddle::cluster_totals done() const {
    heddle::cluster_totals now = heddle::cluster_statistics();
    for (std::size_t node = 0; node < now.tasks.size(); ++node) {
      now.tasks[node] -= before_.tasks[node];
    }
    now.remote_tasks -= before_.remote_tasks;
    now.bytes_from_node_0 -= before_.bytes_from_node_0;
    now.bytes_to_node_0 -= before_.bytes_to_node_0;
    now.bytes_between_others -= before_.bytes_between_others;
    return now;
  }

  const int nodes = heddle::node_count();
  const int last = nodes - 1;

 private:
  const heddle::cluster_totals before_ = heddle::cluster_statistics();
};

class ClusterOfSeveral : public Cluster {
 protected:
  void SetUp() override {
    if (nodes == 1) {
      GTEST_SKIP() << "runs on the other numbers of ranks";
    }
  }
};

}  // namespace test
