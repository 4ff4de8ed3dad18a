// Assignment between strided sections, of distributed arrays or of data that every node has.
#pragma once

#include <mpi.h>

#include <cstddef>
#include <cstdint>
#include <vector>

#include "array/array.hpp"

namespace heddle::arrays {

/// `count` indices of one dimension, `step` apart. A single index may be no dimension of its
/// section.
struct Slice {
  std::int64_t first = 0;
  std::int64_t count = 1;
  std::int64_t step = 1;
  bool is_dropped = false;
};

/// Its slices lie within its extents.
struct Section {
  const detail::untyped_array* array = nullptr;  // Null if each node has all of it, at `data`.
  std::byte* data = nullptr;
  std::vector<std::int64_t> extents{};  // Only for that case. It is row-major.
  std::size_t element_size = 0;
  std::vector<Slice> slices{};
};

/// Collective among `party`, whose nodes must own what it needs. The sections have one shape, or
/// the source is a single element. They may overlap.
HEDDLE_API void copy_section(const Section& from, const Section& to, const node_grid& party);

/// Lets nodes read and write an array without its owners taking part.
class HEDDLE_API Window {
 public:
  /// Collective among the array's nodes, as close() is. The end of MPI closes it otherwise.
  explicit Window(const detail::untyped_array& array);
  void close();

  /// The caller fetches its own part of `to`. `from` is of this window's array.
  void get(const Section& from, const Section& to) const;
  /// The caller stores its own part of `from`, unless an earlier node of `party` has that too.
  void put(const Section& from, const Section& to, const node_grid& party) const;

 private:
  MPI_Win window_ = MPI_WIN_NULL;
  int key_ = MPI_KEYVAL_INVALID;
};

}  // namespace heddle::arrays
