#include "library.h"

void fill(int count, long* values, long seed) {
  for (int i = 0; i < count; ++i) {
    values[i] = ((seed * 17) + i) % 29;
  }
}

#pragma omp task in([count] x)inout([count] y) priority(urgency)
void add(int count, const long x[], long* restrict y, int urgency) {
  for (int i = 0; i < count; ++i) {
    y[i] = (2 * y[i]) + x[i] + (urgency % 2);
  }
}
