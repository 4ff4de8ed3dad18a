#include "shared.h"

void relax(void) {
#pragma xmp loop on cells[i][j]
  for (int i = 0; i < N; ++i)
    for (int j = 0; j < M; ++j)
      field[i][j] = ((i * 5) + (j * j)) % 13;
#pragma xmp reflect(field) orthogonal
#pragma xmp loop on cells[i][j]
  for (int i = 1; i < N - 1; ++i)
    for (int j = 1; j < M - 1; ++j)
      other[i][j] = field[i - 1][j] + field[i][j + 1];
#pragma xmp reflect(field)
#pragma xmp loop on cells[i][j]
  for (int i = 1; i < N - 1; ++i)
    for (int j = 1; j < M - 1; ++j)
      other[i][j] += field[i - 1][j - 1] * field[i + 1][j + 1];
}

long total_of_fields(void) {
  long sum = 0;
#pragma xmp loop on cells[i][j] reduction(+ : sum)
  for (int i = 0; i < N; ++i)
    for (int j = 0; j < M; ++j)
      sum += (field[i][j] + (2 * other[i][j])) * (i + (3 * j));
  return sum;
}
