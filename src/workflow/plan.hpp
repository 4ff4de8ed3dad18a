// What the launcher tells the ranks. It lasts for one job, so it has no version.
#pragma once

#include <cstdint>
#include <heddle/array/layout.hpp>
#include <limits>
#include <span>
#include <string>
#include <tuple>
#include <vector>

#include "workflow/digest.hpp"

namespace heddle::workflow {

using Index = std::uint32_t;
inline constexpr Index none = std::numeric_limits<Index>::max();

[[nodiscard]] Index count_of(const auto& list) { return static_cast<Index>(list.size()); }

/// Many short lists, side by side.
template <class T>
struct Lists {
  [[nodiscard]] std::size_t size() const noexcept { return starts.size() - 1; }
  [[nodiscard]] std::span<const T> operator[](std::size_t list) const noexcept {
    return std::span(items).subspan(starts[list], starts[list + 1] - starts[list]);
  }
  /// The items that have been added since the last call become the next list.
  void close() { starts.push_back(count_of(items)); }

  static auto fields(auto& self) { return std::tie(self.starts, self.items); }

  std::vector<Index> starts{0};
  std::vector<T> items;
};

enum class Kind : std::uint8_t { integer, real, string, array, own };
enum class Mode : std::uint8_t { in, out, inout };

[[nodiscard]] constexpr bool is_scalar(Kind kind) noexcept { return kind < Kind::array; }
[[nodiscard]] constexpr bool reads(Mode mode) noexcept { return mode != Mode::out; }
[[nodiscard]] constexpr bool writes(Mode mode) noexcept { return mode != Mode::in; }

/// An array and its layout, on any gang of the right size. Every list is in C's order.
struct Shape {
  /// Of a template.
  struct Dimension {
    std::int64_t extent = 0;
    distribution::rule rule = distribution::rule::whole;
    std::int64_t width = 0;  // Zero for the rule's default.

    auto operator<=>(const Dimension&) const = default;
  };

  /// Of the array.
  struct Axis {
    std::int64_t extent = 0;
    int dimension = -1;
    std::int64_t offset = 0;

    auto operator<=>(const Axis&) const = default;
  };

  [[nodiscard]] std::vector<std::int64_t> extents() const;
  /// How many of the gang's ranks have different parts. The others are replicas.
  [[nodiscard]] std::int64_t parts() const;
  [[nodiscard]] std::size_t bytes() const;

  auto operator<=>(const Shape&) const = default;
  static auto fields(auto& self) { return std::tie(self.grid, self.dimensions, self.axes); }

  std::vector<std::int64_t> grid;  // An extent for each dimension that is not whole.
  std::vector<Dimension> dimensions;
  std::vector<Axis> axes;
};

struct Parameter {
  static auto fields(auto& self) { return std::tie(self.name, self.kind, self.mode, self.shape); }

  std::string name;
  Kind kind = Kind::integer;
  Mode mode = Mode::in;
  Index shape = none;
};

/// A compiled implementation.
struct Routine {
  static auto fields(auto& self) {
    return std::tie(self.library, self.is_xmp, self.gang_size, self.time_limit, self.parameters);
  }

  std::string library;
  bool is_xmp = false;
  int gang_size = 1;
  double time_limit = 0;  // In seconds. Zero for none.
  std::vector<Parameter> parameters;
};

/// Every rank's part.
struct Setup {
  static auto fields(auto& self) {
    return std::tie(self.attempt, self.ranks, self.exchanges_files, self.memory,
                    self.checkpoint_seconds, self.shapes, self.routines, self.openmp_folder,
                    self.job_folder);
  }

  std::string attempt;  // It tells this job's ranks from those of one whose launcher was killed.
  int ranks = 1;
  bool exchanges_files = false;
  std::size_t memory = 0;  // For data between tasks, on each rank. Zero leaves it to rank 0.
  double checkpoint_seconds = 0;
  std::vector<Shape> shapes;
  std::vector<Routine> routines;
  std::string openmp_folder{};
  std::string job_folder{};  // For the ranks' traces. Empty if there is to be no report.
};

/// Rank 0's part. A *value* is what one task writes to a datum, or an input, and never changes.
struct Plan {
  /// A point in the graph, which may be a task. It follows all its predecessors, or any one.
  struct Step {
    Index task = none;
    bool needs_only_one = false;
  };

  struct Task {
    Digest identity = 0;
    Digest arguments = 0;
    Index routine = 0;
    int priority = 0;
  };

  struct Use {
    Index datum = none;  // None for a constant.
    Index read = none;
    Index written = none;
  };

  enum class Origin : std::uint8_t { task, saved, input };

  struct Value {
    Digest identity = 0;
    Index readers = 0;  // Among the tasks that have yet to run.
    Origin origin = Origin::task;
    bool is_result = false;
  };

  static auto fields(auto& self) {
    return std::tie(self.steps, self.predecessors, self.tasks, self.labels, self.uses, self.values,
                    self.texts);
  }

  std::vector<Step> steps;  // In an order in which they could run.
  Lists<Index> predecessors;
  std::vector<Task> tasks;  // Those that have finished have no step.
  Lists<char> labels;       // By task. They name its logs.
  Lists<Use> uses;          // By task, and then by parameter.
  std::vector<Value> values;
  std::vector<std::string> texts;  // By value: a scalar that is known, or an input's path.
};

}  // namespace heddle::workflow
