#pragma once

#include <heddle/detail/flow.h>

#include <heddle/array/layout.hpp>
#include <optional>
#include <string>

#include "workflow/rank/buffers.hpp"

namespace heddle::workflow {

/// This rank's part of an argument of a user's type. Only the user's functions know what it holds,
/// so it goes from task to task through their files.
class OwnValue {
 public:
  /// Without a layout it is one object on each rank.
  OwnValue(const heddle_flow_type& type, const std::optional<layout>& spread, Buffers& buffers);
  ~OwnValue();
  OwnValue(const OwnValue&) = delete;
  OwnValue& operator=(const OwnValue&) = delete;

  // These two are collective, and throw `heddle::error`.
  void load(std::string file);
  void store(std::string file, MPI_Comm gang);

  [[nodiscard]] const arrays::Bytes& memory() const noexcept { return memory_; }

 private:
  const heddle_flow_type& type_;
  const std::size_t count_;
  const arrays::Bytes memory_;
  MPI_Datatype view_ = MPI_DATATYPE_NULL;  // Where its elements are in a file of the whole array.
};

}  // namespace heddle::workflow
