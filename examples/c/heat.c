// Gauss-Seidel sweeps over the tiles of a plate, through the C API. Each tile follows its west and
// north neighbours, so the sweeps run as overlapping wavefronts, with the bits of the plain loops.
#include <heddle/heddle.h>
#include <stdio.h>
#include <string.h>

enum { size = 514, tile = 64, sweeps = 40 };

static double plate[size][size];
static double plain[size][size];

/// Relaxes a block, and returns the largest change.
static double relax(double* corner, ptrdiff_t columns, ptrdiff_t rows) {
  double largest = 0;
  for (ptrdiff_t row = 0; row < rows; ++row) {
    for (double* cell = corner + (row * size); cell < corner + (row * size) + columns; ++cell) {
      const double value = 0.25 * (cell[-size] + cell[-1] + cell[1] + cell[size]);
      largest = value - *cell > largest ? value - *cell : largest;
      *cell = value;
    }
  }
  return largest;
}

static int relax_tile(const void* arguments, const heddle_data* data) {
  (void)arguments;
  *(double*)data[1].data = relax(data[0].data, data[0].nx, data[0].ny);
  return HEDDLE_OK;
}

static heddle_data block(int row, int column, int rows, int columns) {
  return heddle_tile(&plate[row][column], sizeof(double), columns, rows, size);
}

static int sweep(heddle_scope* tasks, double* change) {
  const heddle_reducer* largest = heddle_operator(HEDDLE_MAX, HEDDLE_DOUBLE);
  int code = HEDDLE_OK;
  for (int row = 1; row < size - 1; row += tile) {
    for (int column = 1; column < size - 1 && code == HEDDLE_OK; column += tile) {
      const heddle_data data[] = {heddle_inout(block(row, column, tile, tile)),
                                  heddle_reduce(heddle_object(change, sizeof *change), largest),
                                  heddle_in(block(row - 1, column, 1, tile)),
                                  heddle_in(block(row + tile, column, 1, tile)),
                                  heddle_in(block(row, column - 1, tile, 1)),
                                  heddle_in(block(row, column + tile, tile, 1))};
      code = heddle_spawn(tasks, relax_tile, NULL, 0, data, sizeof data / sizeof *data);
    }
  }
  return code;
}

static int add_rows(void* context, ptrdiff_t begin, ptrdiff_t end, void* partial) {
  (void)context;
  for (ptrdiff_t row = begin; row < end; ++row) {
    for (int column = 0; column < size; ++column) {
      *(double*)partial += plate[row][column];
    }
  }
  return HEDDLE_OK;
}

int main(void) {
  double changes[sweeps] = {0};
  double heat = 0;
  for (int column = 0; column < size; ++column) {
    plate[0][column] = plain[0][column] = 100;
  }

  heddle_scope tasks;
  heddle_begin(&tasks);
  int code = HEDDLE_OK;
  for (int step = 0; step < sweeps && code == HEDDLE_OK; ++step) {
    code = sweep(&tasks, &changes[step]);
  }
  if (heddle_end(&tasks) != HEDDLE_OK || code != HEDDLE_OK ||
      heddle_parallel_reduce(1, size, add_rows, NULL, heddle_operator(HEDDLE_SUM, HEDDLE_DOUBLE),
                             &heat) != HEDDLE_OK) {
    fprintf(stderr, "%s\n", heddle_message());
    return 1;
  }

  double change = 0;
  for (int step = 0; step < sweeps; ++step) {
    change = relax(&plain[1][1], size - 2, size - 2);
  }
  // NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): the very bits are what is promised.
  const int is_correct = memcmp(plate, plain, sizeof plate) == 0 && change == changes[sweeps - 1];
  printf("heat     %.6f\nchange   %.6f\ncorrect  %s\n", heat, change, is_correct ? "yes" : "NO");
  return !is_correct;
}
