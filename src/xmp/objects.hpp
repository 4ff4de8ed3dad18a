// What the directives declare.
#pragma once

#include <heddle/detail/xmp.h>

#include <heddle/array/distributed_array.hpp>
#include <list>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "array/sections.hpp"
#include "xmp/guest.hpp"

namespace heddle::xmp {

/// A template, or a node array as a template with one index for each node.
struct Space {
  static Space& of(const heddle_xmp_handle* handle);

  /// Throws `heddle::error` until it has both bounds and a distribution.
  [[nodiscard]] const layout& spread() const;
  /// How the caller's indices of one dimension repeat, once `shift` is added to the layout's.
  [[nodiscard]] heddle_xmp_axis runs(int dimension, std::int64_t shift) const;

  std::string name;
  bool is_nodes = false;
  std::vector<std::int64_t> lowest;
  integers extents{};  // Empty until they are known.
  std::vector<distribution> rules{};
  std::optional<node_grid> grid{};
  std::optional<layout> distributed{};
};

/// An array's memory, which a function's parameter shares.
struct Stored {
  Stored(const layout& shape, const halos& widths, std::size_t element_size);
  /// Over a loan.
  explicit Stored(const detail::untyped_array& lent);

  std::vector<detail::stored_axis> axes;
  detail::untyped_array elements;
  std::optional<arrays::Window> window;
};

struct Aligned {
  static Aligned& of(const heddle_xmp_handle* handle);

  /// Throws `heddle::error` before xmp_malloc.
  [[nodiscard]] Stored& stored() const;
  void deallocate();

  std::string name;
  std::shared_ptr<Space> space;
  std::size_t element_size;
  int flags;
  std::vector<heddle_xmp_tie> ties;
  halos widths;
  std::shared_ptr<Stored> memory{};
  bool is_adopted = false;
  std::optional<detail::untyped_array> loan{};  // If `memory` is only a copy of it.
};

/// Oldest first, which is the same order on every node.
std::list<heddle_xmp_object>& objects();
/// Throws `heddle::error` before the directive that declares it.
heddle_xmp_object& object_of(const heddle_xmp_handle* handle);

/// For the arrays outside any function, once every directive there has run.
void allocate_declared_arrays(Loans loans);
void repay_loans();
void release_all_objects();

}  // namespace heddle::xmp

struct heddle_xmp_object {
  heddle_xmp_handle* handle;
  std::shared_ptr<heddle::xmp::Space> space;  // Either this,
  std::optional<heddle::xmp::Aligned> array;  // or this.
};
