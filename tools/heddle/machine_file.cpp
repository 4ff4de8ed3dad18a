#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <fstream>
#include <heddle/error.hpp>
#include <nlohmann/json.hpp>
#include <set>

#include "platform/settings.hpp"
#include "simulation.hpp"

namespace heddle::tool {
namespace {

constexpr int machine_version = 1;
constexpr double most_processors = 4096;
constexpr std::uintmax_t most_machine_bytes = 1U << 20U;

/// A value in the file, which knows where it is.
class Field {
 public:
  Field(const nlohmann::json& value, std::string path) : value_(value), path_(std::move(path)) {}

  [[noreturn]] void reject(std::string_view wanted) const {
    const std::string given = value_.is_structured() ? value_.type_name() : value_.dump();
    throw std::invalid_argument(fmt::format("{} must be {}, not {}", title(), wanted, given));
  }

  void allow_only(const std::vector<std::string_view>& keys) const {
    if (!value_.is_object()) {
      reject("an object");
    }
    for (const auto& entry : value_.items()) {
      if (entry.key() != "comment" && std::ranges::count(keys, entry.key()) == 0) {
        throw std::invalid_argument(fmt::format("{} has the unknown key \"{}\"; its keys are {}",
                                                title(), entry.key(), fmt::join(keys, ", ")));
      }
    }
  }

  [[nodiscard]] bool has(const std::string& key) const { return value_.contains(key); }
  [[nodiscard]] bool is_number() const { return value_.is_number(); }

  Field operator[](const std::string& key) const {
    if (!has(key)) {
      throw std::invalid_argument(fmt::format("{} lacks \"{}\"", title(), key));
    }
    return {value_[key], path_.empty() ? key : path_ + "." + key};
  }

  [[nodiscard]] std::vector<Field> entries() const {
    if (!value_.is_array()) {
      reject("a list");
    }
    std::vector<Field> all;
    for (const nlohmann::json& entry : value_) {
      all.emplace_back(entry, fmt::format("{}[{}]", path_, all.size()));
    }
    return all;
  }

  [[nodiscard]] double number(double least, double most) const {
    if (!is_number() || value_ < least || value_ > most) {
      reject(fmt::format("a number from {} to {}", least, most));
    }
    return value_.get<double>();
  }

  [[nodiscard]] std::size_t count() const {
    const double value = number(1, most_processors);
    if (value != std::floor(value)) {
      reject("a whole number");
    }
    return static_cast<std::size_t>(value);
  }

  [[nodiscard]] std::string text() const {
    return value_.is_string() ? value_.get<std::string>() : value_.dump();
  }

  [[nodiscard]] double optional_microseconds(const std::string& key) const {
    return has(key) ? (*this)[key].number(0, 1e9) / 1e6 : 0;
  }

 private:
  [[nodiscard]] std::string title() const { return path_.empty() ? "the machine" : path_; }

  const nlohmann::json& value_;
  std::string path_;
};

policy::SimulatedGroup read_processors(const Field& field, std::span<const std::string> kernels) {
  policy::SimulatedGroup group;
  group.count = field["count"].count();
  group.seconds_per_task = field.optional_microseconds("task_overhead_us");
  const Field speeds = field["gflops"];
  if (!speeds.is_number()) {
    std::set<std::string_view> known{"gemm", "syrk", "trsm", "potrf", "getrf"};
    known.insert(kernels.begin(), kernels.end());
    speeds.allow_only({known.begin(), known.end()});
  }
  for (const std::string& kernel : kernels) {
    const bool is_given = speeds.is_number() || speeds.has(kernel);
    group.flops_per_second.push_back(
        is_given ? 1e9 * (speeds.is_number() ? speeds : speeds[kernel]).number(1e-6, 1e9) : 0);
  }
  return group;
}

std::size_t read_memory(const Field& field) {
  const std::size_t bytes = platform::parse_size(field.text()).value_or(0);
  if (bytes == 0) {
    field.reject("a size such as \"512M\" or \"8G\"");
  }
  return bytes;
}

policy::SimulatedNodes read_nodes(const Field& field) {
  field.allow_only({"count", "memory", "link_gb_per_second", "link_latency_us", "task_order_us",
                    "transfer_order_us"});
  return {.count = field["count"].count(),
          .memory_bytes = read_memory(field["memory"]),
          .link_bytes_per_second = 1e9 * field["link_gb_per_second"].number(1e-6, 1e9),
          .link_latency = field.optional_microseconds("link_latency_us"),
          .seconds_to_order_task = field.optional_microseconds("task_order_us"),
          .seconds_to_order_transfer = field.optional_microseconds("transfer_order_us")};
}

policy::SimulatedGroup read_devices(const Field& field, std::span<const std::string> kernels) {
  field.allow_only({"name", "count", "memory", "link_gb_per_second", "link_latency_us",
                    "task_overhead_us", "gflops"});
  policy::SimulatedGroup group = read_processors(field, kernels);
  group.name = field["name"].text();
  group.memory_bytes = read_memory(field["memory"]);
  group.link_bytes_per_second = 1e9 * field["link_gb_per_second"].number(1e-6, 1e9);
  group.link_latency = field.optional_microseconds("link_latency_us");
  return group;
}

policy::SimulatedMachine machine_from(const Field& root, std::span<const std::string> kernels) {
  if (root.has("version") && root["version"].number(1, 1e9) != machine_version) {
    root["version"].reject(fmt::format("{} for this Heddle", machine_version));
  }
  root.allow_only({"version", "cpus", "devices", "nodes"});
  root["cpus"].allow_only({"count", "task_overhead_us", "gflops"});
  policy::SimulatedMachine machine{.cpus = read_processors(root["cpus"], kernels), .devices = {}};
  double device_count = 0;
  for (const Field& field :
       root.has("devices") ? root["devices"].entries() : std::vector<Field>{}) {
    const policy::SimulatedGroup group = read_devices(field, kernels);
    if (group.name.empty() ||
        std::ranges::count(machine.devices, group.name, &policy::SimulatedGroup::name) > 0) {
      field["name"].reject("a name of its own");
    }
    device_count += static_cast<double>(group.count);
    if (device_count > most_processors) {
      field["count"].reject(fmt::format("small enough for {} devices in all", most_processors));
    }
    machine.devices.push_back(group);
  }
  if (root.has("nodes")) {
    if (!machine.devices.empty()) {
      throw std::invalid_argument(
          "a simulated cluster has no devices; describe each node's as its \"cpus\"");
    }
    machine.nodes = read_nodes(root["nodes"]);
  }
  return machine;
}

/// The parser would keep the last of two values for one key.
nlohmann::json parse_strictly(std::istream& text) {
  std::vector<std::set<std::string>> open_objects;
  const auto watch = [&](int depth, nlohmann::json::parse_event_t event,
                         const nlohmann::json& parsed) {
    using Event = nlohmann::json::parse_event_t;
    if (depth > 8) {
      throw std::invalid_argument("it is nested too deeply");
    }
    if (event == Event::object_start) {
      open_objects.emplace_back();
    } else if (event == Event::object_end) {
      open_objects.pop_back();
    } else if (event == Event::key &&
               !open_objects.back().insert(parsed.get<std::string>()).second) {
      throw std::invalid_argument("the key " + parsed.dump() + " is given twice");
    }
    return true;
  };
  return nlohmann::json::parse(text, watch, true, true);
}

}  // namespace

policy::SimulatedMachine read_machine(const std::filesystem::path& file,
                                      std::span<const std::string> kernels) {
  try {
    std::ifstream text(file);
    if (!text) {
      throw std::system_error(errno, std::generic_category());
    }
    if (is_regular_file(file) && file_size(file) > most_machine_bytes) {
      throw std::invalid_argument("it is larger than 1 MB");
    }
    return machine_from(Field(parse_strictly(text), ""), kernels);
  } catch (const nlohmann::json::parse_error& fault) {
    const std::string_view cause = fault.what();
    throw error(fmt::format("{}: expected JSON in UTF-8: {}", file.string(),
                            cause.substr(cause.find(' ') + 1)));
  } catch (const std::exception& fault) {
    throw error(fmt::format("{}: {}", file.string(), fault.what()));
  }
}

}  // namespace heddle::tool
