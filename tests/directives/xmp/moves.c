// Shadows, gmove and array. The serial build has loops in place of the assignments of sections.
#include "shared.h"

long field[N][M], other[N][M];  // The other file has its shadow too.

static long line_a[N], line_b[N], dealt_c[N], everywhere[N], columns[N][M];
#pragma xmp template t[N]
#pragma xmp template d[N]
#pragma xmp template by_column[N][M]
#pragma xmp distribute t[block] onto line
#pragma xmp distribute d[cyclic(2)] onto line
#pragma xmp distribute by_column[*][cyclic] onto line
#pragma xmp align line_a[i] with t[i]
#pragma xmp align line_b[i] with t[i]
#pragma xmp align dealt_c[i] with d[i]
#pragma xmp align everywhere[i] with d[i]
#pragma xmp align columns[i][j] with by_column[i][j]
#pragma xmp shadow line_a[2 : 1]
#pragma xmp shadow line_b[1]
#pragma xmp shadow everywhere[*]

#ifdef _XCALABLEMP
#define WRAPPED(i) (i)
#else
#define WRAPPED(i) (((i) + N) % N)
#endif

static void show(const char* name) {
  long sum = 0;
#pragma xmp loop on t[i] reduction(+ : sum)
  for (int i = 0; i < N; ++i)
    sum += (line_a[i] + (3 * line_b[i])) * (i + 1);
#pragma xmp loop on d[i] reduction(+ : sum)
  for (int i = 0; i < N; ++i)
    sum += dealt_c[i] * (i + 5);
#pragma xmp loop(j) on by_column[*][j] reduction(+ : sum)
  for (int i = 0; i < N; ++i)
    for (int j = 0; j < M; ++j)
      sum += columns[i][j] * (i + (2 * j));
  const long total = total_of_fields();
  SHOW("%s %ld %ld\n", name, sum, total);
}

static void shadows(void) {
#pragma xmp loop on t[i]
  for (int i = 0; i < N; ++i)
    line_a[i] = (i * i) % 11;
#pragma xmp reflect(line_a) width(/ periodic / 2 : 1) async(1)
#pragma xmp loop on t[i] peel_and_wait(1, 2 : 1)
  for (int i = 0; i < N; ++i)
    line_b[i] = line_a[WRAPPED(i - 2)] - (2 * line_a[WRAPPED(i + 1)]);
  show("periodic");
  for (int i = 0; i < N; ++i)
    everywhere[i] = -1;
#pragma xmp loop on d[i]
  for (int i = 0; i < N; ++i)
    everywhere[i] = 2L * i;
#pragma xmp reflect everywhere, line_b
#pragma xmp loop on t[i]
  for (int i = 1; i < N; ++i)
    line_a[i] = everywhere[N - 1 - i] + line_b[i - 1];
  show("full");
#pragma xmp loop on t[i] expand(1)
  for (int i = 0; i < N; ++i)
    line_b[i] = 5L * i;
#ifdef _XCALABLEMP
#pragma xmp loop on t[i] margin(1 : 0)
  for (int i = 0; i < N; ++i)
    CHECK(line_b[i] == 5L * i && xmp_node_num() > 1);
#endif
#pragma xmp loop on t[i]
  for (int i = 1; i < N - 1; ++i)
    line_a[i] = line_b[i - 1] * line_b[i + 1];
  relax();
  show("expanded");
}

static void collective(void) {
  long local[N][M] = {{0}}, one = 0, copy[N];
#ifdef _XCALABLEMP
#pragma xmp gmove
  dealt_c[:] = line_a[:];
#pragma xmp gmove
  line_b [1:N - 1] = line_b [0:N - 1];
#pragma xmp gmove
  line_a [0:5:3] = dealt_c [N - 1:5:-2];
#pragma xmp gmove async(2)
  columns [2:9] [1:4] = field [0:9] [3:4];
#pragma xmp wait_async(2)
#pragma xmp gmove
  columns[0] [0:M] = field [0:M][2];
#pragma xmp gmove
  local[::2][:] = columns[::2][:];
#pragma xmp gmove
  other [0:3] [0:M] = local [2:3:2][:];
#pragma xmp gmove
  one = field[N - 2][M - 2];
#pragma xmp gmove
  dealt_c [4:3] = one;
#pragma xmp gmove
  line_a[N - 1] = dealt_c[1];
  (void)copy;
#else
  for (int i = 0; i < N; ++i)
    dealt_c[i] = line_a[i], copy[i] = line_b[i];
  for (int i = 1; i < N; ++i)
    line_b[i] = copy[i - 1];
  for (int i = 0; i < 5; ++i)
    line_a[3L * i] = dealt_c[N - 1 - (2 * i)];
  for (int i = 0; i < 9 * 4; ++i)
    columns[2 + (i / 4)][1 + (i % 4)] = field[i / 4][3 + (i % 4)];
  for (int j = 0; j < M; ++j)
    columns[0][j] = field[j][2];
  for (int i = 0; i < N * M; ++i)
    local[i / M][i % M] = i / M % 2 == 0 ? columns[i / M][i % M] : 0;
  for (int i = 0; i < 3 * M; ++i)
    other[i / M][i % M] = local[2 + (i / M * 2)][i % M];
  dealt_c[4] = dealt_c[5] = dealt_c[6] = one = field[N - 2][M - 2];
  line_a[N - 1] = dealt_c[1];
#endif
  SHOW("scalars %ld %ld\n", one, local[4][2]);
  show("gmove");
}

static void one_sided(void) {
  long fetched[N] = {0};
  long past_a_shadow[N] = {0};
#pragma xmp barrier
#pragma xmp task on line[0]
  {
#ifdef _XCALABLEMP
#pragma xmp gmove in
    fetched [0:N] = dealt_c [0:N];
#pragma xmp gmove in
    past_a_shadow [0:N] = line_b [0:N];
#pragma xmp gmove out
    line_a [1:6:2] = fetched [3:6];
#else
    for (int i = 0; i < N; ++i) {
      fetched[i] = dealt_c[i];
      past_a_shadow[i] = line_b[i];
    }
    for (int i = 0; i < 6; ++i)
      line_a[1 + (2 * i)] = fetched[3 + i];
#endif
  }
#pragma xmp barrier
#pragma xmp bcast(fetched, past_a_shadow)
  for (int i = 0; i < N; ++i) {
    SHOW("past a shadow %ld\n", past_a_shadow[i]);
  }
  CHECK(fetched[4] == fetched[6] && fetched[4] != 0);
  show("one-sided");
}

static void element_wise(void) {
  long weights[N];
  for (int i = 0; i < N; ++i)
    weights[i] = i % 3;
#ifdef _XCALABLEMP
#pragma xmp array on t[1 : N - 2]
  line_b [1:N - 2] += 2 * line_a [1:N - 2] - labs(weights [2:N - 2]);
#pragma xmp array on d(0 : N - 1 : 3)
  dealt_c[::3] = dealt_c[::3] + 1;
#pragma xmp array on cells[ : ][2 : 3]
  other[:] [2:3] = 7;
#pragma xmp array on by_column[1 : N - 1][4]
  columns [1:N - 1][4] = columns [0:N - 1][4];
#else
  for (int i = 1; i < N - 1; ++i)
    line_b[i] += (2 * line_a[i]) - weights[i + 1];
  for (int i = 0; i < N; i += 3)
    ++dealt_c[i];
  for (int i = 0; i < N * 3; ++i)
    other[i / 3][2 + (i % 3)] = 7;
  for (int i = N - 1; i > 0; --i)
    columns[i][4] = columns[i - 1][4];
#endif
  show("array");
}

int main(void) {
  shadows();
  collective();
  one_sided();
  element_wise();
}
