// Named tasks from C, on other ranks and on an OpenCL device if the argument is "opencl".
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <heddle/heddle.h>
#include <stdio.h>
#include <string.h>

enum { side = 6 };

/// Adds its argument to a tile, and counts the elements. It fails unless it is on that node.
static int add_on_cpu(const void* arguments, const heddle_data* data) {
  const int amount = *(const int*)arguments;
  if (amount % heddle_node_count() != heddle_this_node() || amount == 99) {
    return heddle_fail(5, "not here");
  }
  for (ptrdiff_t y = 0; y < data[0].ny; ++y) {
    for (ptrdiff_t x = 0; x < data[0].nx; ++x) {
      ((int*)data[0].data)[x + (y * data[0].y_stride)] += amount;
      ++*(int*)data[1].data;
    }
  }
  return HEDDLE_OK;
}

static int add_on_device(const void* arguments, const heddle_data* data) {
  static const char source[] =
      "kernel void add(global int* tile, long first, long ld, global int* count, int amount) {"
      "  tile[first + get_global_id(0) + get_global_id(1) * ld] += amount;"
      "  atomic_inc(count);"
      "}";
  void* kernel = NULL;
  const int code = heddle_opencl_kernel(&kernel, source, "add");
  if (code != HEDDLE_OK) {
    return code;
  }
  const heddle_opencl_buffer* tile = data[0].data;
  const heddle_opencl_buffer* count = data[1].data;
  const size_t range[] = {(size_t)data[0].nx, (size_t)data[0].ny};
  clSetKernelArg(kernel, 0, sizeof tile->buffer, (const void*)&tile->buffer);
  clSetKernelArg(kernel, 1, sizeof tile->offset, &tile->offset);
  clSetKernelArg(kernel, 2, sizeof data[0].y_stride, &data[0].y_stride);
  clSetKernelArg(kernel, 3, sizeof count->buffer, (const void*)&count->buffer);
  clSetKernelArg(kernel, 4, sizeof(int), arguments);
  return clEnqueueNDRangeKernel(heddle_queue(), kernel, 2, NULL, range, NULL, 0, NULL, NULL) !=
         CL_SUCCESS;
}

int main(int argc, char** argv) {
  const heddle_implementation ways[] = {{HEDDLE_OPENCL, add_on_device}, {HEDDLE_CPU, add_on_cpu}};
  const heddle_task* add = NULL;
  if (heddle_define_task(&add, "add", ways, 2) != HEDDLE_OK || heddle_use_cluster() != HEDDLE_OK) {
    return puts(heddle_message());
  }
  int matrix[side][side] = {{0}};
  int count = 100;
  heddle_scope tasks;
  heddle_begin(&tasks);
  const int amounts[] = {1, 2, 3, 4, 99};
  for (int at = 0; at < 5; ++at) {
    const int is_on_device = argc > 1 && strcmp(argv[1], "opencl") == 0 && at < 4;
    const heddle_options options = {.processors = is_on_device ? HEDDLE_OPENCL : HEDDLE_CPU,
                                    .has_node = 1,
                                    .node = amounts[at]};
    const heddle_data data[] = {
        heddle_inout(heddle_tile(&matrix[at % 4][at % 3], sizeof(int), 4, 3, side)),
        heddle_reduce(heddle_object(&count, sizeof count),
                      heddle_operator(HEDDLE_SUM, HEDDLE_INT32))};
    if (at == 4 && heddle_wait(&tasks) == HEDDLE_OK) {
      printf("%d %d %d %d\n", matrix[0][0], matrix[2][2], matrix[3][3], count);
    }
    heddle_spawn_named(&tasks, &options, add, &amounts[at], sizeof(int), data, 2);
  }
  const int code = heddle_end(&tasks);
  printf("%d %s\n", code, strstr(heddle_message(), "not here"));
}
