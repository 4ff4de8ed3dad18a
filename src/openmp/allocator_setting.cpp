// The grammar of OMP_ALLOCATOR.
#include <algorithm>
#include <array>
#include <optional>
#include <string_view>
#include <vector>

#include "openmp/allocators.hpp"

namespace heddle::openmp {
namespace {

using Key = AllocatorTrait::Key;

// By handle, from 1.
constexpr std::array<std::string_view, 8> allocators{
    "omp_default_mem_alloc", "omp_large_cap_mem_alloc", "omp_const_mem_alloc",
    "omp_high_bw_mem_alloc", "omp_low_lat_mem_alloc",   "omp_cgroup_mem_alloc",
    "omp_pteam_mem_alloc",   "omp_thread_mem_alloc"};

constexpr std::array<std::string_view, 5> spaces{"omp_default_mem_space", "omp_large_cap_mem_space",
                                                 "omp_const_mem_space", "omp_high_bw_mem_space",
                                                 "omp_low_lat_mem_space"};

std::optional<AllocatorHandle> accept_predefined(Scanner& text) {
  for (AllocatorHandle handle = 1; handle <= allocators.size(); ++handle) {
    if (text.accept(allocators[handle - 1])) {
      return handle;
    }
  }
  return std::nullopt;
}

/// The numbers are omp.h's. create_allocator() checks that the value suits the key.
std::uintptr_t parse_value(Key key, Scanner& text) {
  if (key == Key::alignment || key == Key::pool_size) {
    return text.number<std::uintptr_t>(1);
  }
  if (key == Key::fb_data) {
    const std::optional<AllocatorHandle> handle = accept_predefined(text);
    Scanner::require(handle.has_value());
    return *handle;
  }
  // "allocator_fb" has to come before "all".
  return text.choice<std::uintptr_t>({{"false", 0},
                                      {"true", 1},
                                      {"contended", 3},
                                      {"uncontended", 4},
                                      {"serialized", 5},
                                      {"private", 6},
                                      {"default_mem_fb", 11},
                                      {"null_fb", 12},
                                      {"abort_fb", 13},
                                      {"allocator_fb", 14},
                                      {"all", 7},
                                      {"thread", 8},
                                      {"pteam", 9},
                                      {"cgroup", 10},
                                      {"environment", 15},
                                      {"nearest", 16},
                                      {"blocked", 17},
                                      {"interleaved", 18}});
}

AllocatorTrait parse_trait(Scanner& text) {
  const Key key = text.choice<Key>({{"sync_hint", Key::sync_hint},
                                    {"alignment", Key::alignment},
                                    {"access", Key::access},
                                    {"pool_size", Key::pool_size},
                                    {"fallback", Key::fallback},
                                    {"fb_data", Key::fb_data},
                                    {"pinned", Key::pinned},
                                    {"partition", Key::partition}});
  text.expect("=");
  return {.key = key, .value = parse_value(key, text)};
}

}  // namespace

AllocatorHandle parse_allocator(Scanner& text) {
  if (const std::optional<AllocatorHandle> handle = accept_predefined(text)) {
    return *handle;
  }
  Scanner::require(
      std::ranges::any_of(spaces, [&](std::string_view space) { return text.accept(space); }));
  std::vector<AllocatorTrait> traits;
  while (text.accept(traits.empty() ? ":" : ",")) {
    traits.push_back(parse_trait(text));
  }
  const AllocatorHandle handle = create_allocator(traits);
  Scanner::require(handle != null_allocator);
  return handle;
}

}  // namespace heddle::openmp
