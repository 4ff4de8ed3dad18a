// Kernels with their arguments, as the library keeps and checks them.
#pragma once

#include <heddle/detail/grid/kernel_info.hpp>
#include <span>
#include <string>
#include <vector>

#include "schedule/model.hpp"

namespace heddle::grids {

class Domain;
class Field;

using Call = grid::detail::call;
using Kernel = grid::detail::kernel_info;
using Operand = grid::detail::operand_info;
using schedules::Item;
using schedules::Reach;
using schedules::Use;

/// Without its namespaces or template arguments.
std::string name_of(const Kernel& kernel);

[[nodiscard]] bool any_reduces(std::span<const Call> calls) noexcept;

/// The first field that it writes, or else its first field. It runs over that one's points.
[[nodiscard]] std::size_t lead_of(const Kernel& kernel) noexcept;

inline Field& field_of(const Call& call, std::size_t operand) noexcept {
  return *static_cast<Field*>(call.operands[operand]);
}

void for_each_field_of(const Call& call, const auto& visit) {
  for (std::size_t at = 0; at < call.kernel->operands.size(); ++at) {
    if (call.kernel->operands[at].is_field()) {
      visit(field_of(call, at));
    }
  }
}

/// Returns the domain of its fields. Throws `heddle::error` if it cannot run.
Domain& checked(const Call& call);

/// Which of a kernel's loops suits this processor.
[[nodiscard]] std::size_t best_instructions() noexcept;

/// Copies of calls. It does not own their fields, but counts in their `listings` until erased.
class CallList {
 public:
  void push_back(const Call& call);
  void erase_front(std::size_t count);

  [[nodiscard]] std::size_t size() const noexcept { return entries_.size(); }
  [[nodiscard]] bool empty() const noexcept { return entries_.empty(); }

  /// Valid until the list changes.
  [[nodiscard]] Call operator[](std::size_t at) const noexcept {
    const Entry& entry = entries_[at];
    return {entry.kernel, operands_.data() + entry.operands, scalars_.data() + entry.scalars};
  }

 private:
  struct Entry {
    const Kernel* kernel;
    std::size_t operands;
    std::size_t scalars;
  };

  std::vector<Entry> entries_;
  std::vector<void*> operands_;
  std::vector<std::byte> scalars_;
};

}  // namespace heddle::grids
