#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "build.hpp"
#include "commands.hpp"
#include "devices/loader.hpp"
#include "files/programs.hpp"
#include "parts.hpp"
#include "platform/cpus.hpp"
#include "platform/fence.hpp"
#include "platform/settings.hpp"

namespace heddle::tool {
namespace {

using Json = nlohmann::ordered_json;

/// Variables that look like settings but are not: probably misspelt, though scripts may have their
/// own.
std::vector<std::string> unknown_variables() {
  std::vector<std::string> names;
  for (char** variable = environ; *variable != nullptr; ++variable) {
    const std::string_view assignment = *variable;
    const std::string_view name = assignment.substr(0, assignment.find('='));
    const auto is_it = [&](const platform::Setting& setting) { return name == setting.name; };
    if (name.starts_with("HEDDLE_") && std::ranges::none_of(platform::setting_table(), is_it)) {
      names.emplace_back(name);
    }
  }
  return names;
}

void add_devices(Json& info) {
  info["devices"] = Json::array();
  info["missing_devices"] = Json::object();
  for (const devices::Survey& found : devices::survey(
           platform::read_settings(), files::installed(build::plugins_from_bin), true)) {
    const std::string kind = platform::name_of(found.kind);
    if (found.offers.empty()) {
      info["missing_devices"][kind] = found.why_none;
    }
    for (int index = 0; const devices::Offer& offer : found.offers) {
      info["devices"].push_back({{"name", fmt::format("{}:{}", kind, index)},
                                 {"model", offer.model},
                                 {"gpu", offer.is_gpu},
                                 {"used", std::ranges::count(found.chosen, index) > 0}});
      ++index;
    }
  }
}

Json describe(const build::Part& part) {
  const bool is_built = part.missing.empty();
  const bool is_there = is_installed(part);
  const std::string_view lacking = is_built ? part.package : part.missing;
  return {{"built", is_built}, {"installed", is_there}, {"install", is_there ? "" : lacking}};
}

Json gather() {
  const std::optional<double> quota = platform::cpu_quota();
  Json info{{"version", build::version},
            {"workers", platform::read_settings().threads},
            {"cpus", platform::allowed_cpus().size()},
            {"cpu_quota", quota ? Json(*quota) : Json()},
            {"membarrier", platform::enable_process_fence()}};
  add_devices(info);
  for (const build::Part& part : build::parts) {
    info["parts"][std::string(part.name)] = describe(part);
  }
  for (const platform::Setting& setting : platform::setting_table()) {
    const std::optional<std::string> given = platform::given_value(setting);
    info["settings"][setting.name] = {{"value", given.value_or(setting.default_value())},
                                      {"default", !given},
                                      {"meaning", setting.meaning},
                                      {"accepted", setting.accepted}};
  }
  info["unknown_settings"] = unknown_variables();
  return info;
}

void print_text(const Json& info) {
  const auto text = [](const Json& value) { return value.get<std::string>(); };
  const Json& quota = info["cpu_quota"];
  fmt::print("Heddle {}\n\nCores\n", build::version);
  fmt::print("  {:<21} {}\n", "workers", info["workers"].dump());
  fmt::print("  {:<21} {}\n", "allowed CPUs", info["cpus"].dump());
  fmt::print("  {:<21} {}\n", "cgroup quota", quota.is_null() ? "none" : quota.dump() + " CPUs");
  fmt::print("  {:<21} {}\n", "membarrier",
             info["membarrier"].get<bool>() ? "yes" : "no, so tasks cost more");

  fmt::print("\nDevices\n");
  for (const Json& device : info["devices"]) {
    fmt::print("  {:<21} {}{}\n", text(device["name"]), text(device["model"]),
               device["used"].get<bool>() ? "" : "; not used unless HEDDLE_DEVICES names it");
  }
  for (const auto& [kind, reason] : info["missing_devices"].items()) {
    fmt::print("  {:<22}none: {}\n", kind, text(reason));
  }

  fmt::print("\nParts\n");
  for (const build::Part& part : build::parts) {
    fmt::print("  {:<21} {}\n", part.name, is_installed(part) ? "installed" : remedy_for(part));
  }

  fmt::print("\nSettings\n");
  for (const auto& [name, setting] : info["settings"].items()) {
    const std::string value =
        text(setting["value"]) + (setting["default"].get<bool>() ? " (default)" : "");
    fmt::print("  {:<22}{:<16}{}: {}\n", name, value, text(setting["meaning"]),
               text(setting["accepted"]));
  }
  for (const Json& name : info["unknown_settings"]) {
    fmt::print("  {} is set, but is not a setting\n", text(name));
  }
}

}  // namespace

void print_info(bool as_json) {
  const Json info = gather();
  if (as_json) {
    fmt::print("{}\n", info.dump(-1, ' ', false, Json::error_handler_t::replace));
  } else {
    print_text(info);
  }
}

}  // namespace heddle::tool
