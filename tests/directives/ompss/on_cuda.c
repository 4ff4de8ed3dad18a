// CUDA tasks in C, for the fake runtime, whose device memory the host can reach.
#include <stdint.h>
#include <stdio.h>

enum { n = 300 };

struct holder {
  int* values;
};

static int x[n], y[n];
static int on_device;  // The tasks that have found their data elsewhere.

#ifdef _OMPSS
#define NOTE(pointer, home) \
  (on_device += (pointer) != (home) && nanos_get_kernel_execution_stream() != NULL)

#pragma omp target device(cuda) ndrange(1, count, 128) shmem(count)
#pragma omp task in([count] from)inout([count] to)
__global__ void add(int count, const int* from, int* to, char factor);

void add(int count, const int* from, int* to, char factor) {
  NOTE(to, y);
  for (int i = 0; i < count; ++i) {
    to[i] += factor * from[i];
  }
}

/// It calls the kernel once, for all its threads.
int cudaLaunchKernel(const void* kernel, struct heddle_ompss_dim3 grid,
                     struct heddle_ompss_dim3 block, void** arguments, size_t shared_bytes,
                     void* stream) {
  ((void (*)(int, const int*, int*, char))(uintptr_t)kernel)(
      *(int*)arguments[0], *(int**)arguments[1], *(int**)arguments[2], *(char*)arguments[3]);
  const int is_right = stream != NULL && (int)shared_bytes == *(int*)arguments[0] &&
                       block.x == (shared_bytes < 128 ? shared_bytes : 128) &&
                       grid.x == (shared_bytes + 127) / 128 &&
                       grid.y * grid.z * block.y * block.z == 1;
  return is_right && shared_bytes != 13 ? 0 : 9;
}
#else
#define NOTE(pointer, home) (++on_device)

static void add(int count, const int* from, int* to, char factor) {
  NOTE(to, y);
  for (int i = 0; i < count; ++i) {
    to[i] += factor * from[i];
  }
}
#endif

#pragma oss task device(gpu) inout(v[first; count], v[0])
static void negate(int* v, int first, int count) {
  NOTE(v, y);
  for (int i = first; i < first + count; ++i) {
    v[i] = v[0] - v[i];
  }
}

int main(int argc, char** argv) {
  const struct holder box = {y};
  int* const rows[] = {x, y};
  const int* const home = y;
  for (int i = 0; i < n; ++i) {
    x[i] = i % 7;
  }
  add(n, x, y, 3);
  add(argc > 1 && argv[1][0] == 'f' ? 13 : 50, x + 1, y, 2);
  negate(y, 200, 20);
#pragma omp target device(cuda) copy_deps
#pragma omp task inout(box.values[10; 5]) in([n] rows[0])
  NOTE(box.values, home), box.values[12] += rows[0][13];
#pragma omp task inout(y[12])
  y[12] *= 2;
#pragma omp taskwait on(y[12])
  printf("%d\n", y[12]);
#pragma omp target device(cuda)
#pragma omp task inout(y) if (0)
  NOTE(y, home), ++y[299];
#pragma omp taskwait
  printf("%d %d %d %d\n", y[3], y[205], y[299], on_device);
}
