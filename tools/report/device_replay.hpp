#pragma once

#include <unordered_map>

#include "thread_replay.hpp"

namespace heddle::report {

/// The events of a thread that launches a device's tasks, or copies its data, or does both for
/// the other ranks.
class DeviceReplay {
 public:
  DeviceReplay(Stage& stage, std::uint32_t stream) : stage_(stage), stream_(stream) {}

  void play(const Cursor& event);

 private:
  struct Launched {
    Id task;
    Id device;
    Nanoseconds time;
  };

  void launch(const Cursor& event);
  void land(const Cursor& event);
  void begin_transfer(const Cursor& event);
  void end_transfer(std::uint64_t tag);

  Stage& stage_;
  std::uint32_t stream_;
  std::unordered_map<Handle, Launched> launched_;
  std::unordered_map<Id, Nanoseconds> busy_until_;  // By lane.
  std::unordered_map<std::uint64_t, Mark> transfers_;  // By tag.
};

}  // namespace heddle::report
