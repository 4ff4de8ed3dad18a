// OMP_DISPLAY_ENV and omp_display_env.
#include <array>
#include <cstdio>
#include <sstream>

#include "openmp/settings.hpp"

namespace heddle::openmp {
namespace {

const char* name_of(bool flag) { return flag ? "TRUE" : "FALSE"; }

const char* name_of(Binding binding) {
  constexpr std::array names{"FALSE", "TRUE", "PRIMARY", "CLOSE", "SPREAD"};
  return names[static_cast<std::size_t>(binding)];
}

const char* name_of(Offload offload) {
  constexpr std::array names{"DEFAULT", "MANDATORY", "DISABLED"};
  return names[static_cast<std::size_t>(offload)];
}

std::string name_of(const Schedule& schedule) {
  constexpr std::array kinds{"STATIC", "DYNAMIC", "GUIDED", "AUTO"};
  const bool has_modifier = schedule.is_monotonic && schedule.kind != Schedule::Kind::fixed;
  return std::string(has_modifier ? "MONOTONIC:" : "") +
         kinds[static_cast<std::size_t>(schedule.kind) - 1] +
         (schedule.chunk > 0 ? "," + std::to_string(schedule.chunk) : "");
}

std::string name_of(int number) { return std::to_string(number); }

std::string name_of(const Place& place);

template <class Item>
std::string list(const std::vector<Item>& items) {
  std::string text;
  for (const Item& item : items) {
    text += text.empty() ? "" : ",";
    text += name_of(item);
  }
  return text;
}

std::string name_of(const Place& place) { return "{" + list(place) + "}"; }

}  // namespace

void display(const Settings& given) {
  const Controls& controls = given.initial;
  std::ostringstream text;
  const auto line = [&](const char* name, const auto& value) {
    text << "  " << name << " = '" << value << "'\n";
  };
  text << "\nOPENMP DISPLAY ENVIRONMENT BEGIN\n";
  line("_OPENMP", 202011);
  line("OMP_DYNAMIC", name_of(controls.dynamic.value_or(false)));
  line("OMP_NESTED", name_of(controls.most_active_levels > 1));
  line("OMP_NUM_THREADS",
       given.threads_by_level.empty() ? name_of(controls.threads) : list(given.threads_by_level));
  line("OMP_SCHEDULE", name_of(controls.schedule));
  line("OMP_PROC_BIND", list(given.binding_by_level));
  line("OMP_PLACES", list(given.places));
  line("OMP_STACKSIZE", std::to_string(given.stack_bytes.load()) + "B");
  line("OMP_WAIT_POLICY", given.spin.load() >= active_spin ? "ACTIVE" : "PASSIVE");
  line("OMP_THREAD_LIMIT", controls.thread_limit);
  line("OMP_MAX_ACTIVE_LEVELS", controls.most_active_levels);
  line("OMP_NUM_TEAMS", given.teams.load());
  line("OMP_TEAMS_THREAD_LIMIT", given.teams_thread_limit.load());
  line("OMP_CANCELLATION", name_of(given.cancellation));
  line("OMP_DEFAULT_DEVICE", controls.default_device);
  line("OMP_MAX_TASK_PRIORITY", given.highest_priority);
  line("OMP_DISPLAY_AFFINITY", name_of(given.display_affinity));
  line("OMP_AFFINITY_FORMAT", given.affinity_format);
  line("OMP_ALLOCATOR", given.allocator_text);
  line("OMP_TARGET_OFFLOAD", name_of(given.offload));
  line("HEDDLE_VERSION", HEDDLE_VERSION);
  text << "OPENMP DISPLAY ENVIRONMENT END\n";
  std::fputs(text.str().c_str(), stderr);
}

}  // namespace heddle::openmp
