// The cases that <heddle/detail/spawn.h> compiles into an optimised C program, and those it leaves.
#include <heddle/heddle.h>
#include <stdio.h>

enum { cells = 7 };

/// Doubles its first cell, and adds its other cell and its argument.
static int mix(const void* arguments, const heddle_data* data) {
  unsigned* cell = data[0].data;
  *cell = (2 * *cell) + *(const unsigned*)data[1].data + *(const unsigned char*)arguments;
  return HEDDLE_OK;
}

static int count_leaves(const void* arguments, const heddle_data* data) {
  const int depth = *(const int*)arguments - 1;
  long halves[2] = {1, 1};
  heddle_scope tasks;
  heddle_begin(&tasks);
  for (int half = 0; half < 2 && depth > 0; ++half) {
    const heddle_data result = heddle_out(heddle_object(&halves[half], sizeof(long)));
    heddle_spawn(&tasks, count_leaves, &depth, sizeof depth, &result, 1);
  }
  const int code = heddle_end(&tasks);
  *(long*)data->data = halves[0] + halves[1];
  return code;
}

int main(void) {
  unsigned values[cells] = {0};
  unsigned expected[cells] = {0};
  const int depth = 16;
  long leaves = 0;
  const heddle_data total = heddle_out(heddle_object(&leaves, sizeof leaves));
  const heddle_data no_mode = heddle_object(&leaves, sizeof leaves);
  heddle_scope tasks;
  heddle_begin(&tasks);
  heddle_spawn(&tasks, count_leaves, &depth, sizeof depth, &total, 1);
  for (int step = 0; step < 50000; ++step) {
    const unsigned char amount = (unsigned char)step;
    const int from = step * 3 % cells;
    heddle_spawn(&tasks, mix, &amount, 1,
                 (heddle_data[]){heddle_inout(heddle_object(&values[step % cells], sizeof *values)),
                                 heddle_in(heddle_object(&values[from], sizeof *values))},
                 2);
    expected[step % cells] = (2 * expected[step % cells]) + expected[from] + amount;
  }
  int is_right = heddle_spawn(&tasks, NULL, NULL, 0, NULL, 0) == HEDDLE_ERROR &&
                 heddle_spawn(&tasks, mix, &depth, sizeof depth, &no_mode, 1) == HEDDLE_ERROR;
  is_right = heddle_end(&tasks) == HEDDLE_OK && is_right && leaves == 1L << depth;
  for (int at = 0; at < cells; ++at) {
    is_right = is_right && values[at] == expected[at];
  }
  puts(is_right ? "right" : "wrong");
}
