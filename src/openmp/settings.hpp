// What the OMP_*, GOMP_* and KMP_* variables set.
#pragma once

#include <atomic>
#include <chrono>
#include <cstddef>
#include <string>
#include <vector>

#include "openmp/controls.hpp"
#include "openmp/places.hpp"
#include "platform/clock.hpp"

namespace heddle::openmp {

enum class Offload : std::uint8_t { optional, mandatory, disabled };

/// How long a waiting thread spins under each wait policy. Even `active` sleeps in the end.
inline constexpr platform::Duration passive_spin{};
inline constexpr platform::Duration usual_spin = std::chrono::milliseconds(2);
inline constexpr platform::Duration active_spin = std::chrono::seconds(1);

struct Settings {
  Controls initial;
  std::vector<int> threads_by_level;
  std::vector<Binding> binding_by_level;  // Never empty. The last holds for deeper levels too.
  std::vector<Place> places;              // Empty unless threads are bound.
  bool cancellation = false;
  bool display_settings = false;
  bool display_affinity = false;
  int highest_priority = 0;
  Offload offload = Offload::optional;
  std::string allocator_text = "omp_default_mem_alloc";
  std::string affinity_format = "level %L thread %n of %N, id %i, CPUs %A";

  int cpus = 1;   // In the affinity mask at the start.
  int cores = 1;  // The same, but no more than the quota.

  // Calls can change these.
  std::atomic<int> teams{0};
  std::atomic<int> teams_thread_limit{0};
  std::atomic<std::size_t> stack_bytes{0};
  std::atomic<platform::Duration> spin{usual_spin};
};

/// Reads the environment. A malformed value gets a warning, and is ignored.
Settings* read_settings() noexcept;

/// Read at the first use, and never destroyed.
inline Settings& settings() noexcept {
  static Settings* const instance = read_settings();
  return *instance;
}

/// To standard error, in the specification's layout.
void display(const Settings& given);

}  // namespace heddle::openmp
