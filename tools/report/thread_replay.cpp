#include "thread_replay.hpp"

#include <algorithm>
#include <limits>
#include <utility>

namespace heddle::report {
namespace {

using trace::Event;
using trace::Reason;

constexpr std::size_t widest = std::numeric_limits<std::uint16_t>::max();
/// Workers that stay idle through a shorter piece of a loop had no time to take a part.
constexpr Nanoseconds long_piece = 100'000;

bool is_for_lock(Reason reason) noexcept {
  return reason == Reason::lock || reason == Reason::turn;
}

}  // namespace

Id Stage::lane_of(Lane::Type type, std::uint64_t number, const std::string& name) {
  const auto [entry, is_new] = lanes.try_emplace({type, number}, static_cast<Id>(run.lanes.size()));
  if (is_new) {
    run.lanes.push_back({.type = type, .name = name});
  }
  return entry->second;
}

Id Stage::take_task(Handle handle) {
  const auto entry = spawned.extract(handle);
  return entry ? entry.mapped() : graph.add_free_task({.name = Catalogue::unknown_name}, none);
}

ThreadReplay::ThreadReplay(Stage& stage, Id lane, trace::Role role, std::ptrdiff_t crew)
    : stage_(stage), lane_(lane), crew_(crew), timed_until_(stage.ledger.now()) {
  if (role != trace::Role::worker) {
    stage_.catalogue.count(Catalogue::program_name);
    push({.task = stage_.graph.add_free_task({.name = Catalogue::program_name}, none),
          .name = Catalogue::program_name,
          .category = Category::program});
  }
}

void ThreadReplay::play(const Cursor& event) {
  keep_time();
  switch (event.event()) {
    case Event::spawn:
      return spawn(event);
    case Event::start:
      return start(event);
    case Event::member:
    case Event::piece:
      return join_fork(event);
    case Event::end:
      return end();
    case Event::wait:
      return wait(event);
    case Event::fork:
      return fork(event);
    case Event::resume:
      return resume();
    case Event::share:
      return share(event);
    case Event::hand_over:
      return stage_.graph.hand_over(event.field(0), event.field(1));
    case Event::steal:
      victim_ = event.field(0);
      return;
    case Event::sleep:
      asleep_since_ = stage_.ledger.now();
      return;
    case Event::wake:
      return wake();
    case Event::leave:
      return leave();
    default:
      event.reject("an event is in the wrong stream");
  }
}

// Tasks.

void ThreadReplay::spawn(const Cursor& event) {
  const Id site = event.field_below(2, stage_.catalogue.site_count());
  if (stage_.catalogue.construct_of(site) == trace::Construct::task) {
    stage_.workers = std::max(stage_.workers, stage_.catalogue.pool_size());
  }
  const Task task{.name = stage_.catalogue.name(site, event.text(0)),
                  .parent = frames_.empty() ? none : frames_.back().task,
                  .priority = static_cast<std::int32_t>(event.field(3))};
  const Id id = stage_.graph.add_task(event.field(1), task, last_strand(), event.accesses());
  stage_.spawned[event.field(0)] = id;
  if (stage_.keeps_accesses && !event.accesses().empty()) {
    stage_.run.accesses[id].assign(event.accesses().begin(), event.accesses().end());
  }
  if (!is_running()) {
    return;
  }
  Frame& creator = frames_.back();
  creator.is_alone = true;
  const Cause if_creating = stage_.graph.is_ready(id) ? Cause::creator : Cause::dependences;
  close_strand(task.name, creator.follows_spawn ? std::optional(if_creating) : std::nullopt);
  open_strand();
  creator.follows_spawn = true;
}

void ThreadReplay::start(const Cursor& event) {
  const Id task = stage_.take_task(event.field(0));
  push({.task = task, .name = stage_.run.tasks[task].name});
}

void ThreadReplay::join_fork(const Cursor& event) {
  const auto found = stage_.forks.find(event.field(0));
  if (found == stage_.forks.end()) {
    push({.task = stage_.graph.add_free_task({.name = Catalogue::unknown_name}, none),
          .name = Catalogue::unknown_name});
    return;
  }
  Fork& fork = *found->second;
  const Task task{.name = fork.name, .parent = fork.parent};
  if (event.event() == Event::piece) {
    push({.task = stage_.graph.add_part(fork.handle, task, fork.creator),
          .name = fork.name,
          .category = Category::loop});
    stage_.run.strands.back().width =
        static_cast<std::uint16_t>(std::clamp<std::uint64_t>(event.field(1), 1, widest));
    return;
  }
  if (fork.absent > 0) {
    --fork.absent;
    --stage_.ledger.counts.absent;
    --stage_.ledger.counts.in_teams;
  }
  push({.task = stage_.graph.add_free_task(task, fork.creator),
        .name = fork.name,
        .category = Category::region,
        .team = found->second,
        .rank = event.field_below(1, widest)});
}

void ThreadReplay::push(Frame frame) {
  if (is_running()) {
    begin_wait({.reason = Reason::room});
    frames_.back().wait->scope = none;  // Nothing will resume it but this task's end.
  }
  if (const std::optional<std::uint64_t> victim = std::exchange(victim_, {})) {
    ++stage_.run.lanes[lane_].steals;
    mark(Mark::Type::steal, stage_.ledger.now(), *victim);
  }
  stage_.graph.begin_task(frame.task);
  stage_.ledger.counts.unassigned -= frames_.empty() ? crew_ : 0;
  frames_.push_back(std::move(frame));
  open_strand();
}

void ThreadReplay::pop() {
  if (frames_.size() == 1 && crew_ > 0) {
    stage_.ledger.counts.unassigned += crew_;
    mark_call(frames_.back().task);
  }
  frames_.pop_back();
}

/// The rank's own lane shows a workflow's task whole, however its insides break it up.
void ThreadReplay::mark_call(Id task) {
  Run& run = stage_.run;
  const std::size_t rank = run.lanes[lane_].rank;
  const Id lane = stage_.lane_of(Lane::Type::rank, rank, "rank " + std::to_string(rank));
  const Nanoseconds start = run.strands[run.tasks[task].first_strand].start;
  const Nanoseconds length = stage_.ledger.now() - start;
  run.lanes[lane].rank = rank;
  run.lanes[lane].times[static_cast<std::size_t>(State::working)] += length;
  run.marks.push_back({Mark::Type::call, lane, start, length, task});
}

void ThreadReplay::end() {
  if (frames_.empty() || frames_.back().category == Category::program) {
    return;
  }
  Frame& frame = frames_.back();
  if (frame.wait) {
    end_wait();
  }
  close_strand();
  if (frame.team != nullptr) {
    const Task& member = stage_.run.tasks[frame.task];
    mark(Mark::Type::region, stage_.run.strands[member.first_strand].start, member.name);
  }
  stage_.graph.end_task(frame.task);
  pop();
  if (!frames_.empty() && frames_.back().wait && frames_.back().wait->scope == none) {
    end_wait();
  }
}

// Waits.

void ThreadReplay::wait(const Cursor& event) {
  Wait wait{.reason = static_cast<Reason>(event.field_below(1, trace::reason_limit)),
            .scope = event.field(0)};
  wait.is_for_halos = wait.reason == Reason::data && wait.scope == 0;
  if (wait.reason == Reason::data && !wait.is_for_halos) {
    wait.awaited = stage_.graph.conflicts(wait.scope, event.accesses());
  }
  if (is_running()) {
    begin_wait(std::move(wait));
  }
}

void ThreadReplay::fork(const Cursor& event) {
  const Id name = stage_.catalogue.name(event.field_below(1, stage_.catalogue.site_count()), "");
  const auto members = static_cast<std::uint16_t>(event.field_below(2, widest));
  if (!is_running()) {
    return;
  }
  const auto begun = std::make_shared<Fork>(Fork{.handle = event.field(0),
                                                 .name = name,
                                                 .parent = frames_.back().task,
                                                 .creator = last_strand(),
                                                 .members = members,
                                                 .absent = members});
  stage_.forks[begun->handle] = begun;
  stage_.workers =
      std::max<std::size_t>(stage_.workers, members > 0 ? members : stage_.catalogue.pool_size());
  stage_.ledger.counts.absent += members;
  stage_.ledger.counts.in_teams += members;
  begin_wait({.scope = begun->handle, .fork = begun});
}

void ThreadReplay::begin_wait(Wait wait) {
  Frame& frame = frames_.back();
  close_strand(wait.fork != nullptr ? wait.fork->name : Catalogue::program_name);
  wait.start = stage_.ledger.now();
  if (wait.reason == Reason::barrier && frame.team != nullptr) {
    frame.team->arrivals.push_back(last_strand());
    wait.barrier = frame.team->barriers;
  }
  stage_.ledger.counts.in_teams += wait.reason == Reason::barrier ? 1 : 0;
  stage_.ledger.counts.locked += is_for_lock(wait.reason) ? 1 : 0;
  stage_.ledger.counts.awaiting_halos += wait.is_for_halos ? 1 : 0;
  frame.follows_spawn = frame.follows_spawn && wait.reason == Reason::room;
  frame.wait = std::move(wait);
}

void ThreadReplay::resume() {
  if (!frames_.empty() && frames_.back().wait) {
    end_wait();
  }
}

void ThreadReplay::end_wait() {
  Frame& frame = frames_.back();
  const Wait wait = *std::exchange(frame.wait, std::nullopt);
  Ledger::Counts& counts = stage_.ledger.counts;
  victim_.reset();
  counts.awaiting_halos -= wait.is_for_halos ? 1 : 0;
  if (wait.reason == Reason::barrier) {
    --counts.in_teams;
    pass_barrier(frame, wait);
  } else if (is_for_lock(wait.reason)) {
    --counts.locked;
    mark(Mark::Type::lock, wait.start, frame.name);
    if (frame.team != nullptr) {
      stage_.ledger.delay_member(frame.name, frame.rank, stage_.ledger.now() - wait.start);
    }
  } else if (wait.reason == Reason::tasks) {
    stage_.graph.follow_scope(wait.scope);
  }
  stage_.graph.follow_tasks(wait.awaited);
  if (Fork* fork = wait.fork.get()) {
    stage_.graph.follow(fork->last_barrier);
    if (fork->members == 0 || fork->absent < fork->members) {  // A team may fail to start.
      stage_.catalogue.count(fork->name);
    }
    counts.absent -= fork->absent;
    counts.in_teams -= std::exchange(fork->absent, 0);
    stage_.forks.erase(fork->handle);
  }
  open_strand();
}

/// The first member to leave makes the barrier's join.
void ThreadReplay::pass_barrier(Frame& frame, const Wait& wait) {
  mark(Mark::Type::barrier, wait.start);
  Fork* team = frame.team.get();
  if (team == nullptr) {
    return;
  }
  if (wait.barrier == team->barriers) {
    stage_.graph.follow_scope(team->handle);
    for (const Id arrival : std::exchange(team->arrivals, {})) {
      stage_.graph.follow(arrival);
    }
    team->last_barrier =
        stage_.graph.add_strand({.start = stage_.ledger.now(), .name = Catalogue::join_name});
    ++team->barriers;
    ++stage_.run.barrier_count;
  }
  stage_.graph.follow(team->last_barrier);
  frame.name = team->name;
  frame.is_alone = false;
  frame.iterations.reset();
}

void ThreadReplay::share(const Cursor& event) {
  constexpr std::array<std::string_view, 5> labels{"", "single", "static loop", "dynamic loop",
                                                   "master"};
  const auto what = static_cast<trace::Share>(event.field_below(0, labels.size()));
  if (!is_running() || frames_.back().team == nullptr) {
    return;
  }
  Frame& frame = frames_.back();
  close_strand();
  frame.name = stage_.catalogue.relabel(frame.team->name, labels[event.field(0)]);
  frame.is_alone = what == trace::Share::single || what == trace::Share::master;
  frame.iterations = what != trace::Share::nothing ? std::optional(event.field(1)) : std::nullopt;
  if (frame.is_alone || (frame.rank == 0 && what != trace::Share::nothing)) {
    stage_.catalogue.count(frame.name);
  }
  open_strand();
}

void ThreadReplay::wake() {
  victim_.reset();
  if (const std::optional<Nanoseconds> since = std::exchange(asleep_since_, {})) {
    mark(Mark::Type::sleep, *since);
  }
}

void ThreadReplay::leave() {
  keep_time();
  wake();
  for (; !frames_.empty(); pop()) {
    if (frames_.back().wait) {
      frames_.back().wait->reason =
          is_for_lock(frames_.back().wait->reason) ? Reason::lock : Reason::room;
      end_wait();
    }
    close_strand();
  }
  asleep_since_ = stage_.ledger.now();
}

// Strands and time.

Id ThreadReplay::last_strand() const noexcept {
  return frames_.empty() ? none : stage_.run.tasks[frames_.back().task].last_strand;
}

void ThreadReplay::open_strand() {
  Frame& frame = frames_.back();
  stage_.graph.follow(last_strand());
  stage_.graph.add_strand(
      {.start = stage_.ledger.now(), .task = frame.task, .name = frame.name, .lane = lane_});
  frame.reading = stage_.ledger.reading();
  ++stage_.ledger.counts.working;
}

void ThreadReplay::close_strand(Id next, std::optional<Cause> cause) {
  const Frame& frame = frames_.back();
  Strand& strand = stage_.run.strands[last_strand()];
  strand.length = stage_.ledger.now() - strand.start;
  strand.team = frame.team != nullptr && !frame.is_alone ? frame.team->members : 0;
  if (strand.team != 0) {
    // A region's own code may be a static loop of any length, which GCC does not tell of.
    const std::uint64_t own =
        frame.iterations ? (std::max<std::uint64_t>(*frame.iterations, 1) - 1) / strand.team + 1
                         : widest;
    strand.width = static_cast<std::uint16_t>(std::min<std::uint64_t>(own, widest));
  } else if (next != Catalogue::program_name) {
    strand.width = 1;  // It ends within the piece's first step.
  }
  --stage_.ledger.counts.working;
  blame(frame, strand, next, cause);
}

void ThreadReplay::blame(const Frame& frame, const Strand& strand, Id next,
                         std::optional<Cause> cause) {
  Ledger& ledger = stage_.ledger;
  const Ledger::Amount with_blocked = ledger.reading().with_blocked - frame.reading.with_blocked;
  const Ledger::Amount alone = ledger.reading().alone - frame.reading.alone;
  Ledger::Amount all = alone;
  all += with_blocked;
  if (cause) {
    stage_.run.creator_steps += cause == Cause::creator && all.wall > 0 ? 1U : 0U;
    ledger.charge(*cause, next, all);
  } else if (frame.category == Category::task) {
    const bool has_enough = stage_.graph.siblings_of(frame.task) >= stage_.workers &&
                            stage_.run.predecessors_of_task(frame.task).empty();
    ledger.charge(Cause::dependences, frame.name, with_blocked);
    ledger.charge(has_enough ? Cause::imbalance : Cause::dependences, frame.name, alone);
  } else if (frame.category == Category::loop) {
    ledger.charge(strand.length >= long_piece ? Cause::imbalance : Cause::overhead, frame.name,
                  all);
  } else if (strand.team != 0) {
    ledger.charge_team(frame.name, frame.rank, strand.length, all);
  } else {
    ledger.charge(Cause::serial, frame.name != Catalogue::program_name ? frame.name : next, all);
  }
}

State ThreadReplay::state() const noexcept {
  if (is_running()) {
    return State::working;
  }
  const Reason reason = frames_.empty() ? Reason::tasks : frames_.back().wait->reason;
  if (reason == Reason::barrier || is_for_lock(reason)) {
    return reason == Reason::barrier ? State::barrier : State::lock;
  }
  return asleep_since_ ? State::asleep : State::idle;
}

void ThreadReplay::keep_time() noexcept {
  const Nanoseconds now = stage_.ledger.now();
  stage_.run.lanes[lane_].times[static_cast<std::size_t>(state())] +=
      now - std::exchange(timed_until_, now);
}

void ThreadReplay::mark(Mark::Type type, Nanoseconds start, std::uint64_t detail) {
  stage_.run.marks.push_back({type, lane_, start, stage_.ledger.now() - start, detail});
}

}  // namespace heddle::report
