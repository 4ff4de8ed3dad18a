#include "platform/settings.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdlib>
#include <heddle/error.hpp>
#include <map>

#include "platform/cpus.hpp"

namespace heddle::platform {
namespace {

constexpr int most_threads = 4096;

std::string default_threads() {
  return std::to_string(std::min(default_worker_count(), most_threads));
}

bool parse_threads(std::string_view text, Settings& into) {
  const auto [end, fault] = std::from_chars(text.begin(), text.end(), into.threads);
  const bool whole = fault == std::errc{} && end == text.end();
  return whole && into.threads >= 1 && into.threads <= most_threads;
}

bool parse_binding(std::string_view text, Settings& into) {
  into.binding = text == "cores" ? Binding::cores : Binding::none;
  return text == "cores" || text == "none";
}

constexpr std::array table{
    Setting{.name = "HEDDLE_THREADS",
            .meaning = "workers, the calling thread included",
            .accepted = "a whole number from 1 to 4096",
            .default_value = default_threads,
            .parse = parse_threads},
    Setting{.name = "HEDDLE_BIND",
            .meaning = "whether each worker is bound to a core",
            .accepted = "none or cores",
            .default_value = [] { return std::string("none"); },
            .parse = parse_binding},
};

/// Never destroyed: static destructors may start the workers.
std::map<std::string, std::string>& overrides() {
  static auto* values = new std::map<std::string, std::string>;
  return *values;
}

/// Values from job scripts and env files often carry a stray space or carriage return.
std::string trimmed(std::string_view text) {
  constexpr std::string_view blanks = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
  return std::string(text.substr(0, text.find_last_not_of(blanks) + 1));
}

void parse_or_throw(const Setting& setting, const std::string& text, Settings& into) {
  if (!setting.parse(text, into)) {
    throw error(std::string(setting.name) + " is \"" + text + "\", but must be " +
                setting.accepted);
  }
}

}  // namespace

std::span<const Setting> setting_table() { return table; }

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

Settings read_settings() {
  Settings settings;
  for (const Setting& setting : table) {
    const std::optional<std::string> given = given_value(setting);
    parse_or_throw(setting, given ? *given : setting.default_value(), settings);
  }
  return settings;
}

}  // namespace heddle::platform
