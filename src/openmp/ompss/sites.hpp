// The directives of the whole process, which enrol as it starts.
#pragma once

#include <heddle/detail/ompss.h>

namespace heddle::openmp::ompss {

/// Numbers are the same on every rank.
[[nodiscard]] const heddle_ompss_site& site_numbered(unsigned number);

/// Its functions are all null if the program has no CUDA runtime.
[[nodiscard]] const heddle_ompss_cuda& programs_cuda() noexcept;

/// Says which tasks with copy clauses cannot use the other ranks.
void warn_of_tasks_that_stay();

/// The C function that runs one of a site's implementations. spawn.cpp defines it.
[[nodiscard]] heddle_function function_for(std::size_t implementation) noexcept;

}  // namespace heddle::openmp::ompss
