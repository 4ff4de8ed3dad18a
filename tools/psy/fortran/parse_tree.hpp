// All that the generator sees of Flang, whose headers take a minute to compile.
#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace heddle::psy {

/// A node of Flang's parse tree. No names have been resolved, so `a(i)` may be a call.
struct Node {
  /// Flang's name for it, such as "Expr::Add". Every statement is inside a "Statement".
  std::string_view kind;
  /// In the cooked source, which has lower case, expanded macros, and no comments or continuations.
  /// A node that Flang gives no source spans its children.
  std::string_view text;
  std::vector<Node> children;
};

struct Position {
  std::string file;
  int line = 0;  // These two follow `#line`.

  // In the file that was parsed, from 1, or zero if it is in a macro or an included file.
  std::size_t true_line = 0;
  std::size_t column = 0;
};

class ParseTree {
 public:
  /// A definition is NAME or NAME=VALUE. Throws `source_error`.
  ParseTree(const std::string& path, const std::vector<std::string>& include_directories,
            const std::vector<std::string>& definitions);
  ~ParseTree();
  ParseTree(const ParseTree&) = delete;
  ParseTree& operator=(const ParseTree&) = delete;

  [[nodiscard]] const Node& root() const noexcept { return root_; }
  /// Of a character of some node's text.
  [[nodiscard]] Position position_of(const char& cooked) const;

 private:
  struct Sources;

  std::unique_ptr<Sources> sources_;
  Node root_;
};

}  // namespace heddle::psy
