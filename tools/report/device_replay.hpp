#pragma once

#include <map>
#include <unordered_map>

#include "thread_replay.hpp"

namespace heddle::report {

/// The tasks and copies of the devices and the other ranks, from whichever thread has served them.
class DeviceReplay {
 public:
  explicit DeviceReplay(Stage& stage) : stage_(stage) {}

  [[nodiscard]] static bool plays(trace::Event event) noexcept {
    return event >= trace::Event::launch && event <= trace::Event::arrive;
  }
  void play(const Cursor& event, std::uint32_t stream);

 private:
  using Flight = std::pair<std::uint64_t, std::uint32_t>;  // A tag, or else a stream.

  struct Launched {
    Id task;
    Id device;
    Nanoseconds time;
  };

  void launch(const Cursor& event);
  void land(const Cursor& event);
  void begin_transfer(const Cursor& event, std::uint32_t stream);
  void end_transfer(Flight flight);

  Stage& stage_;
  std::unordered_map<Handle, Launched> launched_;
  std::unordered_map<Id, Nanoseconds> busy_until_;  // By lane.
  std::map<Flight, Mark> transfers_;
};

}  // namespace heddle::report
