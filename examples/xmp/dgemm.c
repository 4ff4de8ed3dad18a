// c = a b by blocks, on a 2-D grid of any number of ranks. In each round a panel of a goes along
// the grid's rows, and one of b down its columns. Each rank's threads share its part of the update.
#include <stdio.h>

enum { n = 300, width = 60 };

#pragma xmp nodes grid(*, *)
#pragma xmp template t(0 : n - 1, 0 : n - 1)
#pragma xmp distribute t(block, block) onto grid

static double a[n][n], b[n][n], c[n][n];
static double left[n][width], above[width][n];
#pragma xmp align a[i][j] with t(j, i)
#pragma xmp align b[i][j] with t(j, i)
#pragma xmp align c[i][j] with t(j, i)
#pragma xmp align left[i][*] with t(*, i)
#pragma xmp align above[*][j] with t(j, *)

static void fetch_panels(int first) {
#ifdef _XCALABLEMP
  // clang-format off
#pragma xmp gmove
  left[:][:] = a[:][first:width];
#pragma xmp gmove
  above[:][:] = b[first:width][:];
  // clang-format on
#else
  for (int i = 0; i < n; ++i) {
    for (int k = 0; k < width; ++k) {
      left[i][k] = a[i][first + k];
      above[k][i] = b[first + k][i];
    }
  }
#endif
}

static void add_product(void) {
#pragma xmp loop(i, j) on t(j, i) threads
  for (int i = 0; i < n; ++i) {
    for (int k = 0; k < width; ++k) {
      for (int j = 0; j < n; ++j) {
        c[i][j] += left[i][k] * above[k][j];
      }
    }
  }
}

int main(void) {
#pragma xmp loop on t(j, i)
  for (int i = 0; i < n; ++i) {
    for (int j = 0; j < n; ++j) {
      a[i][j] = i + j;
      b[i][j] = i - j;
    }
  }
  for (int first = 0; first < n; first += width) {
    fetch_panels(first);
    add_product();
  }

  // The sums of k and of its square give each element in closed form.
  const double sum = n * (n - 1) / 2.0;
  const double squares = sum * ((2 * n) - 1) / 3;
  int wrong = 0;
#pragma xmp loop on t(j, i) reduction(+ : wrong)
  for (int i = 0; i < n; ++i) {
    for (int j = 0; j < n; ++j) {
      wrong += c[i][j] != squares + (sum * (i - j)) - ((double)n * i * j);
    }
  }
#pragma xmp task on grid(1, 1)
  printf("order    %d\ncorrect  %s\n", n, wrong == 0 ? "yes" : "NO");
  return wrong != 0;
}
