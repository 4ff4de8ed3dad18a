#pragma once

#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "language/syntax.hpp"

namespace heddle::flow {

/// The control values of one graph, as it unrolls. What evaluates may throw Fault.
class Variables {
 public:
  explicit Variables(const Program& program) : program_(program), values_(program.names.size()) {}

  [[nodiscard]] Constant evaluate(const Expression& expression) const;
  [[nodiscard]] std::int64_t whole_number(const Expression& expression) const;
  [[nodiscard]] bool is_true(const Expression& expression) const;
  /// As in "[2][0]".
  [[nodiscard]] std::string indices_of(const Expression& reference) const;

  [[nodiscard]] bool has(Index name) const { return values_[name].has_value(); }
  void set(Index name, Constant value);
  /// An element, unlike a plain name, outlasts the iteration that assigns it.
  void assign(const Expression& target, Constant value);

  /// For an iteration or a section, which has its own copy of what it assigns.
  [[nodiscard]] std::size_t mark() const noexcept { return earlier_.size(); }
  void rewind(std::size_t mark);

 private:
  [[nodiscard]] Constant look_up(const Expression& reference) const;
  [[nodiscard]] Constant fold(const Expression& chain) const;

  const Program& program_;
  std::vector<std::optional<Constant>> values_;
  std::vector<std::pair<Index, std::optional<Constant>>> earlier_;
  std::unordered_map<std::string, Constant> elements_;
};

/// As it would be written.
[[nodiscard]] std::string text_of(const Constant& constant);

}  // namespace heddle::flow
