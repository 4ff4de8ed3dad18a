// Binding threads to places, and reporting where they are.
#pragma once

#include <string>
#include <string_view>

namespace heddle::openmp {

[[nodiscard]] bool is_main_thread() noexcept;

/// For the calling thread. It costs nothing if the thread is there already.
void bind_to_place(int place) noexcept;

[[nodiscard]] std::string affinity_format();
void set_affinity_format(std::string_view format);

/// Fills in a format's fields for the calling thread. An empty format means the one above.
[[nodiscard]] std::string describe_affinity(std::string_view format);
/// The same, as a line on standard error.
void display_affinity(std::string_view format);
/// OMP_DISPLAY_AFFINITY.
void display_affinity_if_changed();

}  // namespace heddle::openmp
