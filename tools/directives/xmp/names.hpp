// What the directives have declared, and the C expressions for it.
#pragma once

#include <deque>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "tree.hpp"
#include "variable.hpp"
#include "xmp/items.hpp"

namespace heddle::directives::xmp {

inline constexpr std::size_t most_dimensions = 7;

/// A node array or a template.
struct Space {
  [[nodiscard]] std::string handle() const { return "&heddle_xmp_of_" + name; }
  [[nodiscard]] bool is_cyclic(std::size_t dimension) const {
    return dimension < formats.size() && formats[dimension] == "cyclic";
  }

  std::string name;
  bool is_nodes = false;
  std::size_t rank = 0;
  const Node* scope = nullptr;
  std::vector<std::string> formats{};  // Empty until it is distributed.
};

struct Array {
  struct Tie {
    std::optional<std::size_t> dimension;
    std::string offset = "0";
    bool has_full_shadow = false;
  };

  [[nodiscard]] std::string handle() const { return "&heddle_xmp_of_" + variable.name; }
  /// It is a pointer, which gets its memory from xmp_malloc or from its function's caller.
  [[nodiscard]] bool is_pointer() const { return variable.sort == Variable::Sort::pointer; }
  /// A node stores only some of the indices within its range there.
  [[nodiscard]] bool has_gaps(std::size_t d) const {
    return d < ties.size() && ties[d].dimension && space->is_cyclic(*ties[d].dimension) &&
           !ties[d].has_full_shadow;
  }
  /// `start` is "origin" for global indices, or "storage".
  [[nodiscard]] std::string view(std::string_view start) const {
    return fmt::format("HEDDLE_XMP_{}({}, {})", ties.size(), variable.name, start);
  }

  Variable variable;
  const Space* space = nullptr;
  std::vector<Tie> ties{};
  const Directive* aligned_by = nullptr;
  const Directive* last_directive = nullptr;
  bool is_one_sided = false;
};

/// Those that take a directive's text throw Fault.
class Names {
 public:
  explicit Names(const Tree& its_tree) : tree(its_tree) {}

  Space& add_space(const Directive& directive, const Item& item, bool is_nodes, std::size_t rank);
  Array& add_array(Array array);

  [[nodiscard]] Space& space(const Directive& directive, std::string_view name) const;
  [[nodiscard]] Array& array(const Directive& directive, std::string_view name) const;
  /// Null unless it is aligned.
  [[nodiscard]] Array* find_array(std::string_view name, const Position& position) const;
  [[nodiscard]] Array* find_array(CXCursor variable) const;
  [[nodiscard]] const std::deque<Array>& arrays() const { return arrays_; }

  /// With its aligned arrays rewritten.
  [[nodiscard]] std::string expression(const Directive& directive, std::string_view text) const;
  [[nodiscard]] std::string as_long(const Directive& directive, std::string_view text) const {
    return fmt::format("(long){}", enclosed(expression(directive, text)));
  }

  /// An initialiser of `struct heddle_xmp_subscript`. In square brackets a range has a length.
  [[nodiscard]] std::string subscript(const Directive& directive, const Subscript& given,
                                      bool is_round) const;
  /// A pointer to a `struct heddle_xmp_reference`; null without an item.
  [[nodiscard]] std::string reference(const Directive& directive,
                                      const std::optional<Item>& item) const;
  [[nodiscard]] std::string reference(const Directive& directive, const Item& item,
                                      const std::vector<std::string>& subscripts) const;

  const Tree& tree;

 private:
  std::deque<Space> spaces_;
  std::deque<Array> arrays_;
  std::map<std::pair<const Node*, std::string>, Space*> spaces_by_scope_;
  ByEntity<Array*> arrays_by_variable_;
};

inline constexpr std::string_view whole_range =
    "{HEDDLE_XMP_RANGE | HEDDLE_XMP_FROM_START | HEDDLE_XMP_TO_END, 0, 0, 1}";
inline constexpr std::string_view own_index = "{HEDDLE_XMP_OWN, 0, 0, 1}";

/// The brackets that follow one another from the start, each without its marks.
[[nodiscard]] std::vector<Tokens> subscripts_at(Tokens tokens);

}  // namespace heddle::directives::xmp
