// The bytes that one item of a clause stands for, as C expressions.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "code.hpp"
#include "ompss/body.hpp"
#include "ompss/clauses.hpp"
#include "tree.hpp"
#include "variable.hpp"

namespace heddle::directives::ompss {

struct Region {
  struct Stride {
    std::string count;
    std::string bytes;
  };

  /// Throws Fault.
  static Region of(const Access& access, const Tree& tree, const Position& position);

  /// Adds it to the task. With a loop's index, for all the iterations of the chunk.
  [[nodiscard]] Code describe(std::string_view task, std::string_view mode) const;
  [[nodiscard]] Code describe_for_chunk(std::string_view task, std::string_view mode,
                                        const Body& body, std::string_view chunk) const;

  const Access* access = nullptr;
  std::vector<std::string> loops{};  // Headers, for iterators and for sections of pointers.
  std::string first{};               // An address.
  std::string bytes{};
  std::vector<Stride> strides{};  // At most two, the fastest first.
  std::string element{};          // One of those that it is made of, for a reduction's type.

  // How a task's body gets to it.
  std::string root{};  // The name that it starts from, if any.
  std::optional<Variable> variable{};
  bool is_whole = false;          // It is the root itself.
  bool is_inside_root = false;    // It is that, or a member of it.
  bool is_direct = false;         // It is at a distance from the root, or from what that points to.
  std::string base_expression{};  // A pointer that it is at a distance from, or else itself.
  std::string base_pointer{};     // The same as an address.
  bool is_one_object = false;
};

}  // namespace heddle::directives::ompss
