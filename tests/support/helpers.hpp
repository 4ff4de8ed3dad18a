#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <atomic>
#include <chrono>
#include <cstdlib>
#include <heddle/heddle.hpp>
#include <iostream>
#include <random>
#include <string>
#include <thread>

namespace test {

using namespace std::chrono_literals;

inline constexpr bool is_sanitized = HEDDLE_IS_SANITIZED;

/// Far beyond any scheduling delay, so that only a lost task reaches it.
inline constexpr auto patience = 20s;

/// Waits without calling Heddle. False if the condition never held.
bool eventually(const auto& condition) {
  const auto deadline = std::chrono::steady_clock::now() + patience;
  while (!condition()) {
    if (std::chrono::steady_clock::now() > deadline) {
      return false;
    }
    std::this_thread::sleep_for(20us);
  }
  return true;
}

class Flag {
 public:
  void raise() { raised_ = true; }
  [[nodiscard]] bool is_raised() const { return raised_; }
  void await() const {
    EXPECT_TRUE(eventually([this] { return is_raised(); })) << "a task never got its turn";
  }

 private:
  std::atomic<bool> raised_{false};
};

/// Passed only by tasks that overlap in time.
class Meeting {
 public:
  explicit Meeting(int guests) : missing_(guests) {}
  void attend() {
    --missing_;
    EXPECT_TRUE(eventually([this] { return missing_ <= 0; })) << "the tasks did not overlap";
  }

 private:
  std::atomic<int> missing_;
};

inline void spin_for(std::chrono::nanoseconds duration) {
  const auto until = std::chrono::steady_clock::now() + duration;
  while (std::chrono::steady_clock::now() < until) {
  }
}

/// Long enough for idle workers to fall asleep.
inline void let_workers_sleep() {
  heddle::parallel_for(0, 1, [](int /*i*/) {});
  std::this_thread::sleep_for(30ms);
}

/// A fresh seed for each run, unless TEST_SEED repeats one.
inline unsigned seed() {
  const char* given = std::getenv("TEST_SEED");
  const unsigned value =
      given != nullptr ? static_cast<unsigned>(std::stoul(given)) : std::random_device{}();
  std::cout << "TEST_SEED=" << value << '\n' << std::flush;
  return value;
}

template <class Exception = heddle::error>
auto throws(const std::string& part) {
  return testing::ThrowsMessage<Exception>(testing::HasSubstr(part));
}

/// Counts its live instances.
class Tracked {
 public:
  explicit Tracked(std::atomic<int>& alive) : alive_(&alive) { ++*alive_; }
  Tracked(const Tracked& other) : alive_(other.alive_) { ++*alive_; }
  Tracked& operator=(const Tracked&) = delete;
  ~Tracked() { --*alive_; }

 private:
  std::atomic<int>* alive_;
};

/// The same tests run with several values of HEDDLE_THREADS; these need a second worker.
class WithHelpers : public testing::Test {
 protected:
  void SetUp() override {
    if (heddle::worker_count() < 2) {
      GTEST_SKIP() << "runs at the other worker counts";
    }
  }
};

/// These observe the order in which a lone worker runs tasks.
class Alone : public testing::Test {
 protected:
  void SetUp() override {
    if (heddle::worker_count() > 1) {
      GTEST_SKIP() << "runs at one worker";
    }
  }
};

}  // namespace test
