// The devices in use, and what they have done.
#pragma once

#include <cstddef>
#include <cstdint>
#include <heddle/detail/config.hpp>
#include <string>
#include <vector>

namespace heddle {

enum class processor : std::uint8_t { cpu, cuda, opencl };

struct device_info {
  processor kind = processor::cuda;
  int index = 0;  // Among those of its kind, as in HEDDLE_DEVICES.
  std::string model;
  std::size_t cache_bytes = 0;
};

/// Starts the devices if they are not running, which otherwise the first task for one does.
[[nodiscard]] HEDDLE_API std::vector<device_info> devices_in_use();

/// Totals over all devices, since the process started.
struct device_totals {
  std::uint64_t tasks = 0;
  std::uint64_t bytes_uploaded = 0;
  std::uint64_t bytes_downloaded = 0;
  std::uint64_t bytes_between_devices = 0;
  std::uint64_t evictions = 0;

  [[nodiscard]] std::uint64_t bytes_moved() const noexcept {
    return bytes_uploaded + bytes_downloaded + bytes_between_devices;
  }
};

[[nodiscard]] HEDDLE_API device_totals device_statistics();

}  // namespace heddle
