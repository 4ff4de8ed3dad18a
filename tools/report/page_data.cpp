// page/common.js reads what this writes.
#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>

#include "report.hpp"
#include "text.hpp"

namespace heddle::report {
namespace {

// Together these keep the page under 10 MB.
constexpr std::size_t most_bars = 80'000;
constexpr std::size_t most_tasks = 20'000;
constexpr std::size_t most_predecessors = 12;
constexpr std::size_t longest_label = 60;
constexpr std::size_t most_kinds = 2'000;

// Kinds that the run does not have.
constexpr std::int64_t transfer_kind = -1;
constexpr std::int64_t other_kind = -2;

/// A strand, or several that are too short to tell apart.
struct Bar {
  Nanoseconds start = 0;
  Nanoseconds end = 0;
  Nanoseconds busy = 0;
  Nanoseconds longest = 0;
  std::int64_t kind = 0;  // Those two are the longest's.
  Id task = none;
  std::size_t count = 1;
  bool is_critical = false;
};

/// `resolution` is the length below which neighbours merge.
void add_bar(std::vector<Bar>& lane, const Bar& bar, Nanoseconds resolution) {
  if (lane.empty() || bar.end - lane.back().start >= resolution) {
    lane.push_back(bar);
    return;
  }
  Bar& last = lane.back();
  if (bar.longest > last.longest) {
    last.longest = bar.longest;
    last.kind = bar.kind;
    last.task = bar.task;
  }
  last.end = bar.end;
  last.busy += bar.busy;
  last.is_critical = last.is_critical || bar.is_critical;
  last.count += bar.count;
}

std::string short_json(std::string_view text, std::size_t longest) {
  return for_json(text.size() > longest ? as_unicode(text.substr(0, longest)) + "…" : text);
}

class PageData {
 public:
  PageData(const Report& report, Window window)
      : report_(report),
        run_(report.run),
        window_{.from = std::min(window.from, run_.length), .to = std::min(window.to, run_.length)},
        kinds_(report.kinds_by_work()),
        ranks_(run_.kinds.size(), other_kind),
        is_on_path_(run_.tasks.size()) {
    kinds_.resize(std::min(kinds_.size(), most_kinds));
    for (std::size_t rank = 0; rank < kinds_.size(); ++rank) {
      ranks_[kinds_[rank]] = static_cast<std::int64_t>(rank);
    }
    for (const Strand& strand : run_.strands) {
      if (strand.is_critical && strand.task != none) {
        is_on_path_[strand.task] = true;
      }
    }
  }

  std::string json() {
    add(R"({{"from":{},"to":{},"workers":{},"measured":{},"work":{},"kinds":[)", window_.from,
        window_.to, run_.workers, seconds(run_.length), seconds(run_.work));
    for (const Id kind : kinds_) {
      add("{},", short_json(place_of(run_.kinds[kind]), 4 * longest_label));
    }
    next_list("curve");
    for (const Prediction& point : report_.curve) {
      add("[{},{}],", point.workers, speedup_of(run_, point));
    }
    next_list("lanes");
    add_lanes();
    next_list("tasks");
    add_tasks();
    end_list();
    return text_ + "}";
  }

 private:
  template <class... Arguments>
  void add(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
    fmt::format_to(std::back_inserter(text_), format, std::forward<Arguments>(arguments)...);
  }
  void end_list() {
    text_.resize(text_.size() - (text_.back() == ',' ? 1 : 0));
    text_ += ']';
  }
  void next_list(std::string_view name) {
    end_list();
    add(R"(,"{}":[)", name);
  }

  [[nodiscard]] std::int64_t rank_of(Id name) const { return ranks_[run_.names[name].kind]; }

  void for_each_bar(const auto& visit) const {
    for (const Strand& strand : run_.strands) {
      if (strand.lane != none && window_.shows(strand.start, strand.length)) {
        visit(strand.lane,
              Bar{strand.start, strand.start + strand.length, strand.length, strand.length,
                  rank_of(strand.name), strand.task, 1, strand.is_critical});
      }
    }
    for (const Mark& mark : run_.marks) {
      Bar bar{mark.start, mark.start + mark.length, mark.length, mark.length, transfer_kind};
      if (mark.type == Mark::Type::call) {
        bar.task = static_cast<Id>(mark.detail);
        bar.kind = rank_of(run_.tasks[bar.task].name);
      }
      const bool is_bar = mark.type == Mark::Type::transfer || mark.type == Mark::Type::call;
      if (is_bar && window_.shows(mark.start, mark.length)) {
        visit(mark.lane, bar);
      }
    }
  }

  /// Whenever there are too many, the resolution is halved.
  [[nodiscard]] std::vector<std::vector<Bar>> merged_bars() const {
    std::vector<std::vector<Bar>> lanes(run_.lanes.size());
    Nanoseconds resolution = 0;
    std::size_t count = 0;
    const auto add_and_count = [&](std::vector<Bar>& lane, const Bar& bar) {
      const std::size_t before = lane.size();
      add_bar(lane, bar, resolution);
      count += lane.size() - before;
    };
    for_each_bar([&](Id lane, const Bar& bar) {
      add_and_count(lanes[lane], bar);
      while (count > std::max(most_bars, lanes.size())) {
        resolution = std::max<Nanoseconds>(2 * resolution, 100);
        count = 0;
        for (std::vector<Bar>& each : lanes) {
          for (const Bar& finer : std::exchange(each, {})) {
            add_and_count(each, finer);
          }
        }
      }
    });
    return lanes;
  }

  void add_lanes() {
    const std::vector<std::vector<Bar>> lanes = merged_bars();
    for (const Id lane : run_.lanes_in_order()) {
      add(R"({{"name":{},"bars":[)", short_json(run_.lanes[lane].name, longest_label));
      Nanoseconds last = 0;
      for (const Bar& bar : lanes[lane]) {
        const Nanoseconds length = bar.end - bar.start;
        add("{},{},{},{},{},{:.0f},{:d},", bar.start - std::exchange(last, bar.end), length,
            bar.kind, static_cast<std::int32_t>(bar.task), bar.count,
            length > 0 ? 100 * seconds(bar.busy) / seconds(length) : 100, bar.is_critical);
      }
      end_list();
      add("}},");
    }
  }

  /// All of them if they are few. Otherwise the longest, those on the critical path first, and then
  /// their neighbours.
  [[nodiscard]] std::set<Id> chosen_tasks() const {
    std::vector<Id> shown;
    for (Id id = 0; id < run_.tasks.size(); ++id) {
      if (window_.shows(run_, run_.tasks[id])) {
        shown.push_back(id);
      }
    }
    if (shown.size() <= most_tasks) {
      return {shown.begin(), shown.end()};
    }
    const auto last = shown.begin() + (most_tasks / 8);
    std::ranges::nth_element(shown, last, std::greater{}, [this](Id id) {
      return std::pair(static_cast<bool>(is_on_path_[id]), run_.tasks[id].work);
    });
    std::set<Id> chosen(shown.begin(), last);
    std::ranges::nth_element(shown, last, std::greater{},
                             [this](Id id) { return run_.tasks[id].work; });
    chosen.insert(shown.begin(), last);
    add_neighbours(chosen);
    return chosen;
  }

  void add_neighbours(std::set<Id>& chosen) const {
    std::vector<bool> is_chosen(run_.tasks.size());
    for (const Id id : chosen) {
      is_chosen[id] = true;
    }
    for (Id id = 0; id < run_.tasks.size() && chosen.size() < most_tasks; ++id) {
      for (const Id predecessor : latest_predecessors(id)) {
        if (is_chosen[id] != is_chosen[predecessor]) {
          chosen.insert({id, predecessor});
        }
      }
    }
    std::erase_if(chosen, [this](Id id) { return run_.tasks[id].first_strand == none; });
  }

  [[nodiscard]] std::span<const Id> latest_predecessors(Id task) const {
    const std::span<const Id> all = run_.predecessors_of_task(task);
    return all.last(std::min(all.size(), most_predecessors));
  }

  void add_tasks() {
    std::vector<Id> successor_counts(run_.tasks.size());
    for (const Id predecessor : run_.task_edges) {
      ++successor_counts[predecessor];
    }
    for (const Id id : chosen_tasks()) {
      const Task& task = run_.tasks[id];
      const Strand& last = run_.strands[task.last_strand];
      const bool is_join = run_.kind_of(task.name).category == Category::join;
      add("[{},{},{},{},{},{},{},{:d},{},{},[{}]],", id, rank_of(task.name),
          is_join ? "null" : short_json(run_.names[task.name].label, longest_label),
          run_.strands[task.first_strand].start, last.start + last.length, task.work,
          static_cast<std::int32_t>(task.parent), static_cast<bool>(is_on_path_[id]),
          run_.predecessors_of_task(id).size(), successor_counts[id],
          fmt::join(latest_predecessors(id), ","));
    }
  }

  const Report& report_;
  const Run& run_;
  Window window_;
  std::vector<Id> kinds_;
  std::vector<std::int64_t> ranks_;  // By kind.
  std::vector<bool> is_on_path_;
  std::string text_;
};

}  // namespace

std::string page_data(const Report& report, Window window) {
  return PageData(report, window).json();
}

}  // namespace heddle::report
