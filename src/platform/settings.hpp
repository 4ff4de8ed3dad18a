// Every HEDDLE_* setting, declared in one table. Callers must not use it from two threads at once.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace heddle::platform {

enum class Binding : std::uint8_t { none, cores };

struct Settings {
  int threads = 1;
  Binding binding = Binding::none;
};

struct Setting {
  const char* name;
  const char* meaning;
  const char* accepted;
  std::string (*default_value)();
  bool (*parse)(std::string_view text, Settings& into);
};

std::span<const Setting> setting_table();

/// The value from code, or else from the environment. An empty value counts as none.
std::optional<std::string> given_value(const Setting& setting);

/// Throws `heddle::error` for an unknown name or a bad value.
void override_setting(std::string_view name, std::string_view value);

/// Throws `heddle::error` for a bad value.
Settings read_settings();

}  // namespace heddle::platform
