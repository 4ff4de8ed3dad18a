// Laplace's equation by Jacobi sweeps, on a 2-D grid of any number of ranks. The edge is held at
// x * y, which is therefore the solution.
#include <math.h>
#include <stdio.h>

enum { n = 61, most_sweeps = 20000 };

#pragma xmp nodes grid[*][*]
#pragma xmp template cells[n][n]
#pragma xmp distribute cells[block][block] onto grid

static double u[n][n];
static double old[n][n];
#pragma xmp align u[y][x] with cells[y][x]
#pragma xmp align old[y][x] with cells[y][x]
#pragma xmp shadow old[1][1]

static double exact(int x, int y) { return (double)x * y / (n * n); }

/// Returns the largest change.
static double sweep(void) {
  double change = 0;
#pragma xmp loop on cells[y][x]
  for (int y = 0; y < n; ++y) {
    for (int x = 0; x < n; ++x) {
      old[y][x] = u[y][x];
    }
  }
#pragma xmp reflect(old) orthogonal
#pragma xmp loop on cells[y][x] reduction(max : change)
  for (int y = 1; y < n - 1; ++y) {
    for (int x = 1; x < n - 1; ++x) {
      u[y][x] = 0.25 * (old[y - 1][x] + old[y][x - 1] + old[y][x + 1] + old[y + 1][x]);
      change = fmax(change, fabs(u[y][x] - old[y][x]));
    }
  }
  return change;
}

int main(void) {
#pragma xmp loop on cells[y][x]
  for (int y = 0; y < n; ++y) {
    for (int x = 0; x < n; ++x) {
      u[y][x] = x == n - 1 || y == n - 1 ? exact(x, y) : 0;
    }
  }
  int sweeps = 1;
  while (sweep() > 1e-7 && sweeps < most_sweeps) {
    ++sweeps;
  }
  double error = 0;
#pragma xmp loop on cells[y][x] reduction(max : error)
  for (int y = 0; y < n; ++y) {
    for (int x = 0; x < n; ++x) {
      error = fmax(error, fabs(u[y][x] - exact(x, y)));
    }
  }
#pragma xmp task on grid[0][0]
  printf("sweeps   %d\nerror    %.3e\ncorrect  %s\n", sweeps, error, error < 1e-3 ? "yes" : "NO");
  return error >= 1e-3;
}
