// Linked into each program that the soak runs. With SOAK_USAGE set, every repetition of
// --gtest_repeat is a round: it has a seed of its own, and ends by adding a line to that file.
#include <gtest/gtest.h>
#include <malloc.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <heddle/heddle.hpp>
#include <iterator>
#include <string>

namespace {

long entries_in(const char* folder) {
  return std::distance(std::filesystem::directory_iterator(folder), {});
}

long mapping_count() {
  std::ifstream maps("/proc/self/maps");
  return std::count(std::istreambuf_iterator(maps), {}, '\n');
}

long resident_bytes() {
  long all_pages = 0;
  long resident_pages = 0;
  std::ifstream("/proc/self/statm") >> all_pages >> resident_pages;
  return resident_pages * getpagesize();
}

/// One write, so that the lines of several ranks do not mix.
void record_usage() {
  const struct mallinfo2 heap = mallinfo2();
  std::ofstream(std::getenv("SOAK_USAGE"), std::ios::app)
      << R"({"process": )" << getpid() << R"(, "heap bytes": )" << heap.uordblks + heap.hblkhd
      << R"(, "resident bytes": )" << resident_bytes() << R"(, "threads": )"
      << entries_in("/proc/self/task") << R"(, "files": )" << entries_in("/proc/self/fd")
      << R"(, "mappings": )" << mapping_count() << "}\n";
}

const heddle::task record_usage_of_node{"record usage",
                                        heddle::cpu([](int /*node*/) { record_usage(); })};

/// The other ranks of a cluster run nothing but tasks.
void record_usage_of_other_nodes() {
  heddle::scope tasks;
  for (int node = 1; node < heddle::node_count(); ++node) {
    tasks.spawn({.node = node}, record_usage_of_node, node);
  }
}

class Rounds : public testing::EmptyTestEventListener {
 public:
  explicit Rounds(unsigned long first_seed) : first_seed_(first_seed) { putenv(variable_.data()); }

 private:
  void OnTestIterationStart(const testing::UnitTest& /*tests*/, int round) override {
    std::snprintf(variable_.data(), variable_.size(), "TEST_SEED=%lu",
                  first_seed_ + (seeds_per_round * static_cast<unsigned long>(round)));
  }

  void OnTestIterationEnd(const testing::UnitTest& tests, int /*round*/) override {
    if (tests.successful_test_count() > 0) {
      record_usage();
      record_usage_of_other_nodes();
    }
  }

  static constexpr unsigned long seeds_per_round = 100;  // Some tests count on from theirs.

  unsigned long first_seed_;
  // It is part of the environment. setenv would keep every value that it was ever given.
  static inline std::array<char, 32> variable_{"TEST_SEED=0"};
};

bool count_rounds_if_asked() noexcept {
  const char* seed = std::getenv("TEST_SEED");
  if (seed == nullptr || std::getenv("SOAK_USAGE") == nullptr) {
    return false;
  }
  testing::UnitTest::GetInstance()->listeners().Append(new Rounds(std::stoul(seed)));
  return true;
}

[[maybe_unused]] const bool counts_rounds = count_rounds_if_asked();

}  // namespace
