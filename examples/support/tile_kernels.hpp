// The steps of a tiled Cholesky factorisation and of a product, as calls of OpenBLAS.
#pragma once

#include <cblas.h>
#include <f77blas.h>

#include <heddle/views.hpp>
#include <stdexcept>
#include <string>

namespace demo {

using Tile = heddle::tile<double>;
using ConstTile = heddle::tile<const double>;

inline blasint blas(std::ptrdiff_t extent) { return static_cast<blasint>(extent); }

/// d = its lower Cholesky factor. `first_row` is where it lies in the matrix, for the message.
inline void potrf(Tile d, long first_row) {
  char lower = 'L';
  blasint order = blas(d.rows);
  blasint ld = blas(d.ld);
  blasint bad_row = 0;
  dpotrf_(&lower, &order, d.data, &ld, &bad_row);
  if (bad_row != 0) {
    throw std::domain_error("the matrix is not positive definite: the factorisation fails at row " +
                            std::to_string(first_row + bad_row));
  }
}

/// x = x inverse(d')
inline void trsm(ConstTile d, Tile x) {
  cblas_dtrsm(CblasColMajor, CblasRight, CblasLower, CblasTrans, CblasNonUnit, blas(x.rows),
              blas(x.cols), 1, d.data, blas(d.ld), x.data, blas(x.ld));
}

/// The lower triangle of c -= x x'
inline void syrk(ConstTile x, Tile c) {
  cblas_dsyrk(CblasColMajor, CblasLower, CblasNoTrans, blas(c.rows), blas(x.cols), -1, x.data,
              blas(x.ld), 1, c.data, blas(c.ld));
}

/// c -= x y'
inline void gemm(ConstTile x, ConstTile y, Tile c) {
  cblas_dgemm(CblasColMajor, CblasNoTrans, CblasTrans, blas(c.rows), blas(c.cols), blas(x.cols), -1,
              x.data, blas(x.ld), y.data, blas(y.ld), 1, c.data, blas(c.ld));
}

/// c += a b
inline void add_product(ConstTile a, ConstTile b, Tile c) {
  cblas_dgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, blas(c.rows), blas(c.cols), blas(a.cols),
              1, a.data, blas(a.ld), b.data, blas(b.ld), 1, c.data, blas(c.ld));
}

}  // namespace demo
