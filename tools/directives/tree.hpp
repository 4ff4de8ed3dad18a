// The user's declarations and statements, as libclang has parsed them.
#pragma once

#include <clang-c/Index.h>

#include <deque>
#include <functional>
#include <map>
#include <string>
#include <unordered_map>
#include <vector>

#include "source_file.hpp"

namespace heddle::directives {

/// Disposes of it.
std::string text_of(CXString given);
std::string name_of(CXCursor cursor);
/// What the user wrote, of which this function may be an instance.
CXCursor pattern_of(CXCursor function);

/// All the declarations of one thing are one key.
struct SameEntity {
  std::size_t operator()(CXCursor cursor) const {
    return clang_hashCursor(clang_getCanonicalCursor(cursor));
  }
  bool operator()(CXCursor one, CXCursor other) const {
    return clang_equalCursors(clang_getCanonicalCursor(one), clang_getCanonicalCursor(other)) != 0;
  }
};

template <class Value>
using ByEntity = std::unordered_map<CXCursor, Value, SameEntity, SameEntity>;

/// An offset in a file, which is null if it is not the user's.
struct Spot {
  SourceFile* file = nullptr;
  std::size_t offset = 0;
};

struct Node {
  [[nodiscard]] bool is_function() const;
  [[nodiscard]] bool encloses(const Node& other) const {
    return order <= other.order && other.order <= last_order;
  }
  /// The nearest, from this one up, or null.
  [[nodiscard]] const Node* enclosing(const std::function<bool(const Node&)>& suits) const;
  /// Without the brackets and implicit conversions around the real expression.
  [[nodiscard]] const Node& stripped() const;
  /// What uses this expression, past any brackets.
  [[nodiscard]] const Node& user() const;
  /// Whether it is the target of an assignment, `++` or `--`.
  [[nodiscard]] bool is_assigned() const;
  /// The declaration that it names.
  [[nodiscard]] CXCursor referenced() const { return clang_getCursorReferenced(cursor); }
  [[nodiscard]] Place place() const { return file->place_of(span.begin); }

  /// Itself too, in the order of the source.
  void for_each(const std::function<void(const Node&)>& visit) const;

  CXCursor cursor{};
  CXCursorKind kind = CXCursor_TranslationUnit;
  const Node* parent = nullptr;
  std::vector<const Node*> children{};
  std::size_t order = 0;
  std::size_t last_order = 0;  // Of its descendants.

  // Only for statements, their children and declarations. What a macro makes is where that is used.
  SourceFile* file = nullptr;
  Span span{};
};

/// Where a directive stands.
struct Position {
  const Node* within = nullptr;
  const Node* before = nullptr;  // The last to begin before it in its file, or null.
  const Node* next = nullptr;    // What follows within the same node, or null.

  [[nodiscard]] static Position inside(const Node& node) { return {&node, &node, nullptr}; }
  [[nodiscard]] bool is_in_function() const;
};

class Tree {
 public:
  /// Null for a file that is not the user's.
  using FileFinder = std::function<SourceFile*(CXFile)>;

  Tree(CXTranslationUnit unit, FileFinder find_file);

  [[nodiscard]] const Node& root() const { return nodes_.front(); }
  [[nodiscard]] Position position_of(const SourceFile& file, std::size_t offset) const;
  [[nodiscard]] Position position_of(const Directive& directive) const {
    return position_of(*directive.file, directive.begin);
  }

  /// The statement that a directive is for. Throws Fault if there is none.
  [[nodiscard]] const Node& statement_after(const Directive& directive) const;
  /// Throws Fault unless the directive stands where a statement can be added.
  void require_own_statement(const Directive& directive) const;

  /// The variable that a name means there, or null.
  [[nodiscard]] const Node* look_up(std::string_view name, const Position& position) const;
  /// Every declaration of a variable or a function in the user's files, in order.
  [[nodiscard]] std::span<const Node* const> declarations_of(CXCursor entity) const;
  /// Of a function. Null if it is in another file.
  [[nodiscard]] const Node* body_of(CXCursor function) const;
  [[nodiscard]] const Node* body_of_main() const;

  /// Where its name is really written, which may be in a macro's definition.
  [[nodiscard]] Spot spelling_of(const Node& node) const;
  /// Where it, or the macro that makes it, is used.
  [[nodiscard]] Spot use_of(CXSourceLocation location) const;
  [[nodiscard]] Place place_of(const Node& node) const;

 private:
  void add_children(Node& parent);
  void add(CXCursor cursor, Node& parent);
  void locate(Node& node);
  void declare(const Node& node);

  FileFinder find_file_;
  std::deque<Node> nodes_;
  std::map<const SourceFile*, std::vector<const Node*>> located_;         // By where they begin.
  std::map<std::pair<const Node*, std::string>, const Node*> variables_;  // By scope and name.
  ByEntity<std::vector<const Node*>> declarations_;
};

/// The expression `array[...]` around it, or null.
[[nodiscard]] const Node* subscript_on(const Node& array);

/// With its semicolon.
[[nodiscard]] std::size_t end_of_statement(const Node& statement);

}  // namespace heddle::directives
