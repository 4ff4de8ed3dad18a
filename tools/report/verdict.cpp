#include "verdict.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <optional>

#include "text.hpp"

namespace heddle::report {
namespace {

/// A cause is told if it takes this much of the workers' time, and a time that a person could miss.
constexpr double least_share = 0.10;
constexpr double least_wall_seconds = 0.002;
/// If all the causes together take this much, the largest is told even so.
constexpr double least_total_share = 0.25;

/// Below these, the cost of creating, moving and tracing the work is a large part of it.
constexpr double small_task_seconds = 5e-6;
constexpr double small_loop_seconds = 50e-6;
/// A creator that needs no more for each task is doing nothing but create.
constexpr double quick_spawn_seconds = 2e-6;

class Judge {
 public:
  explicit Judge(const Run& run) : run_(run), small_(most_numerous_small_kind()) {}

  [[nodiscard]] std::vector<Finding> findings() const {
    if (std::optional<Finding> lack = too_little_recorded()) {
      return {*lack};
    }
    if (std::optional<Finding> crowding = too_many_threads()) {
      return {*crowding};  // It distorts every other figure.
    }
    std::vector all{overhead(),       too_little_parallelism(),
                    serial_section(), slow_creator(),
                    imbalance(),      barrier_waits(),
                    lock_waits(),     transfers(),
                    halo_waits(),     run_.is_workflow ? ranks_without_tasks() : idle_ranks()};
    std::ranges::sort(all, std::greater{}, &Finding::share);
    double total = 0;
    for (const Finding& finding : all) {
      total += finding.share;
    }
    const double least =
        total >= least_total_share ? std::min(least_share, all.front().share) : least_share;
    std::erase_if(all, [&](const Finding& finding) {
      return finding.share < least || finding.share * seconds(run_.length) < least_wall_seconds;
    });
    return all.empty() ? std::vector{nothing_wrong()} : all;
  }

 private:
  [[nodiscard]] double share_of(Cause cause) const {
    return run_.length > 0 ? run_.loss(cause).seconds / run_.capacity() : 0;
  }
  [[nodiscard]] std::string cost_of(Cause cause) const {
    return percent_text(share_of(cause)) + " of the workers' time";
  }
  [[nodiscard]] const Kind& culprit_of(Cause cause) const {
    const Id culprit = run_.loss(cause).culprit;
    return run_.kinds[culprit != none ? culprit : 0];
  }

  [[nodiscard]] const Kind* most_numerous_small_kind() const {
    const Kind* found = nullptr;
    for (const Kind& kind : run_.kinds) {
      const double limit =
          kind.category == Category::task ? small_task_seconds : small_loop_seconds;
      const bool is_small = kind.category == Category::task || kind.category == Category::loop;
      if (is_small && kind.count >= 100 && kind.mean_seconds() < limit &&
          (found == nullptr || kind.count > found->count)) {
        found = &kind;
      }
    }
    return found;
  }

  [[nodiscard]] double seconds_per_spawn() const {
    return run_.loss(Cause::creator).wall /
           static_cast<double>(std::max<std::size_t>(run_.creator_steps, 1));
  }
  /// Then the fault is the tasks', and not their creator's.
  [[nodiscard]] bool creator_is_quick() const {
    return small_ != nullptr && seconds_per_spawn() < quick_spawn_seconds;
  }

  [[nodiscard]] bool is_short() const {
    return seconds(run_.length) < least_wall_seconds / least_share;
  }

  [[nodiscard]] std::optional<Finding> too_little_recorded() const {
    const auto is_parallel_work = [](const Kind& kind) {
      return kind.category != Category::program && kind.work > 0;
    };
    if (!run_.is_partial || (!is_short() && std::ranges::any_of(run_.kinds, is_parallel_work))) {
      return std::nullopt;
    }
    return Finding{
        .id = "too_little_recorded",
        .title = "Too little was recorded",
        .evidence =
            fmt::format("The trace breaks off after {} and {}, which allows no verdict.",
                        time_text(seconds(run_.length)), count_text(run_.task_count, "task")),
        .advice =
            "Record a run that ends, or one that goes on for longer: up to 100 ms before a "
            "crash are lost."};
  }

  [[nodiscard]] std::optional<Finding> too_many_threads() const {
    const double crowded = run_.length > 0 ? seconds(run_.crowded) / seconds(run_.length) : 0;
    const double waiting = share_of(Cause::overhead) + share_of(Cause::barriers);
    if (run_.workers <= run_.cores || std::max(crowded, waiting) < least_share) {
      return std::nullopt;
    }
    const std::string remedy =
        run_.is_workflow
            ? fmt::format("Keep --ranks times HEDDLE_THREADS within {}", run_.cores)
            : fmt::format("Set HEDDLE_THREADS and OMP_NUM_THREADS to {} or leave them unset",
                          run_.cores);
    return Finding{
        .id = "too_many_threads",
        .title = "Too many threads for the cores",
        .evidence = fmt::format(
            "{} shared {}. More threads than cores were at work for {} of the run, so the times "
            "here include waits for a core.",
            count_text(run_.workers, "thread"), count_text(run_.cores, "core"),
            percent_text(crowded)),
        .advice = fmt::format("{}, and look for num_threads clauses and nested regions.", remedy),
        .share = 1 - (static_cast<double>(run_.cores) / static_cast<double>(run_.workers))};
  }

  [[nodiscard]] Finding overhead() const {
    if (small_ == nullptr) {
      return {.id = "slow_pickup",
              .title = "Ready work waited for a worker",
              .evidence =
                  fmt::format("{} passed while there was work to start.", cost_of(Cause::overhead)),
              .advice =
                  "See whether other programs had the cores. If not, the workers were asleep, "
                  "or in waits that may not run that work: create it sooner, and wait less often.",
              .share = share_of(Cause::overhead)};
    }
    const bool is_loop = small_->category == Category::loop;
    const double share =
        share_of(Cause::overhead) + (creator_is_quick() ? share_of(Cause::creator) : 0);
    return {.id = "tasks_too_small",
            .title = is_loop ? "The loops are too small" : "The tasks are too small",
            .evidence = fmt::format(
                "{} ran {} and took {} on average, tracing included. {} of the workers' time went "
                "on creating, finding and waiting for such work.",
                place_of(*small_), count_text(small_->count, "time"),
                time_text(small_->mean_seconds()), percent_text(share)),
            .advice = is_loop
                          ? "Make an outer loop the parallel one, or merge neighbouring loops."
                          : "Give each task 10 µs or more: take a block of items at a time, stop "
                            "a recursion sooner, or use a parallel loop.",
            .share = share};
  }

  [[nodiscard]] Finding turn_taking() const {
    return {
        .id = "too_little_parallelism",
        .title = "Too little parallelism",
        .evidence = fmt::format(
            "For {} no task could start. Tasks such as {} take turns on commutative data for "
            "{} of the {} of work, so no number of workers gives more than {:.1f}x.",
            cost_of(Cause::dependences), place_of(run_.kinds[run_.turn_taker]),
            time_text(seconds(run_.longest_turns)), time_text(seconds(run_.work)),
            seconds(run_.work) / seconds(run_.longest_turns)),
        .advice = "Use reduce instead, or move the update of that data to a short task of its own.",
        .share = share_of(Cause::dependences)};
  }

  [[nodiscard]] Finding too_little_parallelism() const {
    if (run_.longest_turns > run_.critical_path) {
      return turn_taking();
    }
    const Kind& chief = *std::ranges::max_element(run_.kinds, {}, &Kind::critical);
    const double path = std::max(seconds(run_.critical_path), 1e-9);
    return {.id = "too_little_parallelism",
            .title = "Too little parallelism",
            .evidence = fmt::format(
                "For {} no task was ready, mostly while {} ran. The critical path takes {} of the "
                "{} of work, so no number of workers gives more than {:.1f}x. {} of that path is "
                "in {}.",
                cost_of(Cause::dependences), place_of(culprit_of(Cause::dependences)),
                time_text(path), time_text(seconds(run_.work)), seconds(run_.work) / path,
                percent_text(seconds(chief.critical) / path), place_of(chief)),
            .advice =
                "Declare only what each task touches, and use in, commutative or reduce where "
                "the order is free. Remove waits between steps, or split the path's tasks.",
            .share = share_of(Cause::dependences)};
  }

  [[nodiscard]] Finding serial_section() const {
    const Loss& loss = run_.loss(Cause::serial);
    const Kind& next = culprit_of(Cause::serial);
    std::string where = "before " + place_of(next);
    if (next.category == Category::program) {
      where = "after the last task or region, or just before a wait";
    } else if (next.name.starts_with("single in ") || next.name.starts_with("master in ")) {
      where = "in " + place_of(next);
    }
    return {.id = "serial_section",
            .title = "A serial section",
            .evidence = fmt::format(
                "One thread ran alone for {} of the {}, which cost {}. {} of that was {}.",
                time_text(loss.wall), time_text(seconds(run_.length)), cost_of(Cause::serial),
                percent_text(loss.seconds > 0 ? loss.culprits / loss.seconds : 0), where),
            .advice =
                "Make that code tasks or a parallel loop, or make it a task that overlaps with "
                "the others.",
            .share = share_of(Cause::serial)};
  }

  [[nodiscard]] Finding slow_creator() const {
    const Kind& created = culprit_of(Cause::creator);
    return {.id = "slow_creator",
            .title = "One slow creator",
            .evidence = fmt::format(
                "For {} the next task had not been created yet. Its creator took {} between tasks, "
                "and a task of {} takes {}.",
                cost_of(Cause::creator), time_text(seconds_per_spawn()), place_of(created),
                time_text(created.mean_seconds())),
            .advice =
                "Move the work that is done between spawns into the tasks, or create the tasks "
                "from several tasks.",
            .share = creator_is_quick() ? 0 : share_of(Cause::creator)};
  }

  [[nodiscard]] Finding imbalance() const {
    const Kind& kind = culprit_of(Cause::imbalance);
    Finding finding{
        .id = "imbalance",
        .title = "The work is uneven",
        .evidence = fmt::format("{} went on waiting for the last part of {} to end.",
                                cost_of(Cause::imbalance), place_of(kind)),
        .advice =
            "Split the longest tasks, or start them first by creating them first or with a "
            "priority.",
        .share = share_of(Cause::imbalance)};
    if (kind.category == Category::task) {
      finding.evidence +=
          fmt::format(" Its longest task takes {}, and its average {}.",
                      time_text(seconds(kind.longest)), time_text(kind.mean_seconds()));
    } else if (kind.category == Category::loop || kind.name.starts_with("dynamic loop in ")) {
      finding.advice =
          "A few iterations or chunks take most of the time. Make chunks smaller, "
          "collapse the loop with an inner one, or make those iterations parallel.";
    } else {
      finding.evidence += " Some threads had more of its work than others.";
      finding.advice = "Give its loops schedule(dynamic) or schedule(guided).";
      if (!kind.name.starts_with("static loop in ")) {
        finding.advice += " If it has a long master section, share that work out.";
      }
    }
    return finding;
  }

  [[nodiscard]] Finding barrier_waits() const {
    const auto barriers = static_cast<double>(std::max<std::size_t>(run_.barrier_count, 1));
    const bool has_culprit = run_.loss(Cause::barriers).culprit != none;
    return {
        .id = "barrier_waits",
        .title = "Waits at barriers",
        .evidence = fmt::format(
            "{} went on waiting at {}, one every {}{}. Over the whole run the threads had about "
            "as much work as each other.",
            cost_of(Cause::barriers), count_text(run_.barrier_count, "barrier"),
            time_text(seconds(run_.length) / barriers),
            has_culprit ? ", mostly after " + place_of(culprit_of(Cause::barriers)) : ""),
        .advice =
            "Add nowait where the next step does not need the last, merge loops and "
            "regions, or replace the barriers with tasks and depend clauses.",
        .share = share_of(Cause::barriers)};
  }

  [[nodiscard]] Finding lock_waits() const {
    return {.id = "lock_waits",
            .title = "Waits for locks",
            .evidence = cost_of(Cause::locks) +
                        " went on waiting to enter a critical section, a lock or an ordered "
                        "region, mostly in " +
                        place_of(culprit_of(Cause::locks)) + ".",
            .advice = "Move work out of those sections, or use a reduction or atomic updates.",
            .share = share_of(Cause::locks)};
  }

  [[nodiscard]] double seconds_worked(Lane::Type type) const {
    Nanoseconds working = 0;
    for (const Lane& lane : run_.lanes) {
      working += lane.type == type ? lane.times.front() : 0;
    }
    return seconds(working);
  }

  [[nodiscard]] double workers_busy_share() const {
    return run_.length > 0 ? seconds_worked(Lane::Type::worker) / run_.capacity() : 0;
  }

  /// Time that rank 0's own workers lose too has another finding.
  [[nodiscard]] Finding idle_ranks() const {
    const auto executors = static_cast<double>(run_.remote_executors);
    const double capacity = executors * seconds(run_.length);
    const double worked =
        seconds_worked(Lane::Type::remote_worker) + seconds_worked(Lane::Type::remote_device);
    const double busy_share = capacity > 0 ? worked / capacity : 0;
    return {.id = "idle_ranks",
            .title = "The other ranks lack work",
            .evidence = fmt::format("They worked for {} of the run, and rank 0's workers for {}.",
                                    percent_text(busy_share), percent_text(workers_busy_share())),
            .advice =
                "Only named tasks leave rank 0, and only if no argument is an address. Turn the "
                "costly closures and serial code into such tasks, spread any node hints, and "
                "make the tasks long beside the copying of their data.",
            .share = std::max(workers_busy_share() - busy_share, 0.0) * executors /
                     (executors + static_cast<double>(run_.workers))};
  }

  [[nodiscard]] Finding ranks_without_tasks() const {
    const Kind& chief = *std::ranges::max_element(run_.kinds, {}, &Kind::critical);
    return {.id = "idle_ranks",
            .title = "Ranks had no task",
            .evidence = fmt::format(
                "For {} the workflow had no task for their rank. The critical path takes {}, of "
                "which {} is in {}.",
                cost_of(Cause::idle_ranks), time_text(seconds(run_.critical_path)),
                time_text(seconds(chief.critical)), place_of(chief)),
            .advice =
                "Put more of the graph side by side, give the tasks that run alone larger gangs, "
                "or choose --ranks so that the gangs fill it. Fewer ranks each get more workers.",
            .share = share_of(Cause::idle_ranks)};
  }

  [[nodiscard]] Finding transfers() const {
    const bool has_ranks = run_.remote_executors > 0;
    return {
        .id = "transfers",
        .title = "Waits for transfers",
        .evidence = fmt::format(
            "For {} of the {}, data was being copied and no {} had a task to run. {:.3g} GB "
            "moved in all.",
            time_text(run_.loss(Cause::transfers).wall), time_text(seconds(run_.length)),
            has_ranks ? "other rank" : "device", static_cast<double>(run_.bytes_moved) / 1e9),
        .advice = has_ranks
                      ? "Keep data on its nodes in a heddle::spread or with wait(heddle::noflush), "
                        "declare what a task overwrites as out, or use larger tiles."
                      : "Keep data on the device with wait(heddle::noflush), declare what a task "
                        "overwrites as out, use larger tiles, or raise HEDDLE_DEVICE_MEMORY.",
        .share = share_of(Cause::transfers)};
  }

  [[nodiscard]] Finding halo_waits() const {
    return {.id = "halo_waits",
            .title = "Waits for halos",
            .evidence = cost_of(Cause::halos) + " passed while a grid waited for another rank.",
            .advice =
                "Spread each grid over fewer ranks, with more workers each, and see that no rank "
                "shares its cores or has more to do than the others.",
            .share = share_of(Cause::halos)};
  }

  [[nodiscard]] Finding nothing_wrong() const {
    std::string evidence =
        fmt::format("{} worked for {} of the run.", count_text(run_.workers, "worker"),
                    percent_text(workers_busy_share()));
    if (share_of(Cause::devices) >= least_share) {
      evidence += fmt::format(" For {} of it they had left the work to the {}.",
                              percent_text(share_of(Cause::devices)),
                              run_.remote_executors > 0 ? "other ranks" : "devices");
    } else if (is_short()) {
      evidence += " So short a run says little.";
    }
    return {.id = "nothing_wrong",
            .title = "Nothing is wrong",
            .evidence = evidence,
            .advice = "To go faster, make the tasks' own code faster, or use more cores."};
  }

  const Run& run_;
  const Kind* small_;
};

}  // namespace

std::string place_of(const Kind& kind) {
  const std::string file = std::filesystem::path(kind.file).filename();
  return kind.file.empty() ? kind.name : fmt::format("{} ({}:{})", kind.name, file, kind.line);
}

std::vector<Finding> judge(const Run& run) { return Judge(run).findings(); }

}  // namespace heddle::report
