#include "run/rank_copy.hpp"

#include <fmt/format.h>

#include <utility>

namespace heddle::flow {
namespace {

using trace::Event;

/// Tasks and scopes are addresses, which need no more bits.
constexpr unsigned address_bits = 48;

}  // namespace

Renumbering::Renumbering(TraceWriter& writer, const RankTrace& from, std::uint64_t its_rank,
                         Nanoseconds job_start)
    : rank(its_rank),
      time(job_start + from.offset),
      handle(++writer.processes << address_bits),
      site(writer.sites),
      device(writer.devices),
      workers(from.worker_numbers) {
  for (std::optional<report::Cursor> event = from.process; event && event->advance();) {
    const trace::Row row = fields_of(*event);
    if (event->event() == Event::site) {
      writer.process.add(0, Event::site, {row[0], row[1], row[2], row[3], row[4]},
                         {event->text(0), event->text(1), event->text(2)});
      ++writer.sites;
    } else if (event->event() == Event::source) {
      writer.process.add(0, Event::source, {row[0], row[1]}, {event->text(0), event->text(1)});
    } else if (event->event() == Event::device) {
      writer.process.add(0, Event::device, {}, {fmt::format("rank {} {}", rank, event->text(0))});
      ++writer.devices;
    }
  }
}

trace::Row Renumbering::fields_of(const report::Cursor& event) const {
  trace::Row row = [&]() -> trace::Row {
    switch (event.event()) {
      case Event::source:
        return {site};
      case Event::thread:
        return {0, 0, rank + 1};
      case Event::spawn:
        return {handle, handle, site};
      case Event::hand_over:
        return {handle, handle};
      case Event::fork:
        return {handle, site};
      case Event::launch:
        return {handle, device};
      case Event::transfer:
        return {device};
      case Event::wait:
        return {event.field(0) != 0 ? handle : 0};
      case Event::start:
      case Event::member:
      case Event::piece:
      case Event::land:
        return {handle};
      default:
        return {};
    }
  }();
  for (std::size_t at = 0; at < row.size(); ++at) {
    row[at] += event.field(at);
  }
  if (event.event() == Event::thread || event.event() == Event::steal) {
    std::uint64_t& worker = row[event.event() == Event::thread ? 1 : 0];
    worker =
        static_cast<std::uint64_t>(std::distance(workers.begin(), workers.lower_bound(worker)));
  }
  return row;
}

void ThreadCopy::copy_until_call(workflow::Digest task, Nanoseconds latest) {
  while (from_.advance() && (from_.event() != Event::start || from_.field(0) != task)) {
    if (from_.event() != Event::thread) {
      copy_event(0, latest);
    }
  }
  is_in_pool_ = true;
}

void ThreadCopy::copy_call(Nanoseconds latest) {
  while (from_.advance()) {
    if (from_.event() == Event::end && depth_ == 0) {
      return;
    }
    copy_event(0, latest);
  }
  end_open_work(latest);
}

void ThreadCopy::copy_all(Nanoseconds earliest, Nanoseconds latest) {
  while (from_.advance()) {
    copy_event(earliest, latest);
  }
  end_open_work(latest);
  if (is_in_pool_) {
    to_.add(latest, Event::leave);
  }
}

void ThreadCopy::copy_event(Nanoseconds earliest, Nanoseconds latest) {
  const Nanoseconds time = std::clamp(from_.time() + added_.time, earliest, latest);
  const trace::Row row = added_.fields_of(from_);
  const trace::Fields fields{row[0], row[1], row[2], row[3]};
  if (from_.event() == Event::spawn) {
    to_.add(time, Event::spawn, fields, {from_.text(0)}, from_.accesses());
  } else {
    to_.add(time, from_.event(), fields, {}, from_.accesses());
  }
  note_open_work(row);
}

void ThreadCopy::note_open_work(const trace::Row& fields) {
  const Event event = from_.event();
  if (report::begins_work(event)) {
    ++depth_;
  } else if (event == Event::end && depth_ > 0) {
    --depth_;
  } else if (event == Event::thread || event == Event::leave) {
    is_in_pool_ = event == Event::thread;
  } else if (event == Event::spawn) {
    scopes_.insert(fields[1]);
  } else if (event == Event::wait && fields[1] == trace::field(trace::Reason::tasks)) {
    scopes_.erase(fields[0]);
  } else if (event == Event::launch) {
    launches_.insert(fields[0]);
  } else if (event == Event::land) {
    launches_.erase(fields[0]);
  } else if (event == Event::transfer) {
    transfers_.insert(fields[3]);
  } else if (event == Event::arrive) {
    transfers_.erase(fields[0]);
  }
}

/// A wait that ends cancels the tasks of its scope that have not started.
void ThreadCopy::end_open_work(Nanoseconds time) {
  for (const std::uint64_t task : std::exchange(launches_, {})) {
    to_.add(time, Event::land, {task, 0, 0, 0});
  }
  for (const std::uint64_t tag : std::exchange(transfers_, {})) {
    to_.add(time, Event::arrive, {tag});
  }
  if (!is_in_pool_) {
    return;
  }
  for (const std::uint64_t scope : std::exchange(scopes_, {})) {
    to_.add(time, Event::resume);
    to_.add(time, Event::wait, {scope, trace::field(trace::Reason::tasks)});
    to_.add(time, Event::resume);
  }
  for (; depth_ > 0; --depth_) {
    to_.add(time, Event::end);
  }
}

}  // namespace heddle::flow
