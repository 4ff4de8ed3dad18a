// Finds exactly which elements each spelling covers. It needs one worker.
//
// A probe for each element follows the task, and has a higher priority. So it goes first unless
// the two conflict. The serial build prints what each spelling is documented to cover.
#include <stdio.h>

enum { size = 48 };

static int all[size];
static int has_run;
static char is_covered[size];

#ifdef _OMPSS
#define EXPECT(name, condition) probe(name)
#else
#define EXPECT(name, condition)    \
  for (int k = 0; k < size; ++k) { \
    is_covered[k] = (condition);   \
  }                                \
  probe(name)
#endif

static void probe(const char* name) {
#ifdef _OMPSS
  for (int k = 0; k < size; ++k) {
#pragma omp task inout(all[k]) priority(1)
    is_covered[k] = (char)has_run;
  }
#pragma omp taskwait
#endif
  printf("%-24s", name);
  for (int k = 0; k < size; ++k) {
    putchar(is_covered[k] ? '#' : '.');
  }
  putchar('\n');
  has_run = 0;
}

static inline int in(int k, int first, int last) { return k >= first && k <= last; }
static int twice(int k) { return 2 * k; }

#define OFFSET -1  // NOLINT(bugprone-macro-parentheses): its sign must not join another.
#define MIDDLE(v) v[20; 4]

static void sections(int* v) {
#pragma omp task in(v[2 : 5])
  has_run = 1;
  EXPECT("inclusive", in(k, 2, 5));
#pragma omp task in(v[2; 5])
  has_run = 1;
  EXPECT("length", in(k, 2, 6));
#pragma omp task depend(in : v[2 : 5])
  has_run = 1;
  EXPECT("depend", in(k, 2, 6));
#pragma oss task input(v[ : 3]) output(v[9]), inout(*(v + 12), all[45 : ])
  has_run = 1;
  EXPECT("old and open", k <= 3 || k == 9 || k == 12 || k >= 45);
#pragma omp task out(all[ : ])
  has_run = 1;
  EXPECT("all of an array", 1);
#pragma omp task in(v)out(v[5 : 4], v[7; 0], v[9; -3])
  has_run = 1;
  EXPECT("pointer, and nothing", 0);
#pragma omp task in(v[size > 1 ? 3 : 4 : twice(4)], v[12 - OFFSET], MIDDLE(v))
  has_run = 1;
  EXPECT("expressions, macros", in(k, 3, 8) || k == 13 || in(k, 20, 23));
#pragma omp task concurrent(v[1]) commutative(v[3]) depend(mutexinoutset : v[5]) \
    reduction(+ : [2] all)
  has_run = 1;
  EXPECT("other modes", k <= 1 || k == 3 || k == 5);
#pragma omp task copy_in(v[0; 9]) inout(v[9])
  has_run = 1;
  EXPECT("copies order nothing", k == 9);
}

static void shapes(int* v, void* bytes) {
  const int n = 4;
#pragma omp task in([n] v, [2] & v[10], [3](v + 20), [2 * sizeof(int)] bytes)
  has_run = 1;
  EXPECT("shaped", k < 4 || in(k, 10, 11) || in(k, 20, 22) || in(k, 30, 31));
#pragma omp task inout([2][n + 1] v, [2](int*) bytes)
  has_run = 1;
  EXPECT("two extents, a cast", k < 10 || in(k, 30, 31));
#pragma omp task inout(([6][8] v)[1; 3][2 : 4])
  has_run = 1;
  EXPECT("section of a shape", in(k / 8, 1, 3) && in(k % 8, 2, 4));
#pragma omp task inout(([6][8] v)[2 : 3])
  has_run = 1;
  EXPECT("rows of a shape", in(k / 8, 2, 3));
}

static void matrices(int columns, int (*m)[columns], int cube[2][4][6]) {
#pragma omp task inout(m[1; 3][2; 4])
  has_run = 1;
  EXPECT("strided", in(k / 8, 1, 3) && in(k % 8, 2, 5));
#pragma omp task inout(m[1 : 2], m[4][1], m[4; 2][7])
  has_run = 1;
  EXPECT("rows, a column", in(k / 8, 1, 2) || k == 33 || k == 39 || k == 47);
#pragma omp task inout(cube[0; 2][1; 2][3 : 4])
  has_run = 1;
  EXPECT("three sections", in(k / 6 % 4, 1, 2) && in(k % 6, 3, 4));
#pragma omp task in(cube)
  has_run = 1;
  EXPECT("an array parameter", 1);
  int* rows[3] = {m[5], m[0], m[2]};
#pragma omp task in(rows[0; 2][1; 3], [2] rows[2])
  has_run = 1;
  EXPECT("rows by pointer", in(k, 41, 43) || in(k, 1, 3) || in(k, 16, 17));
}

struct pair {
  int x, y;
};

struct sparse {
  int* values;
  unsigned row[4];
  struct pair* pairs;
};

static void members(const struct sparse* m) {
#pragma omp task in(m->values[m->row[1] : m->row[3] - 1], m->values[m->row[0] : m->row[0] - 1])
  has_run = 1;
  EXPECT("members", in(k, 5, 11));
#pragma omp task out(m->pairs[2; 3].y, m->pairs[10].x, m->pairs[20])
  has_run = 1;
  EXPECT("fields", k == 5 || k == 7 || k == 9 || k == 20 || in(k, 40, 41));
}

static void multiples(int* v) {
#pragma omp task in({v[j * 8; 2], j = 0; 3})
  has_run = 1;
  EXPECT("by count", k < 24 && k % 8 < 2);
#pragma oss task in({v[j], j = 1 : 9 : 4}, {v[(a * 8) + b], a = 3 : 4, b = a; 2})
  has_run = 1;
  EXPECT("by last, nested", k == 1 || k == 5 || k == 9 || in(k, 27, 28) || in(k, 36, 37));
#pragma omp task depend(iterator(int j = 0 : 20 : 2), out : v[j])
  has_run = 1;
  EXPECT("OpenMP's iterator", k < 20 && k % 2 == 0);
#pragma omp taskloop num_tasks(1) nogroup in(v[i; 3])out(v[30 + (i / 4)])
  for (int i = 4; i < 16; i += 3) {
    has_run = 1;
  }
  EXPECT("a loop's chunk", in(k, 4, 15) || in(k, 31, 33));
}

#pragma omp task inout(data[first; count])
static void function(int* data, int first, int count) {
  (void)data, (void)first, (void)count;
  has_run = 1;
}

int main(void) {
  sections(all);
  shapes(all, all + 30);
  matrices(8, (int(*)[8])all, (int(*)[4][6])all);
  members(&(struct sparse){all, {0, 5, 7, 12}, (struct pair*)all});
  multiples(all);
  function(all + 1, 2, 3);
  EXPECT("a function", in(k, 3, 5));
#pragma oss task weakinout(all[0; 10])
  {
#pragma oss task inout(all[4])
    has_run = 1;
  }
  EXPECT("weak", k == 4);
#pragma oss task weakinout(all[0; 10]) wait
  has_run = 1;
  EXPECT("weak, with wait", k < 10);
}
