#pragma once

#include <heddle/detail/config.hpp>

namespace heddle::devices {

/// Lets later tasks take the names that are in use. The present ones go on working, on this node.
HEDDLE_API void release_task_names();

}  // namespace heddle::devices
