// How the variables around a task reach its body.
#pragma once

#include <map>
#include <span>
#include <string>

#include "ompss/body.hpp"
#include "ompss/context.hpp"
#include "ompss/region.hpp"

namespace heddle::directives::ompss {

/// OpenMP's rules, but that a dependence decides for the variable that it starts from.
class Captures {
 public:
  Captures(const Context& context, const Clauses& clauses, const Body& body,
           std::span<const Region> regions, std::size_t number);

  /// For `#pragma omp task`.
  [[nodiscard]] std::string as_clauses() const;
  [[nodiscard]] bool is_private(const Variable& variable) const;
  [[nodiscard]] bool is_shared(const Variable& variable) const;
  /// Whether all that the compiler copies for the task may be moved as bytes.
  [[nodiscard]] bool are_plain_data() const;

  Code before;  // The creator's.
  Code inside;  // At the start of the body.

 private:
  enum class Way { shared, firstprivate, privately, held };

  void follow_clauses();
  void follow_dependence(const Region& region);
  void follow_lambda();
  void set(const std::string& name, Way way) { ways_.emplace(name, way); }
  /// OpenMP would copy what a reference names, and reach a lambda's captures through the lambda.
  void alias_in_cpp();
  void warn_of_copied_references() const;
  [[nodiscard]] bool is_captured_by_lambda(const Variable& variable) const;

  const Context& context_;
  const Clauses& clauses_;
  const Body& body_;
  std::size_t number_;
  std::map<std::string, Way> ways_;
  std::map<std::string, std::string> aliases_;  // The temporary that stands for each.
};

}  // namespace heddle::directives::ompss
