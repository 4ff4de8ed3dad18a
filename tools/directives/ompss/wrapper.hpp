// The function that creates a function task. It has the same parameters, which the clauses name.
#pragma once

#include <string>
#include <vector>

#include "ompss/functions.hpp"

namespace heddle::directives::ompss {

[[nodiscard]] std::string wrapper_name(std::string_view function, bool is_exact = false);
[[nodiscard]] std::vector<Variable> parameters_of(const Node& function);
/// The namespace or class that it belongs to, whatever its linkage.
[[nodiscard]] CXCursor scope_of(CXCursor function);

/// These throw Fault. A task that is never called needs no wrapper.
void write_wrapper(Context& context, const FunctionTasks::Function& task);
void check_regions(const Context& context, const FunctionTasks::Function& task);

/// g++ and nvcc reject `T a[n]` as a parameter, which means the same as `T a[]`.
void drop_variable_extents(const Tree& tree);

}  // namespace heddle::directives::ompss
