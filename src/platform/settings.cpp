#include "platform/settings.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <heddle/error.hpp>
#include <map>
#include <sstream>

#include "platform/launch.hpp"

namespace heddle::platform {
namespace {

constexpr int most_threads = 4096;

/// Values from job scripts and env files often carry a stray space or carriage return.
std::string trimmed(std::string_view text) {
  constexpr std::string_view blanks = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
  return std::string(text.substr(0, text.find_last_not_of(blanks) + 1));
}

std::string in_lower_case(std::string text) {
  std::ranges::transform(text, text.begin(),
                         [](unsigned char letter) { return std::tolower(letter); });
  return text;
}

std::optional<int> parse_whole_number(std::string_view text) {
  int number = 0;
  const auto [end, fault] = std::from_chars(text.begin(), text.end(), number);
  const bool is_good = fault == std::errc{} && end == text.end() && number >= 0;
  return is_good ? std::optional(number) : std::nullopt;
}

std::string default_threads() {
  return std::to_string(std::min(fair_cpu_share().count, most_threads));
}

bool parse_threads(std::string_view text, Settings& into) {
  into.threads = parse_whole_number(text).value_or(0);
  return into.threads >= 1 && into.threads <= most_threads;
}

bool parse_binding(std::string_view text, Settings& into) {
  into.binding = text == "cores" ? Binding::cores : Binding::none;
  return text == "cores" || text == "none";
}

/// "cuda", "cuda:1", or a bare index after one of those.
std::optional<WantedDevice> parse_device(const std::string& entry, const WantedDevice* previous) {
  if (const std::optional<int> index = parse_whole_number(entry)) {
    const bool follows_index = previous != nullptr && previous->index;
    return follows_index ? std::optional(WantedDevice{previous->kind, index}) : std::nullopt;
  }
  for (const processor kind : {processor::cuda, processor::opencl}) {
    const std::string prefix = name_of(kind) + ":";
    const auto index =
        entry.starts_with(prefix) ? parse_whole_number(entry.substr(prefix.size())) : std::nullopt;
    if (index || entry == name_of(kind)) {
      return WantedDevice{kind, index};
    }
  }
  return std::nullopt;
}

bool parse_devices(std::string_view text, Settings& into) {
  const std::string list = in_lower_case(std::string(text));
  if (list == "auto") {
    return true;
  }
  std::vector<WantedDevice>& wanted = into.devices.emplace();
  std::istringstream entries(list == "none" ? "" : list);
  for (std::string entry; std::getline(entries, entry, ',');) {
    const auto device = parse_device(trimmed(entry), wanted.empty() ? nullptr : &wanted.back());
    if (!device) {
      return false;
    }
    wanted.push_back(*device);
  }
  return !list.empty();
}

bool parse_device_memory(std::string_view text, Settings& into) {
  into.device_memory = parse_size(text);
  return into.device_memory || text == "auto";
}

bool parse_node_memory(std::string_view text, Settings& into) {
  into.node_memory = parse_size(text);
  return into.node_memory || text == "auto";
}

bool parse_policy(std::string_view text, Settings& into) {
  const bool is_path = text.find('/') != std::string_view::npos;
  into.policy = is_path ? text : in_lower_case(std::string(text));
  return is_path || std::ranges::count(policy_names, into.policy) > 0;
}

bool parse_costs(std::string_view text, Settings& into) {
  into.costs = text;
  return !text.empty();
}

bool parse_trace(std::string_view text, Settings& into) {
  into.trace = text != "none" ? text : "";
  return !text.empty();
}

bool parse_checking(std::string_view text, Settings& into) {
  const Checking some = text == "all" ? Checking::all : Checking::usual;
  into.checking = text == "0" ? Checking::none : some;
  return text == "0" || text == "1" || text == "all";
}

bool parse_shuffle(std::string_view text, Settings& into) {
  std::uint64_t seed = 0;
  const auto [end, fault] = std::from_chars(text.begin(), text.end(), seed);
  if (fault == std::errc{} && end == text.end()) {
    into.shuffle_seed = seed;
  }
  return into.shuffle_seed || text == "none";
}

bool parse_schedule(std::string_view text, Settings& into) {
  into.has_plain_schedule = text == "plain";
  return text == "plain" || text == "auto";
}

std::string automatic() { return "auto"; }
std::string none() { return "none"; }

constexpr std::array table{
    Setting{.name = "HEDDLE_THREADS",
            .meaning = "workers, the calling thread included",
            .accepted = "a whole number from 1 to 4096",
            .default_value = default_threads,
            .parse = parse_threads},
    Setting{.name = "HEDDLE_BIND",
            .meaning = "whether each worker is bound to a core",
            .accepted = "none or cores",
            .default_value = none,
            .parse = parse_binding},
    Setting{.name = "HEDDLE_DEVICES",
            .meaning = "the devices to use",
            .accepted = "auto for every GPU, none, or a list such as cuda:0,cuda:2,opencl",
            .default_value = automatic,
            .parse = parse_devices},
    Setting{.name = "HEDDLE_DEVICE_MEMORY",
            .meaning = "the most that each device's cache may hold",
            .accepted = "auto, or a size such as 512M or 8G",
            .default_value = automatic,
            .parse = parse_device_memory},
    Setting{.name = "HEDDLE_NODE_MEMORY",
            .meaning = "the most data that each rank of a cluster may hold for rank 0",
            .accepted = "auto, or a size such as 512M or 8G",
            .default_value = automatic,
            .parse = parse_node_memory},
    Setting{.name = "HEDDLE_POLICY",
            .meaning = "what places named tasks",
            .accepted = "steal, fifo, locality, heft, dada, or a library's path, as in ./mine.so",
            .default_value = [] { return std::string("dada"); },
            .parse = parse_policy},
    Setting{.name = "HEDDLE_COSTS",
            .meaning = "where the times of named tasks are kept between runs",
            .accepted = "auto, none, or a file's path",
            .default_value = automatic,
            .parse = parse_costs},
    Setting{.name = "HEDDLE_TRACE",
            .meaning = "where to record the run",
            .accepted = "none, or a file's path",
            .default_value = none,
            .parse = parse_trace},
    Setting{.name = "HEDDLE_CHECK",
            .meaning = "whether to check the tasks' declarations",
            .accepted = "0, 1, or all",
            .default_value = [] { return std::string("0"); },
            .parse = parse_checking},
    Setting{.name = "HEDDLE_SHUFFLE",
            .meaning = "the seed of a random order for the tasks",
            .accepted = "none, or a whole number",
            .default_value = none,
            .parse = parse_shuffle},
    Setting{.name = "HEDDLE_GRID_SCHEDULE",
            .meaning = "how a grid model's invokes become loops",
            .accepted = "auto or plain",
            .default_value = automatic,
            .parse = parse_schedule},
};

/// Never destroyed: static destructors may start the workers.
std::map<std::string, std::string>& overrides() {
  static auto* values = new std::map<std::string, std::string>;
  return *values;
}

void parse_or_throw(const Setting& setting, const std::string& text, Settings& into) {
  if (!setting.parse(text, into)) {
    throw error(std::string(setting.name) + " is \"" + text + "\", but must be " +
                setting.accepted);
  }
}

}  // namespace

std::span<const Setting> setting_table() { return table; }

std::string name_of(processor kind) {
  constexpr std::array names{"cpu", "cuda", "opencl"};
  return names.at(static_cast<std::size_t>(kind));
}

std::optional<std::size_t> parse_size(std::string_view text) {
  double bytes = 0;
  const auto [end, fault] = std::from_chars(text.begin(), text.end(), bytes);
  std::string unit = in_lower_case(trimmed({end, text.end()}));
  const std::size_t power = unit.empty() ? 0 : std::string_view("kmgt").find(unit.front()) + 1;
  unit.erase(0, power > 0 ? 1 : 0);
  bytes = std::ldexp(bytes, static_cast<int>(10 * power));
  const bool has_unit = unit.empty() || unit == "b" || (power > 0 && unit == "ib");
  if (fault == std::errc{} && has_unit && bytes >= 1 && bytes < 0x1p63) {
    return static_cast<std::size_t>(bytes);
  }
  return std::nullopt;
}

std::optional<std::string> given_value(const Setting& setting) {
  if (const auto found = overrides().find(setting.name); found != overrides().end()) {
    return found->second;
  }
  const char* variable = std::getenv(setting.name);
  std::string text = trimmed(variable != nullptr ? variable : "");
  if (text.empty()) {
    return std::nullopt;
  }
  return text;
}

void override_setting(std::string_view name, std::string_view value) {
  std::string known;
  for (const Setting& setting : table) {
    if (name == setting.name) {
      Settings checked;
      parse_or_throw(setting, trimmed(value), checked);
      overrides()[setting.name] = trimmed(value);
      return;
    }
    known += std::string(" ") + setting.name;
  }
  throw error("there is no setting \"" + std::string(name) + "\"; the settings are" + known);
}

bool program_seeks_races() noexcept {
#ifdef HEDDLE_HAS_THREAD_SANITIZER
  return false;
#else
  return dlsym(RTLD_DEFAULT, "__tsan_create_fiber") != nullptr;
#endif
}

Settings read_settings() {
  Settings settings;
  for (const Setting& setting : table) {
    const std::optional<std::string> given = given_value(setting);
    parse_or_throw(setting, given ? *given : setting.default_value(), settings);
  }
  if (settings.checking != Checking::none || settings.shuffle_seed || program_seeks_races()) {
    settings.threads = 1;
  }
  return settings;
}

}  // namespace heddle::platform
