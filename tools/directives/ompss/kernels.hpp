// CUDA's launches, and kernels that are called as functions.
#pragma once

#include <span>
#include <string>

#include "ompss/bases.hpp"
#include "ompss/clauses.hpp"
#include "ompss/context.hpp"

namespace heddle::directives::ompss {

/// The parser then sees plain calls.
void hide_launches(SourceFile& file);
/// Puts each launch that names no stream on the running task's.
void add_streams(SourceFile& file);

[[nodiscard]] bool is_kernel(const Clauses& clauses);

struct KernelCall {
  const Clauses& clauses;
  std::string name;                      // With any template arguments.
  std::span<const Variable> parameters;  // Its own, which its clauses name.
  std::span<const std::string> arguments;
  const Bases& bases;
};

/// Throws Fault.
[[nodiscard]] Code launch(Context& context, const KernelCall& call);

}  // namespace heddle::directives::ompss
