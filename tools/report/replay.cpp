// Plays all of a trace's streams together, in order of time.
#include <algorithm>
#include <list>
#include <numeric>
#include <optional>
#include <utility>

#include "device_replay.hpp"
#include "thread_replay.hpp"

namespace heddle::report {
namespace {

using trace::Event;

struct Player {
  std::uint32_t number;
  Cursor* cursor;
  Nanoseconds due = 0;
  std::optional<ThreadReplay> thread{};
};

/// Where the clock cannot tell events apart, what ends goes before what may have waited for it.
bool may_follow_another(Event event) noexcept {
  return event == Event::resume || event == Event::launch || begins_work(event);
}

constexpr auto is_later = [](const Player* one, const Player* other) {
  if (one->due != other->due) {
    return one->due > other->due;
  }
  return std::pair(may_follow_another(one->cursor->event()), one->number) >
         std::pair(may_follow_another(other->cursor->event()), other->number);
};

class Replay {
 public:
  Replay(Run& run, std::map<std::uint32_t, Cursor>& streams, Accesses accesses)
      : stage_(run, process_of(streams), accesses) {
    for (auto& [number, cursor] : streams) {
      if (number != trace::process_stream && cursor.advance()) {
        // The main thread has been running since the start, although it joins the pool later.
        const bool is_main = cursor.event() == Event::thread &&
                             cursor.field(0) == static_cast<std::uint64_t>(trace::Role::main);
        queue_.push_back(
            &players_.emplace_back(Player{number, &cursor, is_main ? 0 : cursor.time()}));
      }
    }
    std::ranges::make_heap(queue_, is_later);
  }

  void play_all(std::size_t bytes) {
    stage_.graph.reserve(bytes / 16);
    while (!queue_.empty()) {
      std::ranges::pop_heap(queue_, is_later);
      Player& player = *queue_.back();
      queue_.pop_back();
      stage_.ledger.advance(player.due);
      play_late_spawn(*player.cursor);
      play(player);
    }
    finish();
  }

 private:
  static Cursor* process_of(std::map<std::uint32_t, Cursor>& streams) {
    const auto found = streams.find(trace::process_stream);
    return found != streams.end() ? &found->second : nullptr;
  }

  /// A thief can start a task before its creator has noted the spawn, which is then that thread's
  /// very next event.
  void play_late_spawn(const Cursor& next) {
    const bool starts = next.event() == Event::start || next.event() == Event::launch;
    if (!starts || stage_.spawned.contains(next.field(0))) {
      return;
    }
    const auto creator = std::ranges::find_if(queue_, [&](const Player* other) {
      return other->cursor->event() == Event::spawn && other->cursor->field(0) == next.field(0);
    });
    if (creator != queue_.end()) {
      Player& player = **creator;
      queue_.erase(creator);
      std::ranges::make_heap(queue_, is_later);
      play(player);
    }
  }

  Id lane_for(const Cursor& thread) {
    const std::string worker = "worker " + std::to_string(thread.field(1));
    const std::uint64_t ranks = thread.field_below(2, std::size_t{1} << 31U);
    if (ranks == 0) {
      return stage_.lane_of(Lane::Type::worker, thread.field(1), worker);
    }
    Run& run = stage_.run;
    run.ranks = std::max(run.ranks, ranks);
    if (!std::exchange(run.is_workflow, true)) {
      stage_.workers = stage_.catalogue.pool_size();
      stage_.ledger.counts.unassigned = static_cast<std::ptrdiff_t>(stage_.workers);
    }
    const Id lane = stage_.lane_of(Lane::Type::worker, (ranks << 32U) + thread.field(1),
                                   "rank " + std::to_string(ranks - 1) + " " + worker);
    run.lanes[lane].rank = ranks - 1;
    return lane;
  }

  /// Plays its next event, and queues it for the one after.
  void play(Player& player) {
    Cursor& event = *player.cursor;
    if (DeviceReplay::plays(event.event())) {
      devices_.play(event, player.number);
    } else if (player.thread) {
      player.thread->play(event);
      if (event.event() == Event::leave) {
        player.thread.reset();  // Another may take its lane.
      }
    } else if (event.event() == Event::thread) {
      player.thread.emplace(stage_, lane_for(event),
                            static_cast<trace::Role>(event.field_below(0, 3)),
                            event.field_below(3, most_processors));
    } else {
      event.reject("an event is in the wrong stream");
    }
    if (event.advance()) {
      player.due = event.time();
      queue_.push_back(&player);
      std::ranges::push_heap(queue_, is_later);
    }
  }

  void finish() {
    Run& run = stage_.run;
    stage_.ledger.advance(run.length);
    run.length = stage_.ledger.now();
    for (Player& player : players_) {
      if (player.thread) {
        player.thread->leave();
      }
    }
    for (Lane& lane : run.lanes) {
      const State rest = lane.type == Lane::Type::worker ? State::asleep : State::idle;
      const Nanoseconds known = std::reduce(lane.times.begin(), lane.times.end());
      lane.times[static_cast<std::size_t>(rest)] += std::max<Nanoseconds>(run.length - known, 0);
    }
    run.workers = std::max(stage_.workers, stage_.ledger.most_working);
    stage_.catalogue.sort_into_kinds(run);
    stage_.ledger.settle(run);
    measure(run);
  }

  Stage stage_;
  DeviceReplay devices_{stage_};
  std::list<Player> players_;
  std::vector<Player*> queue_;
};

}  // namespace

Run replay(std::span<const std::byte> trace, Accesses accesses) {
  std::map<std::uint32_t, Cursor> streams = streams_of(trace);
  Run run;
  Replay(run, streams, accesses).play_all(trace.size());
  return run;
}

}  // namespace heddle::report
