// The arrays of the hand-written models.
#pragma once

#include <sys/mman.h>

#include <cmath>
#include <cstdlib>
#include <memory>

namespace bench {

/// Indexed from -1 along x and y. It is on huge pages, its rows start cache lines, and no two
/// arrays start alike within a page.
template <class T = double>
class PlainArray {
 public:
  PlainArray(long nx, long ny, long nz = 1)
      : row_(((nx + 24) / 8 | 1) * 8), level_(row_ * (ny + 4)) {
    static long made = 0;
    constexpr std::size_t page = 2 << 20;
    const long first = level_ + (2 * row_) + 8 + (++made * 72);
    const std::size_t bytes = ((first + (level_ * (nz + 1))) * sizeof(T) / page + 1) * page;
    storage_.reset(static_cast<T*>(std::aligned_alloc(page, bytes)), std::free);
    madvise(storage_.get(), bytes, MADV_HUGEPAGE);
    std::fill_n(storage_.get(), bytes / sizeof(T), 0);
    origin_ = storage_.get() + first;
  }

  T& operator()(long i, long j, long k = 0) const { return origin_[i + (j * row_) + (k * level_)]; }

  /// Fills a periodic halo of one point.
  void wrap(long nx, long ny, long nz = 1) const {
    for (long k = 0; k < nz; ++k) {
      for (long j = 0; j < ny; ++j) {
        (*this)(-1, j, k) = (*this)(nx - 1, j, k);
        (*this)(nx, j, k) = (*this)(0, j, k);
      }
      std::copy_n(&(*this)(-1, ny - 1, k), nx + 2, &(*this)(-1, -1, k));
      std::copy_n(&(*this)(-1, 0, k), nx + 2, &(*this)(-1, ny, k));
    }
  }

  /// Of the magnitudes, to compare with Heddle's.
  [[nodiscard]] double sum(long nx, long ny, long nz = 1) const {
    double total = 0;
    for (long at = 0; at < nx * ny * nz; ++at) {
      total += std::abs((*this)(at % nx, at / nx % ny, at / (nx * ny)));
    }
    return total;
  }

 private:
  long row_;
  long level_;
  std::shared_ptr<T> storage_;
  T* origin_ = nullptr;
};

/// One vectorised loop nest.
[[gnu::always_inline]] inline void for_points(long first_i, long past_i, long first_j, long past_j,
                                              auto body) {
  for (long j = first_j; j < past_j; ++j) {
#pragma omp simd
    for (long i = first_i; i < past_i; ++i) {
      body(i, j);
    }
  }
}

}  // namespace bench
