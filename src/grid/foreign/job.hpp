// This folder is the part of the C API on which the Fortran field and mesh modules stand. Their
// bindings are its only declarations. The caller owns the fields' arrays.
#pragma once

#include <functional>
#include <map>

#include "array/listed.hpp"

#define HEDDLE_FOR_FORTRAN extern "C" HEDDLE_API

namespace heddle::grids::foreign {

/// Every rank, or this process alone.
const node_grid& job();

/// Collective.
void move_between(const arrays::RunLists& runs, const double* from, double* to);

/// Halo exchanges of one layout. Each is tied to an array, so the recent ones are kept.
class Halos {
 public:
  /// Collective.
  void exchange(double* data, int depth, const std::function<arrays::RunLists()>& runs);

 private:
  std::map<std::pair<const double*, int>, arrays::ListedExchange> known_;
};

}  // namespace heddle::grids::foreign
