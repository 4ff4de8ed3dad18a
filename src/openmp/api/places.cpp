// The routines about places and affinity.
#include <numeric>

#include "openmp/affinity.hpp"
#include "openmp/api/fortran.hpp"
#include "openmp/region.hpp"
#include "openmp/settings.hpp"

namespace heddle::openmp {
namespace {

/// Empty if there is no such place.
std::span<const int> cpus_of(int place) noexcept {
  const std::vector<Place>& places = settings().places;
  const auto index = static_cast<std::size_t>(place);
  return index < places.size() ? places[index] : std::span<const int>();
}

void list_partition(auto* places) noexcept {
  const Position& position = Member::current().position;
  std::iota(places, places + position.count, position.first);
}

/// Cuts the text short if need be. Returns its whole length.
std::size_t copy_to_c(std::string_view text, char* room, std::size_t bytes) noexcept {
  if (room != nullptr && bytes > 0) {
    room[text.copy(room, bytes - 1)] = '\0';
  }
  return text.size();
}

std::string_view text_of(const char* format) noexcept { return format != nullptr ? format : ""; }

}  // namespace

HEDDLE_QUERY(int, omp_get_proc_bind, int(Member::current().region.nesting().inner_binding))
HEDDLE_QUERY(int, omp_get_num_places, int(settings().places.size()))
HEDDLE_QUERY(int, omp_get_place_num, Member::current().position.place)
HEDDLE_QUERY(int, omp_get_partition_num_places, Member::current().position.count)

HEDDLE_ENTRY int omp_get_place_num_procs(int place) { return int(cpus_of(place).size()); }
HEDDLE_FORTRAN_INTEGER(int, omp_get_place_num_procs)

HEDDLE_ENTRY void omp_get_place_proc_ids(int place, int* cpus) {
  std::ranges::copy(cpus_of(place), cpus);
}

HEDDLE_ENTRY void omp_get_place_proc_ids_(const int* place, int* cpus) {
  std::ranges::copy(cpus_of(*place), cpus);
}

HEDDLE_ENTRY void omp_get_place_proc_ids_8_(const std::int64_t* place, std::int64_t* cpus) {
  std::ranges::copy(cpus_of(narrow(*place)), cpus);
}

HEDDLE_ENTRY void omp_get_partition_place_nums(int* places) { list_partition(places); }
HEDDLE_ENTRY void omp_get_partition_place_nums_(int* places) { list_partition(places); }
HEDDLE_ENTRY void omp_get_partition_place_nums_8_(std::int64_t* places) { list_partition(places); }

// LLVM's omp.h renames these four to `ompc_*`.
#define AFFINITY_ENTRIES(prefix)                                                         \
  HEDDLE_ENTRY void prefix##_set_affinity_format(const char* format) {                   \
    set_affinity_format(text_of(format));                                                \
  }                                                                                      \
  HEDDLE_ENTRY std::size_t prefix##_get_affinity_format(char* room, std::size_t bytes) { \
    return copy_to_c(affinity_format(), room, bytes);                                    \
  }                                                                                      \
  HEDDLE_ENTRY void prefix##_display_affinity(const char* format) {                      \
    display_affinity(text_of(format));                                                   \
  }                                                                                      \
  HEDDLE_ENTRY std::size_t prefix##_capture_affinity(char* room, std::size_t bytes,      \
                                                     const char* format) {               \
    return copy_to_c(describe_affinity(text_of(format)), room, bytes);                   \
  }

AFFINITY_ENTRIES(omp)
AFFINITY_ENTRIES(ompc)

HEDDLE_ENTRY void omp_set_affinity_format_(const char* format, std::size_t length) {
  set_affinity_format({format, length});
}

HEDDLE_ENTRY int omp_get_affinity_format_(char* room, std::size_t bytes) {
  return copy_to_fortran(affinity_format(), {room, bytes});
}

HEDDLE_ENTRY void omp_display_affinity_(const char* format, std::size_t length) {
  display_affinity({format, length});
}

HEDDLE_ENTRY int omp_capture_affinity_(char* room, const char* format, std::size_t bytes,
                                       std::size_t length) {
  return copy_to_fortran(describe_affinity({format, length}), {room, bytes});
}

}  // namespace heddle::openmp
