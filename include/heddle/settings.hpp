#pragma once

#include <heddle/detail/config.hpp>
#include <string_view>

namespace heddle {

/// Gives a setting such as "HEDDLE_THREADS" a value, which overrides the environment's.
/// Throws `heddle::error` for an unknown name, a bad value, or once the workers have started.
HEDDLE_API void configure(std::string_view name, std::string_view value);

/// The number of workers, the calling thread included. Starts them if they are not running.
[[nodiscard]] HEDDLE_API int worker_count();

}  // namespace heddle
