// A kernel: what its metadata says, and what its body does.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "fortran/syntax.hpp"
#include "kernels/inlining.hpp"
#include "schedule/model.hpp"

namespace heddle::psy {

using schedules::Reach;
using schedules::Use;

enum class Api { gocean, gungho };

/// What a kernel runs over.
enum class Region {
  internal,
  external,
  whole,
  stored,  // A field's whole array.
  cells,
  dofs,
  once,
};

/// Something of a GOcean grid that the layer supplies.
struct Property {
  Word name;       // After "go_grid_".
  Word component;  // Of the grid.
  bool is_array;
  bool is_integer;
};

/// An entry of `meta_args`.
struct Parameter {
  enum class Kind { field, real, integer, property };

  [[nodiscard]] bool is_field() const noexcept { return kind == Kind::field; }
  /// Whether neighbouring columns may share its dofs.
  [[nodiscard]] bool is_continuous() const;

  Kind kind = Kind::field;
  Word entry{};
  std::string space{};  // The point type or the function space.
  const Property* property = nullptr;
  Use declared = Use::read;
  std::array<int, 9> stencil{};  // The depth in each direction, by rows from the north-west.
  bool needs_basis = false;
  bool needs_diff_basis = false;
  bool needs_quadrature = false;

  // From the subroutine.
  std::size_t dummy = 0;
  bool is_default_real = false;
  int first_write = 0;  // These two count statements as they run.
  int last_use = 0;
  Use how = Use::read;
  Reach around{};
  bool is_set_first = false;  // Whether every run assigns it before any read.
  bool is_output = false;     // Whether its intent asks for a variable, written or not.
};

/// An argument of the kernel's subroutine.
struct Dummy {
  enum class Kind { i, j, parameter, layers, ndf, map, basis, diff_basis, quadrature };

  Kind kind = Kind::parameter;
  std::size_t parameter = 0;  // The one that it is, or comes from.
};

struct Kernel {
  [[nodiscard]] bool is_builtin() const noexcept { return code == nullptr; }
  /// The first field in the same space, whose dof map it shares.
  [[nodiscard]] std::size_t map_of(std::size_t parameter) const;

  std::string name{};
  Region region = Region::internal;
  std::string offset = "any";
  std::vector<Parameter> parameters{};
  std::size_t lead = 0;  // The field whose points or dofs it runs over.

  Word formula{};  // A built-in's statement, as a format for its arguments.
  const Scope* code = nullptr;
  std::vector<Dummy> signature{};

  std::string why_ordered{};  // Why its items must run one at a time and in order, if so.
  bool has_effects = false;   // Beyond its arguments.
  bool is_unknown = false;
  bool is_transcendental = false;
  bool calls_procedures = false;
  std::optional<InlineBody> inline_body{};
  std::string why_not_inlined{};
};

}  // namespace heddle::psy
