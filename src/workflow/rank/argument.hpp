#pragma once

#include <heddle/detail/flow.h>

#include <optional>
#include <string>

#include "workflow/orders.hpp"
#include "workflow/rank/own_value.hpp"

namespace heddle::workflow {

/// One argument of a task that this rank is running. The gang makes, loads and stores them
/// together.
class Argument {
 public:
  /// `memory` is null unless the array has come from memory. It is then set for any array.
  Argument(const Parameter& parameter, const Operand& operand, std::optional<layout> spread,
           arrays::Bytes& memory);

  /// `type` is null unless it is the user's.
  void load(heddle_flow_argument& slot, const heddle_flow_type* type, Buffers& buffers);
  /// Adds to the report, if it is one that the task writes.
  void store(const heddle_flow_argument& slot, int member, MPI_Comm communicator, Report& report);

 private:
  void load_scalar(heddle_flow_argument& slot);
  void load_array(Buffers& buffers);
  [[nodiscard]] std::string scalar_in(const heddle_flow_argument& slot) const;

  const Parameter& parameter_;
  const Operand& operand_;
  const std::optional<layout> spread_;
  arrays::Bytes& memory_;
  std::string text_;
  std::optional<OwnValue> own_;
};

}  // namespace heddle::workflow
