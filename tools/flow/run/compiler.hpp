#pragma once

#include <map>

#include "check/workflow.hpp"
#include "run/children.hpp"

namespace heddle::flow {

struct Library {
  fs::path file;
  Digest included = 0;  // Of the user's headers and libraries that went into it.
};

using Libraries = std::map<const Component*, Library>;

/// Compiles, side by side, those that the cache lacks. Throws Fault with every failure, whose
/// messages it also leaves in `logs`.
[[nodiscard]] Libraries compile(const Workflow& workflow, const fs::path& cache,
                                const fs::path& logs, Children& children);

/// A part of a file's name that a user would recognise, with nothing that a shell or a path minds.
[[nodiscard]] std::string plain_label(std::string_view text);

}  // namespace heddle::flow
