#include "moves.h"

__kernel void axpy_kernel(int count, struct point a, __global const int* const x, __global int* y, __global int* calls) {
  const int i = get_global_id(0);
  if (i < count) {
    y[i] += (a.x * x[i]) + a.y + SHIFT;
  }
  if (i == 0) {
    ++*calls;
  }
}

__kernel void add_places(__global int (*m)[11], int top, int left, int count) {
  const int r = get_global_id(1), c = get_global_id(0);
  if (r < 3 && c < count) {
    m[top + r][left + c] += (100 * r) + c;
  }
}
