#include "device_replay.hpp"

#include <algorithm>
#include <utility>

namespace heddle::report {

void DeviceReplay::play(const Cursor& event) {
  switch (event.event()) {
    case trace::Event::launch:
      return launch(event);
    case trace::Event::land:
      return land(event);
    case trace::Event::transfer:
      return begin_transfer(event);
    case trace::Event::arrive:
      return end_transfer();
    default:
      event.reject("an event is in the wrong stream");
  }
}

void DeviceReplay::launch(const Cursor& event) {
  const std::vector<std::string>& devices = stage_.catalogue.devices();
  const Id device = event.field_below(1, devices.size());
  const Launched launched{.task = stage_.take_task(event.field(0)),
                          .lane = stage_.lane_of(Lane::Type::device, device, devices[device]),
                          .time = stage_.ledger.now()};
  stage_.graph.claim(launched.task);
  if (launched_.insert_or_assign(event.field(0), launched).second) {
    ++stage_.ledger.counts.on_devices;
  }
}

/// Only its length is known. It is taken to have started as soon as the device was free.
void DeviceReplay::land(const Cursor& event) {
  const auto entry = launched_.extract(event.field(0));
  if (!entry) {
    return;
  }
  const auto [task, lane, launch_time] = entry.mapped();
  const Nanoseconds start = std::max(launch_time, busy_until_);
  const auto most = static_cast<std::uint64_t>(stage_.ledger.now() - start);
  const auto length = static_cast<Nanoseconds>(std::min(event.field(1), most));
  busy_until_ = start + length;
  --stage_.ledger.counts.on_devices;

  Run& run = stage_.run;
  stage_.graph.begin_task(task);
  stage_.graph.add_strand(
      {.start = start, .length = length, .task = task, .name = run.tasks[task].name, .lane = lane});
  stage_.graph.end_task(task);
  run.lanes[lane].times[static_cast<std::size_t>(State::working)] += length;
  run.marks.push_back({Mark::Type::queued, lane, launch_time, start - launch_time, task});
}

void DeviceReplay::begin_transfer(const Cursor& event) {
  end_transfer();
  const std::vector<std::string>& devices = stage_.catalogue.devices();
  const std::string& device = devices[event.field_below(0, devices.size())];
  const std::string name = (event.field(1) != 0 ? "copies from " : "copies to ") + device;
  transfer_ = {.type = Mark::Type::transfer,
               .lane = stage_.lane_of(Lane::Type::link, stream_, name),
               .start = stage_.ledger.now(),
               .detail = event.field(2)};
  ++stage_.ledger.counts.transfers;
}

void DeviceReplay::end_transfer() {
  if (std::optional<Mark> ended = std::exchange(transfer_, {})) {
    Run& run = stage_.run;
    ended->length = stage_.ledger.now() - ended->start;
    run.lanes[ended->lane].times[static_cast<std::size_t>(State::working)] += ended->length;
    run.bytes_moved += ended->detail;
    run.marks.push_back(*ended);
    --stage_.ledger.counts.transfers;
  }
}

}  // namespace heddle::report
