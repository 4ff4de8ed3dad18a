// Tasks whose data moves: to other ranks, and to OpenCL devices if WITH_OPENCL is defined.
#include "moves.h"

#include <stdio.h>
#include <stdlib.h>

#ifdef _OMPSS
#include <heddle/heddle.h>
#else
static int heddle_this_node(void) { return 0; }
static int heddle_node_count(void) { return 1; }
#endif

enum { rows = 9, columns = 11, n = rows * columns };

static int factor;  // Only rank 0 has set it.
static int table[rows][columns];

static void show(const char* name, const int* values, int count) {
  long hash = 0;
  for (int i = 0; i < count; ++i) {
    hash = ((hash * 31) + values[i]) % 1000003;
  }
  printf("%s %ld\n", name, hash);
}

/// Zero on the node that was asked for.
static int distance_from(int node) { return heddle_this_node() - (node % heddle_node_count()); }

#pragma omp target device(smp) copy_deps
#pragma omp task in(from[first - 1 : first + count]) out(to[first; count]) node(first)
static void smooth(const int* from, int* to, int first, int count) {
  for (int i = first; i < first + count; ++i) {
    to[i] = from[i - 1] + from[i + 1] + distance_from(first);
  }
}

static void travelling(int width) {
  int* v = calloc(n, sizeof *v);
  int w[n] = {0}, token = 0, total = 7;
  int(*matrix)[width] = (int(*)[width])v;
  struct point point = {1, 2};
  for (int r = 0; r < rows; ++r) {
#pragma omp task copy_deps out(table[r]) node(r)
    for (int c = 0; c < columns; ++c) {
      table[r][c] = (r * c) + point.y + distance_from(r);
    }
  }
  for (int c = 0; c < columns; c += 4) {
    const int count = c + 4 < columns ? 4 : columns - c;
#pragma oss task in(table[1; 7][c; count])inout(matrix[1; 7][c; count]) node(c)
    for (int r = 1; r < 8; ++r) {
      for (int k = c; k < c + count; ++k) {
        matrix[r][k] += table[r][k] + distance_from(c);
      }
    }
  }
  for (int first = 1; first < n - 1; first += 13) {
    smooth(v, w, first, first + 13 < n ? 13 : n - 1 - first);
  }
#pragma omp task copy_deps in({w[k * 20; 2], k = 1; 3}) inout(w[0], point) reduction(+ : total) \
    node(1)
  w[0] += point.x += w[20] + w[41] + w[60] + distance_from(1), total += w[61];
#pragma omp task in(w)out(token) no_copy_deps
  ;
#pragma omp target copy_in([n] w) copy_inout(v[3]) copy_out(v[5])
#pragma omp task inout(token) node(2)
  v[3] += w[50], v[5] = distance_from(2);
#pragma omp taskwait
  printf("travelling %d %d\n", point.x, total);
  show("travelling", v, n);
  show("travelling", w, n);
  free(v);
}

static int scaled(int value) { return value * factor; }

static void staying(void) {
  int v[4] = {1, 2, 3, 4}, unlisted[2] = {5, 6};
  int* pointers[2] = {v, unlisted};
  const int* other = unlisted;
#pragma omp task copy_deps inout(v[0]) node(1)
  v[0] += other[1];
#pragma omp task copy_deps inout(v[1]) node(1)
  v[1] = scaled(v[1]);
#pragma omp task copy_deps inout([4] pointers[0]) node(1)
  pointers[0][2] += factor;
#pragma omp task inout(v[0])  // One element stands for all, which is too few to copy.
  v[3] += v[2];
#pragma omp taskwait
  show("staying", v, 4);
}

#pragma omp task in([count] x)inout([count] y) reduction(+ : *calls)
static void axpy(int count, struct point a, const int* x, int* y, int* calls) {
  for (int i = 0; i < count; ++i) {
    y[i] += (a.x * x[i]) + a.y + SHIFT;
  }
  ++*calls;
}

#ifdef WITH_OPENCL
#pragma omp target device(opencl) implements(axpy) ndrange(1, length, 16) file(moves.cl)
__kernel void axpy_kernel(int length, struct point a, __global const int* x, __global int* y,
                          __global int* calls);

#pragma omp target device(opencl) ndrange(2, count, 3, 2, 2) file("moves.cl") name(add_places)
#pragma omp task inout(m[top; 3][left; count])
__kernel void mark(__global int (*m)[11], int top, int left, int count);
#else
#pragma omp task inout(m[top; 3][left; count])
static void mark(int (*m)[11], int top, int left, int count) {
  for (int r = 0; r < 3; ++r) {
    for (int c = 0; c < count; ++c) {
      m[top + r][left + c] += (100 * r) + c;
    }
  }
}
#endif

static void on_devices(void) {
  int* const flat = table[0];
  int calls = 0;
  for (int round = 0; round < 6; ++round) {
    axpy(37, (struct point){2, round}, flat + round, flat + 50, &calls);
    mark(table, round, round + 1, round % 5);
#pragma omp taskwait noflush
  }
#pragma omp taskwait on(calls)
  printf("calls %d\n", calls);
#pragma omp taskwait
  show("devices", flat, n);
}

int main(void) {
  factor = 3;
  travelling(columns);
  staying();
  on_devices();
}
