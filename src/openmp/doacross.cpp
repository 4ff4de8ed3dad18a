#include "openmp/doacross.hpp"

#include <atomic>

#include "openmp/entry.hpp"
#include "openmp/region.hpp"

namespace heddle::openmp {
namespace {

std::uint64_t bit_of(std::uint64_t iteration) noexcept {
  return std::uint64_t{1} << (iteration % 64);
}

}  // namespace

Doacross::Doacross(std::vector<std::uint64_t> counts) : counts_(std::move(counts)) {
  std::uint64_t total = 1;
  bool overflows = false;
  for (const std::uint64_t count : counts_) {
    overflows |= __builtin_mul_overflow(total, count, &total);
  }
  // calloc: pages that are never written cost nothing.
  bits_.reset(static_cast<std::uint64_t*>(std::calloc((total / 64) + 1, sizeof(std::uint64_t))));
  if (overflows || bits_ == nullptr) {
    stop("an ordered(n) loop has too many iterations: each needs one bit of memory");
  }
}

void Doacross::post(std::optional<std::uint64_t> iteration) noexcept {
  if (iteration) {
    std::atomic_ref(bits_[*iteration / 64]).fetch_or(bit_of(*iteration), std::memory_order_release);
  }
}

void Doacross::await(std::optional<std::uint64_t> iteration, const Region& region) const noexcept {
  if (iteration && region.size() > 1) {
    const std::atomic_ref word(bits_[*iteration / 64]);
    region.poll_until(
        [&] { return (word.load(std::memory_order_acquire) & bit_of(*iteration)) != 0; });
  }
}

}  // namespace heddle::openmp
