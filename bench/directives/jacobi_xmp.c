// Each sweep copies the field, exchanges its halos, and averages. The slowest dimension is split.
#include "jacobi.h"

#pragma xmp nodes ranks[*]

static void in_two_dimensions(int n, int sweeps) {
#pragma xmp template cells[n][n]
#pragma xmp distribute cells[block][*] onto ranks
  double u[n][n];
  double old[n][n];
#pragma xmp align[y][x] with cells[y][x] ::u, old
#pragma xmp shadow old[1][0]
#pragma xmp loop on cells[y][x]
  for (int y = 0; y < n; ++y) {
    for (int x = 0; x < n; ++x) {
      u[y][x] = start_value(0, y, x);
    }
  }
  double best = 1e9;
  for (int repeat = 0; repeat < repeats; ++repeat) {
    const double start = now_on_all();
    for (int sweep = 0; sweep < sweeps; ++sweep) {
#pragma xmp loop on cells[y][x]
      for (int y = 0; y < n; ++y) {
        for (int x = 0; x < n; ++x) {
          old[y][x] = u[y][x];
        }
      }
#pragma xmp reflect(old)
#pragma xmp loop on cells[y][x]
      for (int y = 1; y < n - 1; ++y) {
        for (int x = 1; x < n - 1; ++x) {
          u[y][x] = 0.25 * (old[y][x - 1] + old[y][x + 1] + old[y - 1][x] + old[y + 1][x]);
        }
      }
    }
    best = shorter(best, start);
  }
  double sum = 0;
#pragma xmp loop on cells[y][x]
  for (int y = 0; y < n; ++y) {
    for (int x = 0; x < n; ++x) {
      sum += u[y][x];
    }
  }
  report(best, sweeps, sum);
}

// NOLINTNEXTLINE(readability-function-cognitive-complexity): its arrays are aligned in this scope.
static void in_three_dimensions(int n, int sweeps) {
#pragma xmp template cells[n][n][n]
#pragma xmp distribute cells[block][*][*] onto ranks
  double u[n][n][n];
  double old[n][n][n];
#pragma xmp align[z][y][x] with cells[z][y][x] ::u, old
#pragma xmp shadow old[1][0][0]
#pragma xmp loop on cells[z][y][x]
  for (int z = 0; z < n; ++z) {
    for (int y = 0; y < n; ++y) {
      for (int x = 0; x < n; ++x) {
        u[z][y][x] = start_value(z, y, x);
      }
    }
  }
  double best = 1e9;
  for (int repeat = 0; repeat < repeats; ++repeat) {
    const double start = now_on_all();
    for (int sweep = 0; sweep < sweeps; ++sweep) {
#pragma xmp loop on cells[z][y][x]
      for (int z = 0; z < n; ++z) {
        for (int y = 0; y < n; ++y) {
          for (int x = 0; x < n; ++x) {
            old[z][y][x] = u[z][y][x];
          }
        }
      }
#pragma xmp reflect(old)
#pragma xmp loop on cells[z][y][x]
      for (int z = 1; z < n - 1; ++z) {
        for (int y = 1; y < n - 1; ++y) {
          for (int x = 1; x < n - 1; ++x) {
            u[z][y][x] =
                0.125 * (old[z][y][x - 1] + old[z][y][x + 1] + old[z][y - 1][x] + old[z][y + 1][x] +
                         old[z - 1][y][x] + old[z + 1][y][x] + (2 * old[z][y][x]));
          }
        }
      }
    }
    best = shorter(best, start);
  }
  double sum = 0;
#pragma xmp loop on cells[z][y][x]
  for (int z = 0; z < n; ++z) {
    for (int y = 0; y < n; ++y) {
      for (int x = 0; x < n; ++x) {
        sum += u[z][y][x];
      }
    }
  }
  report(best, sweeps, sum);
}

int main(int argc, char** argv) {
  if (argc != 4) {
    return 2;
  }
  (argument(argv, 1) == 2 ? in_two_dimensions : in_three_dimensions)(argument(argv, 2),
                                                                     argument(argv, 3));
}
