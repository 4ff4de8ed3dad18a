#pragma once

#include <optional>
#include <unordered_map>

#include "thread_replay.hpp"

namespace heddle::report {

/// The events of a thread that launches a device's tasks, or copies its data.
class DeviceReplay {
 public:
  DeviceReplay(Stage& stage, std::uint32_t stream) : stage_(stage), stream_(stream) {}

  void play(const Cursor& event);

 private:
  struct Launched {
    Id task;
    Id lane;
    Nanoseconds time;
  };

  void launch(const Cursor& event);
  void land(const Cursor& event);
  void begin_transfer(const Cursor& event);
  void end_transfer();

  Stage& stage_;
  std::uint32_t stream_;
  std::unordered_map<Handle, Launched> launched_;
  Nanoseconds busy_until_ = 0;
  std::optional<Mark> transfer_;
};

}  // namespace heddle::report
