// Finds the devices that the settings ask for.
#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "devices/device.hpp"
#include "platform/settings.hpp"

namespace heddle::devices {

/// What one kind's plugin finds.
struct Survey {
  processor kind;
  Driver* driver = nullptr;
  std::vector<Offer> offers{};
  std::string why_none{};
  std::vector<int> chosen{};  // By the settings.
};

/// Beside this library.
std::filesystem::path plugin_folder();

/// Loads only the plugins that the settings may use, unless `is_thorough`. Throws `heddle::error`
/// for an index that does not exist.
std::vector<Survey> survey(const platform::Settings& settings, const std::filesystem::path& plugins,
                           bool is_thorough);

/// From the plugins that are installed beside this library. Throws `heddle::error`.
std::vector<std::unique_ptr<Device>> open_devices(const platform::Settings& settings);

}  // namespace heddle::devices
