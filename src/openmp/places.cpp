#include "openmp/places.hpp"

#include <algorithm>
#include <optional>
#include <set>

#include "openmp/scanner.hpp"
#include "platform/cpus.hpp"
#include "platform/errors.hpp"
#include "platform/topology.hpp"

namespace heddle::openmp {
namespace {

using Unit = platform::Topology::Unit;

/// Bounds every number in a list of places, and the list's length.
constexpr int most_cpus = 8192;

std::vector<Place> places_of(Unit unit) {
  const std::vector<int> allowed = platform::allowed_cpus();
  if (const std::optional<platform::Topology> topology = platform::Topology::discover()) {
    return topology->group(allowed, unit);
  }
  if (unit != Unit::thread) {
    platform::warn("hwloc is not installed, so each CPU is an OpenMP place of its own");
  }
  std::vector<Place> places;
  places.reserve(allowed.size());
  for (const int cpu : allowed) {
    places.push_back({cpu});
  }
  return places;
}

std::vector<Place> keep_allowed(std::vector<Place> places) {
  const std::vector<int> allowed = platform::allowed_cpus();
  for (Place& place : places) {
    std::erase_if(place, [&](int cpu) { return !std::ranges::binary_search(allowed, cpu); });
  }
  std::erase(places, Place{});
  Scanner::require(!places.empty());
  return places;
}

int parse_cpu(Scanner& text) { return text.number(0, most_cpus - 1); }

/// An optional ":count" or ":count:stride". Calls `add` with each offset.
void parse_repeats(Scanner& text, const auto& add) {
  const int count = text.accept(":") ? text.number(1, most_cpus) : 1;
  const int stride = text.accept(":") ? text.number(-most_cpus, most_cpus) : 1;
  for (int index = 0; index < count; ++index) {
    add(index * stride);
  }
}

Place parse_place(Scanner& text) {
  if (!text.accept("{")) {
    return {parse_cpu(text)};
  }
  std::set<int> cpus;
  std::set<int> excluded;
  do {
    if (text.accept("!")) {
      excluded.insert(parse_cpu(text));
    } else {
      const int first = parse_cpu(text);
      parse_repeats(text, [&](int offset) { cpus.insert(first + offset); });
    }
  } while (text.accept(","));
  text.expect("}");
  Place place;
  std::ranges::set_difference(cpus, excluded, std::back_inserter(place));
  return place;
}

std::vector<Place> parse_place_list(Scanner& text) {
  std::vector<Place> places;
  do {
    if (text.accept("!")) {
      std::erase(places, parse_place(text));
      continue;
    }
    const Place first = parse_place(text);
    parse_repeats(text, [&](int offset) {
      Scanner::require(places.size() < most_cpus);
      for (int& cpu : places.emplace_back(first)) {
        cpu += offset;
      }
    });
  } while (text.accept(","));
  return keep_allowed(std::move(places));
}

std::optional<Unit> parse_unit(Scanner& text) {
  for (const auto& [name, unit] : {std::pair("threads", Unit::thread),
                                   {"cores", Unit::core},
                                   {"ll_caches", Unit::last_cache},
                                   {"numa_domains", Unit::memory_node},
                                   {"sockets", Unit::package}}) {
    if (text.accept(name)) {
      return unit;
    }
  }
  return std::nullopt;
}

/// "4", "4-7" or "4-7:2".
void parse_cpu_range(Scanner& text, std::vector<Place>& places) {
  const int first = parse_cpu(text);
  const int last = text.accept("-") ? text.number(first, most_cpus - 1) : first;
  const int stride = text.accept(":") ? text.number(1, most_cpus) : 1;
  for (int cpu = first; cpu <= last; cpu += stride) {
    Scanner::require(places.size() < most_cpus);
    places.push_back({cpu});
  }
}

std::vector<Place> parse_proclist(Scanner& text) {
  std::vector<Place> places;
  text.expect("=");
  text.expect("[");
  do {
    if (Scanner(text).accept("{")) {
      places.push_back(parse_place(text));
    } else {
      parse_cpu_range(text, places);
    }
  } while (text.accept(","));
  text.expect("]");
  return keep_allowed(std::move(places));
}

Unit parse_granularity(Scanner& text) {
  text.expect("=");
  return text.choice<Unit>({{"fine", Unit::thread},
                            {"thread", Unit::thread},
                            {"core", Unit::core},
                            {"socket", Unit::package},
                            {"package", Unit::package}});
}

bool accept_idle_modifier(Scanner& text) {
  const auto names = {"verbose", "noverbose", "respect", "norespect", "warnings", "nowarnings"};
  return std::ranges::any_of(names, [&](const char* name) { return text.accept(name); });
}

/// Which of `blocks` nearly equal runs of `items` holds `item`. The first runs are the longer.
int block_of(int item, int items, int blocks) noexcept {
  const int length = items / blocks;
  const int in_longer = (items % blocks) * (length + 1);
  return item < in_longer ? item / (length + 1) : (items % blocks) + ((item - in_longer) / length);
}

int block_start(int block, int items, int blocks) noexcept {
  return (block * (items / blocks)) + std::min(block, items % blocks);
}

}  // namespace

std::vector<Place> default_places() { return places_of(Unit::core); }

std::vector<Place> parse_places(Scanner& text) {
  const std::optional<Unit> unit = parse_unit(text);
  if (!unit) {
    return parse_place_list(text);
  }
  std::vector<Place> places = places_of(*unit);
  if (text.accept("(")) {
    places.resize(std::min(places.size(), text.number<std::size_t>(1)));
    text.expect(")");
  }
  return places;
}

std::vector<Place> parse_cpu_list(Scanner& text) {
  std::vector<Place> places;
  while (!text.at_end()) {
    parse_cpu_range(text, places);
    text.accept(",");
  }
  return keep_allowed(std::move(places));
}

KmpAffinity parse_kmp_affinity(Scanner& text) {
  KmpAffinity affinity;
  Unit unit = Unit::core;
  bool has_type = false;
  do {
    if (text.accept("granularity")) {
      unit = parse_granularity(text);
    } else if (text.accept("proclist")) {
      affinity.places = parse_proclist(text);
    } else if (accept_idle_modifier(text)) {
      continue;
    } else if (has_type) {
      text.number(0);  // A permutation or an offset, which is not followed.
    } else {
      has_type = true;
      affinity.binding = text.choice<Binding>({{"none", Binding::none},
                                               {"disabled", Binding::none},
                                               {"compact", Binding::close},
                                               {"explicit", Binding::close},
                                               {"scatter", Binding::spread},
                                               {"balanced", Binding::spread}});
    }
  } while (text.accept(","));
  if (affinity.binding != Binding::none && affinity.places.empty()) {
    affinity.places = places_of(unit);
  }
  return affinity;
}

Position position_in_team(Position leader, Binding binding, int rank, int size) noexcept {
  const int places = leader.count;
  const int own = leader.place - leader.first;
  if (binding == Binding::primary || binding == Binding::none) {
    return leader;
  }
  if (binding == Binding::spread && size <= places) {
    const int block = (block_of(own, places, size) + rank) % size;
    const int first = block_start(block, places, size);
    return {.place = rank == 0 ? leader.place : leader.first + first,
            .first = leader.first + first,
            .count = block_start(block + 1, places, size) - first};
  }
  const int steps = size <= places ? rank : block_of(rank, size, places);
  const int place = leader.first + ((own + steps) % places);
  if (binding == Binding::spread) {
    return {.place = place, .first = place, .count = 1};
  }
  return {.place = place, .first = leader.first, .count = places};
}

}  // namespace heddle::openmp
