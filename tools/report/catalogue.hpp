#pragma once

#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "platform/symbols.hpp"
#include "run.hpp"

namespace heddle::report {

inline constexpr std::size_t most_processors = 65536;

/// The sites and devices that the process's stream describes, and the names that tasks take from
/// them.
class Catalogue {
 public:
  static constexpr Id program_name = 0;
  static constexpr Id join_name = 1;
  static constexpr Id unknown_name = 2;

  struct Device {
    std::string name;
    std::size_t rank = 0;
    trace::Resource resource = trace::Resource::device;
  };

  /// Also fills in what `run` says of the process. `process` is null if that stream is missing.
  Catalogue(Cursor* process, Run& run);

  [[nodiscard]] std::size_t site_count() const noexcept { return sites_.size(); }
  [[nodiscard]] trace::Construct construct_of(Id site) const { return sites_[site].construct; }
  [[nodiscard]] std::size_t pool_size() const noexcept { return pool_size_; }
  [[nodiscard]] const std::vector<Device>& devices() const noexcept { return devices_; }

  /// `label` must outlive this object.
  Id name(Id site, std::string_view label);
  /// Another name at the same site as `other`.
  Id relabel(Id other, std::string_view label);
  void count(Id name) { ++uses_[name].count; }

  /// Gives the run its names, and groups them into kinds.
  void sort_into_kinds(Run& run);

 private:
  struct Site {
    trace::Construct construct;
    std::string named_task;
    platform::Spot code;
    platform::Spot caller;
    platform::CodeName source{};
    std::unordered_map<std::string_view, Id> names{};
  };

  struct Use {
    Id site = none;
    std::string_view label{};
    std::size_t count = 0;
  };

  void read(Cursor& event, Run& run);
  void add_device(Cursor& event, Run& run);
  void add_kinds(const Site& site, Run& run, std::map<std::string, Id>& known) const;

  std::size_t pool_size_ = 1;
  std::vector<Site> sites_;
  std::vector<Device> devices_;
  std::vector<Use> uses_{unknown_name + 1};  // By name.
};

}  // namespace heddle::report
