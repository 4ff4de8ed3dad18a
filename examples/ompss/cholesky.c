// A Cholesky factorisation on column-major tiles. Its updates have an implementation for each kind
// of processor, and the runtime learns which is best.
//
//     cholesky [TILES [SIDE]]
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#ifdef WITH_CUDA
#include <cublas_v2.h>
#endif

/// a = its lower factor
#pragma omp task inout([n][n] a) priority(2)
static void factor(int n, double* a) {
  for (int k = 0; k < n; ++k) {
    const double pivot = sqrt(a[k + (k * n)]);
    for (int i = 0; i < n; ++i) {
      a[i + (k * n)] = i < k ? 0 : a[i + (k * n)] / pivot;
    }
    for (int j = k + 1; j < n; ++j) {
      for (int i = j; i < n; ++i) {
        a[i + (j * n)] -= a[i + (k * n)] * a[j + (k * n)];
      }
    }
  }
}

/// x = x inverse(l')
#pragma omp target device(smp) copy_deps
#pragma omp task in([n][n] l)inout([n][n] x) priority(1)
static void solve(int n, const double* l, double* x) {
  for (int j = 0; j < n; ++j) {
    for (int k = 0; k <= j; ++k) {
      for (int i = 0; i < n; ++i) {
        x[i + (j * n)] = k < j ? x[i + (j * n)] - (x[i + (k * n)] * l[j + (k * n)])
                               : x[i + (j * n)] / l[j + (j * n)];
      }
    }
  }
}

/// c -= a b'
#pragma omp target device(smp) copy_deps
#pragma omp task in([n][n] a, [n][n] b)inout([n][n] c)
static void update(int n, const double* a, const double* b, double* c) {
  for (int j = 0; j < n; ++j) {
    for (int k = 0; k < n; ++k) {
      for (int i = 0; i < n; ++i) {
        c[i + (j * n)] -= a[i + (k * n)] * b[j + (k * n)];
      }
    }
  }
}

#ifdef _OMPSS
#pragma omp target device(opencl) implements(update) ndrange(2, n, n, 8, 8) file(cholesky.cl)
__kernel void update_opencl(int n, __global const double* a, __global const double* b,
                            __global double* c);
#endif

#ifdef WITH_CUDA
#pragma omp target device(cuda) implements(update) copy_deps
#pragma omp task in([n][n] a, [n][n] b)inout([n][n] c)
static void update_cublas(int n, const double* a, const double* b, double* c) {
  const double minus_one = -1;
  const double one = 1;
  cublasDgemm(nanos_get_cublas_handle(), CUBLAS_OP_N, CUBLAS_OP_T, n, n, n, &minus_one, a, n, b, n,
              &one, c, n);
}
#endif

static void cholesky(int tiles, int n, double a[tiles][tiles][n * n]) {
  for (int k = 0; k < tiles; ++k) {
    factor(n, a[k][k]);
    for (int i = k + 1; i < tiles; ++i) {
      solve(n, a[k][k], a[i][k]);
    }
    for (int i = k + 1; i < tiles; ++i) {
      for (int j = k + 1; j <= i; ++j) {
        update(n, a[i][k], a[j][k], a[i][j]);
      }
    }
  }
#pragma omp taskwait
}

/// The matrix of min(i, j) + 1 has a factor that is all ones.
int main(int argc, char** argv) {
  const int tiles = argc > 1 ? (int)strtol(argv[1], NULL, 10) : 10;
  const int n = argc > 2 ? (int)strtol(argv[2], NULL, 10) : 100;
  if (tiles < 1 || tiles > 1000 || n < 1 || n > 10000) {
    fprintf(stderr, "usage: cholesky [TILES [SIDE]]\n");
    return 2;
  }
  double(*a)[tiles][n * n] = calloc((size_t)tiles, sizeof *a);
  if (a == NULL) {
    perror("cholesky");
    return 1;
  }
  for (int i = 0; i < tiles * n; ++i) {
    for (int j = 0; j <= i; ++j) {
      a[i / n][j / n][(i % n) + (j % n * n)] = j + 1;
    }
  }
  cholesky(tiles, n, a);
  int is_correct = 1;
  for (int i = 0; i < tiles * n; ++i) {
    for (int j = 0; j <= i; ++j) {
      is_correct = is_correct && fabs(a[i / n][j / n][(i % n) + (j % n * n)] - 1) < 1e-12;
    }
  }
  printf("order    %d\ncorrect  %s\n", tiles * n, is_correct ? "yes" : "NO");
  free(a);
  return !is_correct;
}
