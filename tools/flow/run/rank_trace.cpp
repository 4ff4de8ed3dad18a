#include "run/rank_trace.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "files/files.hpp"

namespace heddle::flow {
namespace {

using report::Cursor;
using trace::Event;

/// None for a thread that serves a device.
std::optional<trace::Role> role_of(Cursor events) {
  if (!events.advance() || events.event() != Event::thread) {
    return std::nullopt;
  }
  return static_cast<trace::Role>(events.field(0));
}

bool creates_work(Cursor events) {
  bool creates = false;
  while (events.advance()) {
    creates = creates || events.event() == Event::spawn || events.event() == Event::fork;
  }
  return creates;
}

}  // namespace

void RankTrace::read(const std::filesystem::path& file, const workflow::Journal& journal) try {
  const std::string text = files::read_whole(file);
  const auto bytes = std::as_bytes(std::span(text));
  bytes_.assign(bytes.begin(), bytes.end());
  read_streams(journal);
  set_clock(journal);
} catch (const std::exception& fault) {
  fmt::print(stderr, "heddle: warning: the report leaves out {}: {}\n", file.native(),
             fault.what());
  *this = {};
}

void RankTrace::read_streams(const workflow::Journal& journal) {
  for (const auto& [number, events] : report::streams_of(bytes_)) {
    if (number == trace::process_stream) {
      read_process(events);
    } else if (role_of(events) == trace::Role::main) {
      find_calls(events, journal);
    } else if (creates_work(events) || role_of(events) != trace::Role::application) {
      other_threads.push_back(events);  // But not the coordinator's, which only waits.
    }
  }
  for (Cursor events : other_threads) {
    if (events.advance() && events.event() == Event::thread) {
      worker_numbers.insert(events.field(1));
    }
  }
}

void RankTrace::read_process(Cursor events) {
  process = events;
  while (events.advance()) {
    last_time = std::max(last_time, events.time());
    if (events.event() == Event::run) {
      workers = events.field(0);
    }
  }
}

void RankTrace::find_calls(Cursor events, const workflow::Journal& journal) {
  main_thread = events;
  std::vector<Call*> running;  // Null for a component's own task.
  while (events.advance()) {
    last_time = std::max(last_time, events.time());
    if (events.event() == Event::start && journal.starts.contains(events.field(0))) {
      running.push_back(&(calls_[events.field(0)] = {events.time()}));
    } else if (report::begins_work(events.event())) {
      running.push_back(nullptr);
    } else if (events.event() == Event::end && !running.empty()) {
      if (running.back() != nullptr) {
        running.back()->end = events.time();
      }
      running.pop_back();
    }
  }
}

/// Hosts share no clock, but a call lies between its order and its report. The report follows it
/// closely, while the order may be long before it, so the calls go as late as the reports allow.
void RankTrace::set_clock(const workflow::Journal& journal) {
  std::vector<Nanoseconds> least;
  std::vector<Nanoseconds> most;
  for (const auto& [task, call] : calls_) {
    least.push_back(journal.starts.at(task).time - call.start);
    if (call.end && journal.ends.contains(task)) {
      most.push_back(journal.ends.at(task).time - *call.end);
    }
  }
  if (least.empty()) {  // It has nothing to show, and no way to place that.
    main_thread.reset();
    other_threads.clear();
    last_time = 0;
    return;
  }
  offset = most.empty() ? std::ranges::max(least) : std::ranges::min(most);
  last_time += offset;
}

std::optional<RankTrace::Call> RankTrace::call_of(workflow::Digest task) const {
  const auto found = calls_.find(task);
  if (found == calls_.end()) {
    return std::nullopt;
  }
  const auto& [start, end] = found->second;
  return Call{start + offset, end ? std::optional(*end + offset) : std::nullopt};
}

}  // namespace heddle::flow
