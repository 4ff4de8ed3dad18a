// Distributions, alignments and loops, in both spellings. The grids take any number of ranks.
#include "serial.h"

#define N 23
#define M 10
#define AT(i, j) u[i][j]

#pragma xmp nodes line(*)
#pragma xmp nodes grid[*][*]

#pragma xmp template blocks(0 : N - 1)
#pragma xmp template from_one(N + 2)
#pragma xmp template dealt[N]
#pragma xmp template(-3 : N)::runs, wide
#pragma xmp template cells[N][M]
#pragma xmp template mixed(0 : M - 1, 0 : N - 1)
#pragma xmp distribute blocks(block) onto line
#pragma xmp distribute from_one(BLOCK) onto line
#pragma xmp distribute dealt[cyclic] onto line
#pragma xmp distribute(cyclic(3)) onto line ::runs
#pragma xmp distribute wide(block(30)) onto line
#pragma xmp distribute cells[block][block] onto grid
#pragma xmp distribute mixed(cyclic(2), cyclic) onto grid

long a[N], b[N], shifted[N], c[N], r[N], w[N];
static long u[N][M], turned[M][N], rows[N], deep[2][N][3], m[N][M] = {{0}};
#pragma xmp align[i] with blocks(i)::a, b
#pragma xmp align shifted[i] with from_one(i + 2)
#pragma xmp align c[i] with dealt[i]
#pragma xmp align r[i] with runs(i - 1)
#pragma xmp align w[ : ] with wide( :)
#pragma xmp align u[y][x] with cells[y][x]
#pragma xmp align turned[x][y] with cells(x, y)
#pragma xmp align rows[y] with cells[y][*]
#pragma xmp align deep[*][i][*] with blocks(i)
#pragma xmp align m[i][j] with mixed(j, i)

static void one_dimension(void) {
  long sum = 100;
  int i;
#pragma xmp loop on blocks(i)
  for (i = 0; i < N; i++)
    a[i] = b[i] = deep[1][i][2] = (long)i * i;
#pragma xmp loop(i) on blocks[i] reduction(+ : sum)
  for (i = N - 2; i >= 1; i -= 3)
    sum += a[i] + *(b + i) + deep[1][i][2];
#pragma xmp loop on from_one(i + 2) reduction(+ : sum)
  for (size_t i = 0; i <= N - 1; i = i + 2)
    sum += shifted[i] = (long)i;
#pragma xmp loop on wide(i) reduction(- : sum)
  for (unsigned i = N - 1; i > 0; --i)
    sum -= w[i] = i;
#pragma xmp loop on dealt[i]
  for (i = 0; N > i; ++i) {
    const int copy = i;
    c[i] = 3L * i;
    c[copy] += copy;
  }
#pragma xmp loop on runs(i - 1)
  for (i = 0; i < N; ++i)
    r[i] = 7L * i;
  for (int step = 1; step < 8; step += 2) {
#pragma xmp loop on dealt[i] reduction(+ : sum)
    for (i = step; i < N; i += step)
      sum += c[i] * step;
#pragma xmp loop on runs(-1 + i) reduction(+ : sum)
    for (i = N - 1; i > 1; i -= step) {
      if (i == 12)
        continue;
      sum += r[i] * step;
    }
  }
#pragma xmp loop on blocks(i) reduction(+ : sum)
  for (i = 5; i < 5; ++i)
    abort();
  SHOW("one dimension %ld\n", sum);
}

static void two_dimensions(int k) {
  long sum = 1, both = 2, outer = 3, row = 0, column = 0;
  int i, j;
#pragma xmp loop(j, i) on cells[i][j]
  for (i = 0; i < N; i++)
    for (j = 0; j < M; j++)
      turned[j][i] = AT(i, j) = (i * 100L) + j;
#pragma xmp loop on mixed(j, i)
  for (j = 0; j < M; j++)
    for (i = 0; i < N; i++)
      m[i][j] = i - (3L * j);
#pragma xmp loop(i) on cells[i][*] reduction(+ : row)
  for (i = 0; i < N; i++)
    row += rows[i] = i;
#pragma xmp loop(i) on cells(j, i) reduction(+ : outer)
  for (i = 0; i < N; i++) {
#pragma xmp loop(j) on cells(j, i)
    for (j = 0; j < M; j++)
      outer += turned[j][i] * rows[i];
  }
#pragma xmp loop(i) on mixed(j, i) reduction(+ : both)
  for (i = 0; i < N; i += 2) {
#pragma xmp loop(j) on mixed(j, i) reduction(+ : both)
    for (j = 1; j < M; j++)
      both += m[i][j] * i;
  }
#pragma xmp loop(i) on cells(j, i) reduction(+ : sum)
  for (i = 0; i < N; i++)
    sum += rows[i];
#pragma xmp loop(i) on cells[i][k] reduction(+ : column)
  for (i = 0; i < N; i++)
    column += u[i][k];
#pragma xmp bcast(column) from cells[0][k]
  SHOW("two dimensions %ld %ld %ld %ld %ld\n", sum, both, outer, row, column);
}

static void operators(void) {
  double product = 2, most = -1, least = 1e9, peak = -1, valley = 99;
  unsigned bits = 64, mask = ~0U, parity = 5;
  int all = 1, any = 0, counts[3] = {1}, first = -1, last = -1, i;
#pragma xmp loop on dealt[i] reduction(* : product) reduction(MAX : most) reduction(min : least), \
                          reduction(| : bits) reduction(& : mask) reduction(^ : parity)           \
                              reduction(&& : all) reduction(|| : any) reduction(+ : counts)       \
                                  reduction(firstmax : peak / first /)                            \
                                      reduction(lastmin : valley / last /)
  for (i = 0; i < N; i++) {
    const double value = (i * 7) % 5;
    product *= 1 + (i % 2), bits |= 1U << (i % 4), mask &= ~(unsigned)i, parity ^= (unsigned)i;
    most = value > most ? value : most, least = value < least ? value : least;
    all = all && i != 17, any = any || i == 20, ++counts[i % 3];
    if (value > peak)
      peak = value, first = i;
    if (value <= valley)
      valley = value, last = i;
  }
  SHOW("operators %g %g %g %u %u %u %d %d %d %g %d %g %d\n", product, most, least, bits, mask,
       parity, all, any, counts[0], peak, first, valley, last);
}

static void threads(void) {
  long sum = 4, cell;
  int i, j, counts[2] = {0};
#pragma xmp loop(i, j) on mixed(j, i) reduction(+ : sum, counts) threads private(cell) \
    num_threads(3)
  for (i = 0; i < N; i++)
    for (j = 0; j < M; j++) {
      cell = m[i][j];
      sum += cell * cell, ++counts[j % 2];
    }
#pragma xmp loop on blocks(i) threads
  for (i = 0; i < N; i++)
    a[i] += b[i];
#pragma omp parallel for reduction(+ : sum)
#pragma xmp loop on dealt[i] reduction(+ : sum)
  for (i = 0; i < N; i++)
    sum += c[i];
#pragma xmp loop on blocks(i) reduction(+ : sum)
#pragma omp parallel for reduction(+ : sum)
  for (i = 0; i < N; i++)
    sum += a[i];
  SHOW("threads %ld %d\n", sum, counts[1]);
}

static long total_of(int n, const long v[n][M]) {
#pragma xmp align v[y][x] with cells[y][x]
  long sum = 0;
#pragma xmp loop on cells[y][x] reduction(+ : sum)
  for (int y = 0; y < n; y++)
    for (int x = 0; x < M; x++)
      sum += v[y][x];
  return sum;
}

/// Everything is declared here, with sizes that are known only now.
static void in_a_function(int n) {
  int* sizes = calloc((size_t)xmp_num_nodes(), sizeof *sizes);
  sizes[0] = 2, sizes[xmp_num_nodes() - 1] += n - 2;
#pragma xmp nodes p[*]
#pragma xmp template t[n]
#pragma xmp template later[ : ]
#pragma xmp distribute t[gblock(sizes)] onto p
#pragma xmp distribute later[gblock(*)] onto p
#pragma xmp static_desc ::p, t
  double a[n], (*pairs)[2], sum = 0;
#pragma xmp align a[i] with t[i]
#pragma xmp align pairs[i][*] with later[i]
#pragma xmp template_fix[gblock(sizes)] later[n]
#ifdef _XCALABLEMP
  pairs = xmp_malloc(xmp_desc_of(pairs), n, 2);
#else
  pairs = malloc((size_t)n * sizeof *pairs);
#endif
#pragma xmp loop on t[i] reduction(+ : sum)
  for (int i = 0; i < n; i++) {
    pairs[i][1] = a[i] = i + 0.5;
    sum += a[i] * pairs[i][1];
  }
  SHOW("in a function %g\n", sum);
#ifdef _XCALABLEMP
  xmp_free(xmp_desc_of(pairs));
#else
  free(pairs);
#endif
  free(sizes);
}

static void tasks(void) {
  long value = 0, row[M] = {0};
#pragma xmp task on dealt[7]
  value = c[7];
#pragma xmp reduction(+ : value)
  for (int j = 0; j < M; ++j) {
#pragma xmp task on cells(j, 20) nocomm
    row[j] = u[20][j];
  }
#pragma xmp reduction(max : row) on grid async(3)
#pragma xmp wait_async(3)
#pragma xmp barrier
#pragma xmp task on line(1)
  {
    CHECK(xmp_num_nodes() == 1 && xmp_node_num() == 1);
    printf("tasks %ld %ld %ld\n", value, row[0], row[M - 1]);
  }
  int runs = 0;
#pragma xmp loop on line(k) reduction(+ : runs)
  for (int k = 1; k <= xmp_all_num_nodes(); ++k)
    runs += k == xmp_node_num();
  CHECK(runs == xmp_all_num_nodes());
}

int main(void) {
  one_dimension();
  two_dimensions(M - 1);
  operators();
  threads();
  const long total = total_of(N, u);
  SHOW("a parameter %ld\n", total);
  in_a_function(7);
  in_a_function(12);
  tasks();
}
