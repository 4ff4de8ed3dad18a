// One thread's events, played into the run. An event that makes no sense where it comes is passed
// over: a partial trace lacks the ends of some streams, and a forked child's lacks their starts.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <unordered_map>
#include <vector>

#include "catalogue.hpp"
#include "graph_builder.hpp"

namespace heddle::report {

using Handle = GraphBuilder::Handle;

/// A loop or a region that is running.
struct Fork {
  Handle handle = 0;
  Id name = 0;
  Id parent = none;
  Id creator = none;
  std::uint16_t members = 0;  // None for a loop.
  std::ptrdiff_t absent = 0;

  std::vector<Id> arrivals{};  // The strands before the next barrier.
  std::size_t barriers = 0;
  Id last_barrier = none;
};

/// What all the threads' replays share.
struct Stage {
  Stage(Run& its_run, Cursor* process, Accesses accesses)
      : run(its_run),
        catalogue(process, run),
        ledger(run.cores),
        graph(run, ledger),
        keeps_accesses(accesses == Accesses::kept) {}

  /// Makes one if it is new.
  Id lane_of(Lane::Type type, std::uint64_t number, const std::string& name);
  /// The task that was spawned last with this handle.
  Id take_task(Handle handle);

  Run& run;
  Catalogue catalogue;
  Ledger ledger;
  GraphBuilder graph;
  bool keeps_accesses;

  std::unordered_map<Handle, Id> spawned;
  std::unordered_map<Handle, std::shared_ptr<Fork>> forks;
  std::map<std::pair<Lane::Type, std::uint64_t>, Id> lanes;
  std::size_t workers = 1;  // As far as the events have shown.
};

class ThreadReplay {
 public:
  /// The `crew`, if any, is the workers that can have work only while this thread has a task.
  ThreadReplay(Stage& stage, Id lane, trace::Role role, std::ptrdiff_t crew);

  void play(const Cursor& event);
  /// Ends whatever is running.
  void leave();

 private:
  struct Wait {
    trace::Reason reason = trace::Reason::tasks;
    Handle scope = 0;
    Nanoseconds start = 0;
    std::vector<Id> awaited{};
    std::shared_ptr<Fork> fork{};  // If it waits for its own loop or region.
    std::size_t barrier = 0;
    bool is_for_halos = false;
  };

  /// A task that has begun on this thread.
  struct Frame {
    Id task = none;
    Id name = 0;
    Category category = Category::task;
    Ledger::Reading reading{};  // At the start of the running strand.
    std::optional<Wait> wait{};
    bool follows_spawn = false;

    // For a member of a team.
    std::shared_ptr<Fork> team{};
    Id rank = 0;
    bool is_alone = false;  // Until the next barrier, what it does is no share of the team's work.
    std::optional<std::uint64_t> iterations{};  // Of the loop that it is in.
  };

  void spawn(const Cursor& event);
  void start(const Cursor& event);
  void join_fork(const Cursor& event);
  void end();
  void wait(const Cursor& event);
  void fork(const Cursor& event);
  void resume();
  void share(const Cursor& event);
  void wake();

  [[nodiscard]] bool is_running() const noexcept {
    return !frames_.empty() && !frames_.back().wait;
  }
  [[nodiscard]] State state() const noexcept;
  [[nodiscard]] Id last_strand() const noexcept;
  void keep_time() noexcept;
  void push(Frame frame);
  void pop();
  void mark_call(Id task);
  void open_strand();
  /// `next` is the name of what it goes on to create, if anything.
  void close_strand(Id next = Catalogue::program_name, std::optional<Cause> cause = {});
  void blame(const Frame& frame, const Strand& strand, Id next, std::optional<Cause> cause);
  void begin_wait(Wait wait);
  void end_wait();
  void pass_barrier(Frame& frame, const Wait& wait);
  void mark(Mark::Type type, Nanoseconds start, std::uint64_t detail = 0);

  Stage& stage_;
  Id lane_;
  std::ptrdiff_t crew_;
  std::vector<Frame> frames_;
  Nanoseconds timed_until_;
  std::optional<Nanoseconds> asleep_since_;
  std::optional<std::uint64_t> victim_;  // It counts as a steal only if a task comes of it.
};

}  // namespace heddle::report
