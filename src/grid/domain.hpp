// What staggered grids and meshes, and their fields, look like to the rest of this layer.
#pragma once

#include <heddle/array/node_grid.hpp>
#include <heddle/array/transfer.hpp>
#include <heddle/grid/field.hpp>
#include <memory>
#include <span>
#include <string>

#include "grid/calls.hpp"
#include "grid/files/description.hpp"
#include "schedule/model.hpp"

namespace heddle::grids {

class DeviceWork;

using ElementType = grid::detail::element_type;

inline std::size_t size_of(ElementType type) noexcept {
  return type == ElementType::float64 ? 8 : 4;
}

struct Label {
  ElementType type;
  std::string name;
  std::string units;
};

class Field : public std::enable_shared_from_this<Field> {
 public:
  /// Throws `heddle::error` if it has been moved from.
  static Field& of(const grid::any_field& handle);

  Field(Domain& its_domain, Label label)
      : domain(its_domain),
        type(label.type),
        name(std::move(label.name)),
        units(std::move(label.units)) {}
  Field(const Field&) = delete;
  Field& operator=(const Field&) = delete;
  virtual ~Field() = default;

  /// Of i, j and k, over all the ranks.
  [[nodiscard]] virtual box indices() const = 0;
  [[nodiscard]] std::size_t whole_bytes() const;

  // Collective. They move all of it, in a snapshot's order. Only node 0 uses the span.
  virtual void gather(std::span<std::byte> all) = 0;
  virtual void scatter(std::span<const std::byte> all) = 0;

  [[nodiscard]] virtual Description describe() const = 0;

  Domain& domain;
  const ElementType type;
  const std::string name;
  const std::string units;
  bool is_retired = false;   // Whether its last handle has gone.
  std::size_t listings = 0;  // How often it is an operand in a `CallList`.
};

class Domain {
 public:
  using Arranged = std::shared_ptr<const schedules::Arrangement>;

  static const std::shared_ptr<Domain>& of(const grid::domain& handle) noexcept {
    return handle.state_;
  }

  /// The ranks that a launcher or the program has started, or else this process without MPI.
  static node_grid whole_job();

  explicit Domain(node_grid its_nodes);
  Domain(const Domain&) = delete;
  Domain& operator=(const Domain&) = delete;
  virtual ~Domain() = default;

  /// Throws `heddle::error` if the kernel does not suit this domain.
  virtual void check(const Call& /*call*/) const {}
  /// What the kernel runs over, in words.
  [[nodiscard]] virtual std::string space_of(const Call& call) const = 0;
  [[nodiscard]] virtual int deepest_halo() const noexcept = 0;

  // The calls have been checked.
  virtual void invoke(std::span<const Call> calls) = 0;
  virtual void run(std::span<const Call> calls, const Arranged& arrangement) = 0;
  [[nodiscard]] virtual schedules::Arrangement choose(std::span<const Call> calls) = 0;

  virtual void wait() = 0;
  /// Takes a field whose last handle has gone, but which calls that are yet to run may use.
  void retire(std::unique_ptr<Field> field) noexcept;

  const node_grid nodes;
  const bool is_plain;  // Whether some rank wants each kernel run at once, in a loop of its own.
  const bool is_traced;
  grid::domain_totals totals;

 protected:
  /// They wait for more to come, since their fields leave the device when the queue has run.
  void queue_for_device(std::span<const Call> calls);
  void run_device_queue();
  /// Ends the retired fields that no queue uses.
  void drop_retired() noexcept;
  /// For a destructor, since a field may use the parts of its domain as it ends.
  void drop_all_retired() noexcept { retired_.clear(); }

 private:
  virtual void run_on_device(DeviceWork& work, const Call& call) = 0;

  std::vector<std::unique_ptr<Field>> retired_;
  CallList device_queue_;
};

/// Throws `heddle::error` unless it is within the limits.
void require_count(const std::string& what, int value, int least, int most);

std::vector<Call> calls_of(const schedules::Loop& loop, std::span<const Call> all);

/// The pointer also keeps the domain alive, and gives the field back to it.
std::shared_ptr<Field> share(std::unique_ptr<Field> field, std::shared_ptr<Domain> domain);

/// The shortest that reads back as the same number.
[[nodiscard]] std::string exact_text(double number);

/// A trace does not count that time as work.
void await_halos(std::span<transfer> exchanges);

}  // namespace heddle::grids
