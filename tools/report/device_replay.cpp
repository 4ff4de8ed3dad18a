#include "device_replay.hpp"

#include <algorithm>
#include <utility>

namespace heddle::report {
namespace {

Lane::Type lane_type_of(const Catalogue::Device& device) noexcept {
  if (device.rank == 0) {
    return Lane::Type::device;
  }
  return device.resource == trace::Resource::worker ? Lane::Type::remote_worker
                                                    : Lane::Type::remote_device;
}

Nanoseconds at_most(std::uint64_t given, Nanoseconds limit) noexcept {
  return static_cast<Nanoseconds>(std::min(given, static_cast<std::uint64_t>(limit)));
}

}  // namespace

void DeviceReplay::play(const Cursor& event, std::uint32_t stream) {
  switch (event.event()) {
    case trace::Event::launch:
      return launch(event);
    case trace::Event::land:
      return land(event);
    case trace::Event::transfer:
      return begin_transfer(event, stream);
    default:
      return end_transfer({event.field(0), event.field(0) == 0 ? stream : 0});
  }
}

void DeviceReplay::launch(const Cursor& event) {
  const Id device = event.field_below(1, stage_.catalogue.devices().size());
  const Launched launched{
      .task = stage_.take_task(event.field(0)), .device = device, .time = stage_.ledger.now()};
  stage_.graph.claim(launched.task);
  if (launched_.insert_or_assign(event.field(0), launched).second) {
    ++stage_.ledger.counts.on_devices;
  }
}

/// A device gives only the length, so the task is taken to have started as soon as it could. A rank
/// also says how long ago it ended, but not how long that news took to come.
void DeviceReplay::land(const Cursor& event) {
  const auto entry = launched_.extract(event.field(0));
  if (!entry) {
    return;
  }
  const auto [task, first_device, launch_time] = entry.mapped();
  const std::vector<Catalogue::Device>& devices = stage_.catalogue.devices();
  const Id number = first_device + event.field_below(2, devices.size() - first_device);
  const Id lane = stage_.lane_of(lane_type_of(devices[number]), number, devices[number].name);
  const Nanoseconds now = stage_.ledger.now();
  Nanoseconds start = std::max(launch_time, busy_until_[lane]);
  Nanoseconds length = at_most(event.field(1), now - start);
  if (devices[number].rank > 0) {
    length = at_most(event.field(1), now - launch_time);
    start = std::max(start, now - at_most(event.field(3), now) - length);
  }
  busy_until_[lane] = std::min(start + length, now);
  --stage_.ledger.counts.on_devices;

  Run& run = stage_.run;
  stage_.graph.begin_task(task);
  stage_.graph.add_strand(
      {.start = start, .length = length, .task = task, .name = run.tasks[task].name, .lane = lane});
  stage_.graph.end_task(task);
  run.lanes[lane].times[static_cast<std::size_t>(State::working)] += length;
  run.marks.push_back({Mark::Type::queued, lane, launch_time, start - launch_time, task});
}

void DeviceReplay::begin_transfer(const Cursor& event, std::uint32_t stream) {
  const Flight flight{event.field(3), event.field(3) == 0 ? stream : 0};
  end_transfer(flight);
  const std::vector<Catalogue::Device>& devices = stage_.catalogue.devices();
  const Id device = event.field_below(0, devices.size());
  const bool is_to_host = event.field(1) != 0;
  const std::string name = (is_to_host ? "copies from " : "copies to ") + devices[device].name;
  const std::uint64_t link =
      (std::uint64_t{flight.second} << 32U) + (2 * std::uint64_t{device}) + (is_to_host ? 1 : 0);
  transfers_[flight] = {.type = Mark::Type::transfer,
                        .lane = stage_.lane_of(Lane::Type::link, link, name),
                        .start = stage_.ledger.now(),
                        .detail = event.field(2)};
  ++stage_.ledger.counts.transfers;
}

/// Transfers that share a link are shown one after the other.
void DeviceReplay::end_transfer(Flight flight) {
  const auto entry = transfers_.extract(flight);
  if (!entry) {
    return;
  }
  Mark& ended = entry.mapped();
  const Nanoseconds now = stage_.ledger.now();
  ended.start = std::max(ended.start, std::exchange(busy_until_[ended.lane], now));
  ended.length = now - ended.start;
  Run& run = stage_.run;
  run.lanes[ended.lane].times[static_cast<std::size_t>(State::working)] += ended.length;
  run.bytes_moved += ended.detail;
  run.marks.push_back(ended);
  --stage_.ledger.counts.transfers;
}

}  // namespace heddle::report
