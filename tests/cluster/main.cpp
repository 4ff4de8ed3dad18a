#include <gtest/gtest.h>

#include <heddle/cluster.hpp>

int main(int argc, char** argv) {
  heddle::use_cluster();
  testing::InitGoogleTest(&argc, argv);
  return RUN_ALL_TESTS();
}
