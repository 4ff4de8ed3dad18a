#include "openmp/settings.hpp"

#include <array>
#include <cstdlib>
#include <memory>
#include <optional>

#include "openmp/allocators.hpp"
#include "openmp/entry.hpp"
#include "openmp/scanner.hpp"
#include "platform/cpus.hpp"
#include "platform/errors.hpp"
#include "sched/roster.hpp"

namespace heddle::openmp {
namespace {

using namespace std::chrono_literals;
using platform::Duration;

/// Passes the parsed value to `use`, if the variable is set and well formed.
void read(const char* name, std::string_view accepted, const auto& parse, const auto& use) {
  const char* text = std::getenv(name);
  if (text == nullptr || Scanner(text).at_end()) {
    return;
  }
  try {
    Scanner scanner(text);
    auto value = parse(scanner);
    Scanner::require(scanner.at_end());
    use(std::move(value));
  } catch (const Scanner::Malformed&) {
    platform::warn(std::string(name) + " is \"" + text + "\", but must be " +
                   std::string(accepted) + "; using the default");
  }
}

auto store_in(auto& target) {
  return [&target](auto value) { target = std::move(value); };
}

auto list_of(auto parse) {
  return [parse](Scanner& text) {
    std::vector items{parse(text)};
    while (text.accept(",")) {
      items.push_back(parse(text));
    }
    return items;
  };
}

int parse_positive(Scanner& text) { return text.number(1); }

bool parse_flag(Scanner& text) {
  return text.choice<bool>({{"true", true},
                            {"false", false},
                            {"1", true},
                            {"0", false},
                            {"on", true},
                            {"off", false},
                            {"yes", true},
                            {"no", false},
                            {".true.", true},
                            {".false.", false},
                            {"t", true},
                            {"f", false}});
}

void read_flag(const char* name, const auto& use) { read(name, "true or false", parse_flag, use); }

void read_number(const char* name, int least, const auto& use) {
  const auto parse = [least](Scanner& text) { return text.number(least); };
  read(name, "a whole number from " + std::to_string(least), parse, use);
}

Schedule parse_schedule(Scanner& text) {
  using Kind = Schedule::Kind;
  const bool is_monotonic = text.accept("monotonic");
  const bool has_modifier = is_monotonic || text.accept("nonmonotonic");
  if (has_modifier) {
    text.expect(":");
  }
  const Kind kind = text.choice<Kind>({{"static", Kind::fixed},
                                       {"dynamic", Kind::dynamic},
                                       {"guided", Kind::guided},
                                       {"auto", Kind::automatic}});
  const int chunk = text.accept(",") ? text.number(0) : 0;
  return Schedule::of(kind, chunk, has_modifier ? is_monotonic : kind == Kind::fixed);
}

Binding parse_binding(Scanner& text) {
  return text.choice<Binding>({{"primary", Binding::primary},
                               {"master", Binding::primary},
                               {"close", Binding::close},
                               {"spread", Binding::spread}});
}

std::vector<Binding> parse_bindings(Scanner& text) {
  if (text.accept("true")) {
    return {Binding::any};
  }
  return text.accept("false") ? std::vector{Binding::none} : list_of(parse_binding)(text);
}

std::size_t parse_size(Scanner& text) {
  const auto count = text.number<std::size_t>(1);
  unsigned shift = text.accept("b") ? 0 : 10;
  if (!text.at_end()) {
    shift = text.choice<unsigned>({{"k", 10}, {"m", 20}, {"g", 30}});
    text.accept("b");
  }
  Scanner::require(count <= std::numeric_limits<std::size_t>::max() >> (shift + 1));
  return count << shift;
}

/// libgomp counts polls, which take about 10 ns each.
Duration parse_spin_count(Scanner& text) {
  if (text.accept("infinite") || text.accept("infinity")) {
    return active_spin;
  }
  auto polls = static_cast<double>(text.number<std::uint64_t>(0));
  polls *=
      text.at_end() ? 1 : text.choice<double>({{"k", 1e3}, {"m", 1e6}, {"g", 1e9}, {"t", 1e12}});
  return std::chrono::duration_cast<Duration>(std::min(polls, 1e8) * 10ns);
}

Duration parse_block_time(Scanner& text) {
  if (text.accept("infinite") || text.accept("infinity")) {
    return active_spin;
  }
  const int count = text.number(0);
  return count * (text.at_end() ? 1ms : text.choice<Duration>({{"ms", 1ms}, {"us", 1us}}));
}

Duration parse_wait_policy(Scanner& text) {
  return text.choice<Duration>({{"active", active_spin}, {"passive", passive_spin}});
}

enum class Library : std::uint8_t { turnaround, throughput, serial };

Library parse_library(Scanner& text) {
  return text.choice<Library>({{"turnaround", Library::turnaround},
                               {"throughput", Library::throughput},
                               {"serial", Library::serial}});
}

Offload parse_offload(Scanner& text) {
  return text.choice<Offload>({{"default", Offload::optional},
                               {"mandatory", Offload::mandatory},
                               {"disabled", Offload::disabled}});
}

// Where several variables set one thing, the standard's is read last, and wins.

void read_threads(Settings& into) {
  Controls& controls = into.initial;
  read("OMP_NUM_THREADS", "whole numbers from 1, with commas between", list_of(parse_positive),
       store_in(into.threads_by_level));
  controls.threads = into.threads_by_level.empty() ? static_cast<int>(sched::planned_workers())
                                                   : into.threads_by_level.front();
  for (const char* name : {"KMP_ALL_THREADS", "KMP_DEVICE_THREAD_LIMIT", "OMP_THREAD_LIMIT"}) {
    read_number(name, 1, store_in(controls.thread_limit));
  }
  read_flag("OMP_DYNAMIC", store_in(controls.dynamic));
  read_number("OMP_NUM_TEAMS", 1, store_in(into.teams));
  read_number("OMP_TEAMS_THREAD_LIMIT", 1, store_in(into.teams_thread_limit));
  for (const char* name : {"GOMP_STACKSIZE", "KMP_STACKSIZE", "OMP_STACKSIZE"}) {
    read(name, "a size such as 512K, 64M or 1G", parse_size, store_in(into.stack_bytes));
  }
}

void read_nesting(Settings& into) {
  int& levels = into.initial.most_active_levels;
  const auto allow = [&](bool is_nested) { levels = is_nested ? supported_active_levels : 1; };
  allow(into.threads_by_level.size() > 1 || into.binding_by_level.size() > 1);
  read_flag("OMP_NESTED", allow);
  read_number("OMP_MAX_ACTIVE_LEVELS", 0, store_in(levels));
  levels = std::min(levels, supported_active_levels);
}

/// The two that give a time are more precise than a policy, so here they win.
void read_waiting(Settings& into) {
  const auto use = store_in(into.spin);
  read("KMP_LIBRARY", "throughput, turnaround or serial", parse_library, [&](Library library) {
    use(library == Library::turnaround ? active_spin : usual_spin);
    if (library == Library::serial && into.threads_by_level.empty()) {
      into.initial.threads = 1;
    }
  });
  read("OMP_WAIT_POLICY", "active or passive", parse_wait_policy, use);
  read("GOMP_SPINCOUNT", "a count or infinite", parse_spin_count, use);
  read("KMP_BLOCKTIME", "milliseconds or infinite", parse_block_time, use);
}

void read_places(Settings& into) {
  std::vector<Binding>& bindings = into.binding_by_level;
  read("KMP_AFFINITY", "none, compact, scatter, balanced or explicit, with their modifiers",
       parse_kmp_affinity, [&](KmpAffinity affinity) {
         bindings = {affinity.binding};
         into.places = std::move(affinity.places);
       });
  read("GOMP_CPU_AFFINITY", "a list of allowed CPUs, such as 0 2 4-7", parse_cpu_list,
       store_in(into.places));
  read("OMP_PLACES", "a name such as cores, or sets of allowed CPUs such as {0,1},{2,3}",
       parse_places, store_in(into.places));
  read("OMP_PROC_BIND", "true, false, or a list of primary, close and spread", parse_bindings,
       store_in(bindings));
  if (bindings.empty()) {
    bindings = {into.places.empty() ? Binding::none : Binding::any};
  }
  if (bindings.front() == Binding::none) {
    into.places.clear();
  } else if (into.places.empty()) {
    into.places = default_places();
  }
}

void read_the_rest(Settings& into) {
  read("OMP_SCHEDULE", "static, dynamic, guided or auto, as in monotonic:dynamic,4", parse_schedule,
       store_in(into.initial.schedule));
  read("OMP_ALLOCATOR", "like omp_default_mem_alloc, or omp_default_mem_space:alignment=64",
       parse_allocator, [&](AllocatorHandle handle) {
         into.initial.allocator = handle;
         into.allocator_text = std::getenv("OMP_ALLOCATOR");
       });
  read("OMP_TARGET_OFFLOAD", "default, mandatory or disabled", parse_offload,
       store_in(into.offload));
  read_number("OMP_DEFAULT_DEVICE", 0, store_in(into.initial.default_device));
  read_number("OMP_MAX_TASK_PRIORITY", 0, store_in(into.highest_priority));
  read_flag("OMP_CANCELLATION", store_in(into.cancellation));
  read_flag("OMP_DISPLAY_AFFINITY", store_in(into.display_affinity));
  read(
      "OMP_AFFINITY_FORMAT", "text", [](Scanner& text) { return text.take_rest(); },
      store_in(into.affinity_format));
  read_flag("KMP_SETTINGS", store_in(into.display_settings));
  read(
      "OMP_DISPLAY_ENV", "true, false or verbose",
      [](Scanner& text) { return text.accept("verbose") || parse_flag(text); },
      store_in(into.display_settings));
}

}  // namespace

Settings* read_settings() noexcept {
  try {
    auto result = std::make_unique<Settings>();
    result->cpus = static_cast<int>(platform::allowed_cpus().size());
    result->cores = platform::default_worker_count();
    read_threads(*result);
    read_places(*result);
    read_nesting(*result);
    read_waiting(*result);
    read_the_rest(*result);
    if (result->display_settings) {
      display(*result);
    }
    return result.release();
  } catch (const std::exception& fault) {
    stop(fault);
  }
}

}  // namespace heddle::openmp
