// Every HEDDLE_* setting, declared in one table. Callers must not use it from two threads at once.
#pragma once

#include <array>
#include <cstdint>
#include <heddle/devices.hpp>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace heddle::platform {

enum class Binding : std::uint8_t { none, cores };
enum class Checking : std::uint8_t { none, usual, all };

inline constexpr std::array<std::string_view, 5> policy_names{"steal", "fifo", "locality", "heft",
                                                              "dada"};

/// One entry of HEDDLE_DEVICES.
struct WantedDevice {
  processor kind = processor::cuda;
  std::optional<int> index;  // Empty for all of the kind.
};

struct Settings {
  int threads = 1;
  Binding binding = Binding::none;
  std::optional<std::vector<WantedDevice>> devices;  // Empty for every real GPU.
  std::optional<std::size_t> device_memory;
  std::optional<std::size_t> node_memory;
  std::string policy;  // A name, or the path of a library.
  std::string costs;   // "auto", "none", or a path.
  std::string trace;   // A path, or empty.
  Checking checking = Checking::none;
  std::optional<std::uint64_t> shuffle_seed;
  bool has_plain_schedule = false;
};

struct Setting {
  const char* name;
  const char* meaning;
  const char* accepted;
  std::string (*default_value)();
  bool (*parse)(std::string_view text, Settings& into);
};

std::span<const Setting> setting_table();

/// As settings and messages spell it.
std::string name_of(processor kind);

/// Reads a size such as "512M" or "1.5 GiB". The units are powers of 1024.
std::optional<std::size_t> parse_size(std::string_view text);

/// The value from code, or else from the environment. An empty value counts as none.
std::optional<std::string> given_value(const Setting& setting);

/// Throws `heddle::error` for an unknown name or a bad value.
void override_setting(std::string_view name, std::string_view value);

/// Whether the program is built with ThreadSanitizer, and this library is not.
[[nodiscard]] bool program_seeks_races() noexcept;

/// Throws `heddle::error` for a bad value. A run that is checked or shuffled gets one worker.
Settings read_settings();

}  // namespace heddle::platform
