// A `for` loop whose iterations can be counted before it starts.
#pragma once

#include <string>

#include "tree.hpp"

namespace heddle::directives {

class CountedLoop {
 public:
  /// The name that its first part assigns, or nothing. It takes any statement.
  [[nodiscard]] static std::string index_of(const Node& statement);

  /// Throws Fault, which says how such a loop is written.
  CountedLoop(const Tree& tree, const Node& its_statement);

  // As expressions of type long, with the changes made so far.
  [[nodiscard]] std::string first() const;
  /// The loop stops before it.
  [[nodiscard]] std::string bound() const;
  [[nodiscard]] std::string step() const;

  /// Makes it run from one value up to, or down to, another, which is left out.
  void set_range(std::string_view from, std::string_view until) const;
  void set_next_value(std::string_view value) const;

  const Node& statement;
  const Node& body;
  std::string index;
  const Node* variable = nullptr;
  bool goes_up = true;
  std::size_t header_end = 0;

 private:
  void read_start(Tokens start);
  void read_step(Tokens step);
  void read_test(Tokens test);
  [[nodiscard]] bool may_have_real_bound() const;
  [[noreturn]] void reject(const Token& at, std::string_view part, std::string_view examples) const;

  SourceFile& file_;
  Span first_;
  Span test_;
  Span bound_;
  Span increment_;
  Span step_;  // Empty for a step of 1.
  bool negates_step_ = false;
  bool includes_bound_ = false;
};

}  // namespace heddle::directives
