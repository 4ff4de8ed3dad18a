#include "devices/loader.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <heddle/error.hpp>

#include "platform/errors.hpp"

namespace heddle::devices {
namespace {

using platform::name_of;
using platform::WantedDevice;

bool is_named(const platform::Settings& settings, processor kind) {
  return settings.devices && std::ranges::count(*settings.devices, kind, &WantedDevice::kind) > 0;
}

Survey ask_plugin(processor kind, const std::filesystem::path& plugins) {
  Survey found{.kind = kind};
  const std::filesystem::path file = plugins / (name_of(kind) + ".so");
  void* const library = dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL);
  void* const entry = library != nullptr ? dlsym(library, "heddle_device_driver") : nullptr;
  if (entry == nullptr) {
    const std::string cause = dlerror();
    const std::string remedy = kind == processor::cuda
                                   ? "install heddle-cuda, or build Heddle with CUDA"
                                   : "build Heddle with OpenCL";
    found.why_none = exists(file) ? cause : "its plugin is missing; " + remedy;
    return found;
  }
  try {
    found.driver = reinterpret_cast<decltype(&heddle_device_driver)>(entry)();
    found.offers = found.driver->list();
    found.why_none = found.offers.empty() ? "the driver has none" : "";
  } catch (const Fault& fault) {
    found.why_none = fault.what();
  }
  return found;
}

void choose_named(Survey& found, std::span<const WantedDevice> wanted) {
  const auto count = static_cast<int>(found.offers.size());
  for (const auto& [kind, index] : wanted) {
    if (kind == found.kind && count > 0 && index >= count) {
      throw error("HEDDLE_DEVICES asks for " + name_of(kind) + ":" + std::to_string(*index) +
                  ", but the last such device is " + name_of(kind) + ":" +
                  std::to_string(count - 1));
    }
  }
  for (int index = 0; index < count; ++index) {
    const auto covers_it = [&](const WantedDevice& entry) {
      return entry.kind == found.kind && entry.index.value_or(index) == index;
    };
    if (std::ranges::any_of(wanted, covers_it)) {
      found.chosen.push_back(index);
    }
  }
}

void choose_gpus(Survey& found, bool has_nvidia_already) {
  int index = 0;
  for (const Offer& offer : found.offers) {
    if (offer.is_gpu && !(offer.is_nvidia && has_nvidia_already)) {
      found.chosen.push_back(index);
    }
    ++index;
  }
}

std::vector<std::unique_ptr<Device>> open_chosen(const Survey& found) {
  std::vector<std::unique_ptr<Device>> devices;
  try {
    devices = found.driver->open(found.chosen);
  } catch (const Fault& fault) {
    throw error("cannot open the " + name_of(found.kind) + " devices: " + fault.what() +
                "; choose others with HEDDLE_DEVICES");
  }
  for (std::size_t number = 0; number < devices.size(); ++number) {
    const int index = found.chosen[number];
    const Offer& offer = found.offers[static_cast<std::size_t>(index)];
    Device& device = *devices[number];
    device.info = {.kind = found.kind, .index = index, .model = offer.model};
    device.is_gpu = offer.is_gpu;
    device.name = name_of(found.kind) + ":" + std::to_string(index) + " (" + offer.model + ")";
  }
  return devices;
}

}  // namespace

std::filesystem::path plugin_folder() {
  Dl_info library{};
  dladdr(reinterpret_cast<const void*>(&plugin_folder), &library);
  return std::filesystem::path(library.dli_fname).parent_path() / "heddle";
}

std::vector<Survey> survey(const platform::Settings& settings, const std::filesystem::path& plugins,
                           bool is_thorough) {
  std::vector<Survey> all;
  for (const processor kind : {processor::cuda, processor::opencl}) {
    if (is_thorough || !settings.devices || is_named(settings, kind)) {
      const bool has_cuda = !all.empty() && !all.front().chosen.empty();
      Survey& found = all.emplace_back(ask_plugin(kind, plugins));
      settings.devices ? choose_named(found, *settings.devices) : choose_gpus(found, has_cuda);
    }
  }
  return all;
}

std::vector<std::unique_ptr<Device>> open_devices(const platform::Settings& settings) {
  std::vector<std::unique_ptr<Device>> devices;
  for (const Survey& found : survey(settings, plugin_folder() / "devices", false)) {
    if (!found.chosen.empty()) {
      std::ranges::move(open_chosen(found), std::back_inserter(devices));
    } else if (is_named(settings, found.kind)) {
      platform::warn("HEDDLE_DEVICES asks for " + name_of(found.kind) +
                     ", but there is no such device: " + found.why_none);
    }
  }
  for (const std::unique_ptr<Device>& device : devices) {
    device->capacity = std::min(device->capacity, settings.device_memory.value_or(SIZE_MAX));
    device->info.cache_bytes = device->capacity;
  }
  return devices;
}

}  // namespace heddle::devices
