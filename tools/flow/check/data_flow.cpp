#include "check/data_flow.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "check/precedence.hpp"

namespace heddle::flow {
namespace {

constexpr std::size_t nearby_accesses = 32;
constexpr std::size_t most_further_questions = 100'000;

/// If each access follows the last write, and each write the reads since then, all are ordered.
void add_neighbours(Index datum, std::span<const Access> accesses, std::vector<Race>& pairs) {
  std::size_t since = 0;  // The last write, or else the first access.
  for (std::size_t at = 1; at < accesses.size(); ++at) {
    const std::size_t past = accesses[at].writes ? at : since + (accesses[since].writes ? 1 : 0);
    for (std::size_t earlier = since; earlier < past; ++earlier) {
      pairs.push_back({datum, accesses[earlier], accesses[at]});
    }
    since = accesses[at].writes ? at : since;
  }
}

/// The conflicts that add_neighbours() leaves out: those with a write between them.
void add_further(Index datum, std::span<const Access> accesses, std::vector<Race>& pairs) {
  for (std::size_t at = 1; at < accesses.size() && pairs.size() < most_further_questions; ++at) {
    bool has_write_between = false;
    for (std::size_t earlier = at; earlier-- > at - std::min(at, nearby_accesses);) {
      if (has_write_between && (accesses[earlier].writes || accesses[at].writes)) {
        pairs.push_back({datum, accesses[earlier], accesses[at]});
      }
      has_write_between = has_write_between || accesses[earlier].writes;
    }
  }
}

std::vector<Race> unordered_among(std::vector<Race> pairs, const Graph& graph, const Order& order,
                                  Precedence& precedence) {
  std::erase_if(pairs, [&](const Race& pair) {
    return order.excuses[graph.calls[pair.earlier.call].node] !=
           order.excuses[graph.calls[pair.later.call].node];
  });
  std::vector<Precedence::Question> questions;
  questions.reserve(pairs.size());
  for (const Race& pair : pairs) {
    questions.push_back({graph.calls[pair.earlier.call].node, graph.calls[pair.later.call].node});
  }
  precedence.answer(questions);
  std::vector<Race> races;
  for (std::size_t at = 0; at < pairs.size(); ++at) {
    if (!questions[at].is_ordered) {
      races.push_back(pairs[at]);
    }
  }
  return races;
}

class DataChecker {
 public:
  DataChecker(const Graph& graph, Findings& findings) : graph_(graph), findings_(findings) {}

  void report(const Race& race, bool is_allowed) {
    const auto line = [&](const Access& access) {
      return fmt::format("\n  {} {} it", graph_.describe(access.call),
                         access.writes ? "writes" : "reads");
    };
    const auto gravity = is_allowed ? Findings::Gravity::warning : Findings::Gravity::error;
    findings_.add(gravity, spot_of(race.later.call, race.datum), "race",
                  graph_.calls[race.earlier.call].statement, [&] {
                    return fmt::format("a race on {}: nothing orders these calls{}{}{}",
                                       graph_.data[race.datum].name,
                                       is_allowed ? ", so they will run in turn" : "",
                                       line(race.earlier), line(race.later));
                  });
  }

  void check_first(Index number, const Access& first) {
    const Graph::Datum& datum = graph_.data[number];
    const bool is_input = datum.application != nullptr && reads(datum.application->mode);
    if (first.reads && !is_input && !datum.is_doubtful) {
      findings_.error(spot_of(first.call, number), "unwritten", [&] {
        return fmt::format("{} is read before any write, by {}", datum.name,
                           graph_.describe(first.call));
      });
    }
  }

  void check_shapes(Index datum, std::span<const Access> accesses) {
    const Implementation::Distribution* known = nullptr;
    for (const Access& access : accesses) {
      const Implementation::Distribution* written = nullptr;
      const Component& component = *graph_.calls[access.call].statement->component;
      for (std::size_t at = 0; at < component.parameters.size(); ++at) {
        if (graph_.arguments[access.call][at] != datum || component.chosen == nullptr ||
            !component.chosen->distributions[at]) {
          continue;
        }
        const Implementation::Distribution& own = *component.chosen->distributions[at];
        if (reads(component.parameters[at].mode)) {
          known = known != nullptr ? known : &own;
          compare(*known, own, access.call, datum);
        }
        written = writes(component.parameters[at].mode) ? &own : written;
      }
      known = access.writes ? written : known;
    }
  }

 private:
  [[nodiscard]] Spot spot_of(Index call, Index datum) const {
    const std::span<const Index> data = graph_.arguments[call];
    const auto at = static_cast<std::size_t>(std::ranges::find(data, datum) - data.begin());
    return graph_.calls[call].statement->expressions[at].spot;
  }

  void compare(const Implementation::Distribution& known,
               const Implementation::Distribution& wanted, Index call, Index datum) {
    if (std::ranges::equal(known.shape.axes, wanted.shape.axes, {}, &Shape::Axis::extent,
                           &Shape::Axis::extent)) {
      return;
    }
    findings_.error(spot_of(call, datum), "shape", [&] {
      return fmt::format("{} has the shape ({}), from {}, but {} reads it as ({}), by {}",
                         graph_.data[datum].name, fmt::join(known.shape.extents(), ","),
                         known.spot.file_and_line(), graph_.describe(call),
                         fmt::join(wanted.shape.extents(), ","), wanted.spot.file_and_line());
    });
  }

  const Graph& graph_;
  Findings& findings_;
};

}  // namespace

Lists<Access> accesses_of(const Graph& graph, const Order& order) {
  std::vector<std::pair<Index, Access>> all;
  for (const Index node : order.nodes) {
    if (graph.nodes[node] != Graph::Node::task) {
      continue;
    }
    const Index call = graph.subjects[node];
    const auto own = static_cast<std::ptrdiff_t>(all.size());
    const Parameter* parameter = graph.parameters_of(call).data();
    for (const Index datum : graph.arguments[call]) {
      const Mode mode = parameter++->mode;
      const auto earlier =
          std::find_if(all.begin() + own, all.end(), [&](auto& one) { return one.first == datum; });
      if (earlier != all.end()) {
        earlier->second.reads |= reads(mode);
        earlier->second.writes |= writes(mode);
      } else if (!graph.data[datum].is_constant) {
        all.push_back({datum, {call, reads(mode), writes(mode)}});
      }
    }
  }
  return grouped(all, graph.data.size());
}

std::vector<Race> find_races(const Graph& graph, const Order& order,
                             const Lists<Access>& accesses) {
  Precedence precedence(graph, order);
  std::vector<Race> pairs;
  for (Index datum = 0; datum < accesses.size(); ++datum) {
    add_neighbours(datum, accesses[datum], pairs);
  }
  std::vector<Race> races = unordered_among(std::exchange(pairs, {}), graph, order, precedence);
  Index last_datum = none;
  for (const Race& race : races) {
    if (std::exchange(last_datum, race.datum) != race.datum) {
      add_further(race.datum, accesses[race.datum], pairs);
    }
  }
  std::ranges::copy(unordered_among(std::move(pairs), graph, order, precedence),
                    std::back_inserter(races));
  return races;
}

bool check_data(const Component& application, const Graph& graph, const Order& order,
                bool allows_races, Findings& findings) {
  const Lists<Access> accesses = accesses_of(graph, order);
  DataChecker checker(graph, findings);
  const std::vector<Race> races = find_races(graph, order, accesses);
  std::vector<bool> awaits_writer(graph.data.size());
  for (const Race& race : races) {
    checker.report(race, allows_races);
    if (!allows_races && race.earlier.call == accesses[race.datum].front().call &&
        !race.later.reads) {
      awaits_writer[race.datum] = true;  // The race is its whole fault.
    }
  }
  std::set<const Parameter*> written;
  for (Index datum = 0; datum < accesses.size(); ++datum) {
    if (!accesses[datum].empty() && !awaits_writer[datum]) {
      checker.check_first(datum, accesses[datum].front());
    }
    checker.check_shapes(datum, accesses[datum]);
    written.insert(accesses[datum].empty() ? nullptr : graph.data[datum].application);
  }
  for (const Parameter& parameter : application.parameters) {
    if (parameter.mode == Mode::out && !written.contains(&parameter) && !findings.has_errors()) {
      findings.add(parameter.is_collection ? Findings::Gravity::warning : Findings::Gravity::error,
                   parameter.spot, "output", nullptr,
                   [&] { return fmt::format("nothing writes the output '{}'", parameter.name); });
    }
  }
  return !races.empty();
}

}  // namespace heddle::flow
