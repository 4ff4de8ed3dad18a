// The meaning of each clause, in C. It prints the same with and without its directives.
#include <complex.h>
#include <stdio.h>
#include <stdlib.h>

#ifdef _OMPSS
#include <nanos.h>
#include <omp.h>
#else
static int omp_get_thread_num(void) { return 0; }
static int omp_get_max_threads(void) { return 1; }
#endif

#include "library.h"

enum { n = 103 };

#define TWICE(statement) \
  do {                   \
    statement;           \
    statement;           \
  } while (0)
#define SAME(x) x

static long global;
static long* global_pointer;

static long mixed(long into, long value) { return ((into * 31) + value) % 1000003; }

static void show(const char* name, const long* values, int count) {
  long hash = 0;
  for (int i = 0; i < count; ++i) {
    hash = mixed(hash, values[i]);
  }
  printf("%s %ld\n", name, hash);
}

static void sharing(int length) {
  long x = 1, array[4] = {0}, sized[length], other[2] = {5, 6}, copied = 7, kept = 8, seen = 0;
  struct {
    long a, b;
  } s = {2, 3};
  long* p = other;
#pragma omp task inout(x)
  x += 10;
#pragma omp task in(x)out(array[1], sized[0; length])
  for (int i = 0; i < length; ++i) {
    array[1] = sized[i] = x + i;
  }
#pragma omp task inout(s.a) in(array[1])
  s.a += array[1];
#pragma omp task inout(*p)
  *p += copied;
  ++p, ++copied;
  global_pointer = other;
#pragma omp task inout(global_pointer[1], global)
  global_pointer[1] += ++global;
  global_pointer = NULL;
#pragma omp task shared(seen) firstprivate(other) private(kept) default(none)
  {
    kept = (long)sizeof other;
    seen = kept;
  }
#pragma omp task inout(p) shared(array)
  p = array;
#pragma omp task default(shared) in(x)
  s.b = x;
#pragma omp taskwait
  printf("sharing %ld %ld %ld %ld %ld %ld %ld %d\n", x, s.a, s.b, sized[length - 1], other[0],
         other[1], seen, p == array);
}

static void statements(int flag) {
  long x = 0;
  if (flag)
#pragma omp task inout(x)
    x = mixed(x, 1);
  else
#pragma omp task inout(x)
    x = mixed(x, 2);
#pragma omp task inout(x)
  TWICE(x = mixed(x, 3));
#pragma omp task inout(x)
  SAME(x = mixed(x, 4));
#pragma omp task inout(x)
  if (x > 0)
    x = mixed(x, 5);
  else
    x = 0;
#pragma omp task in(x)
  ;
#pragma omp task inout(x)
  {
  }
  switch (flag) {
    case 1:
#pragma omp task inout(x) label(in a switch) untied mergeable
      x = mixed(x, 6);
#pragma omp taskwait
      break;
    default:
#pragma omp taskwait
      break;
  }
  printf("statements %ld\n", x);
}

#pragma omp task out(*result)
static void fibonacci(int k, long* result) {
  long a = k, b = 0;
  if (k > 1) {
    fibonacci(k - 1, &a);
    fibonacci(k - 2, &b);
  }
#pragma omp taskwait
  *result = a + b;
}

static void late(long* x);

static void functions(void) {
  long a[n], b[n], result = 0;
  fill(n, a, 1);
  fill(n, b, 2);
  for (int i = 0; i < n; i += 10) {
    add(n - i < 10 ? n - i : 10, a + i, b + i, i % 3);
  }
  ADD_ALL(n, b, a);
  n > 3 ? late(a) : late(b);
  fibonacci(12, &result);
#pragma omp register([n] a)
#pragma omp taskwait on(result)
  printf("fibonacci %ld\n", result);
#pragma omp taskwait on(a[0; n]) in(b)
  show("functions", a, n);
  show("functions", b, n);
}

#pragma oss task inout(x[0]) label("late") cost(1)
static void late(long* x) { x[0] = mixed(x[0], 9); }

static void groups(void) {
  long counter = 0, turns[2] = {0}, guarded = 0;
  for (int i = 0; i < 50; ++i) {
#pragma omp task concurrent(counter, guarded)
    {
#pragma omp atomic
      counter += i;
#pragma oss critical(name)
      guarded += 2L * i;
    }
#pragma omp task commutative(turns)
    turns[i % 2] += i;
  }
#pragma omp task inout(counter) in(turns, guarded)
  counter = mixed(mixed(counter, turns[0] - turns[1]), guarded);
#pragma omp taskwait noflush
#pragma omp taskwait
  printf("groups %ld\n", counter);
}

#pragma oss task reduction(+ : [2] both) reduction(max : *most)
static void tally(int i, long* both, float* most) {
  both[i % 2] += i;
  *most = (float)i > *most ? (float)i : *most;
}

static void reductions(void) {
  long sum = 5, product = 1, histogram[4] = {1}, both[2] = {0}, after = 0;
  unsigned char bits = 1, mask = 255, parity = 0;
  int all = 1, any = 0;
  short least = 99;
  float most = -1;
  double complex turn = 0;
  struct {
    long total;
  } box = {3}, *pointer = &box;
  for (int i = 0; i < 20; ++i) {
#pragma omp task reduction(+ : sum, [4] histogram, turn, pointer->total) reduction(* : product) \
    reduction(min : least)
    {
      sum += i, ++histogram[i % 4], turn += I * (float)i, pointer->total += 2;
      product *= 1 + (i % 2);
      least = (short)(i + 3 < least ? i + 3 : least);
    }
#pragma oss task reduction(| : bits) reduction(& : mask) reduction(^ : parity) reduction(&& : all) \
    reduction(|| : any) reduction(- : sum)
    bits |= 1 << (i % 5), mask &= 255 - i, parity ^= i, all = all && i < 19, any = any || i == 7,
                                                        sum -= 1;
#pragma oss task weakreduction(+ : sum)
    {
#pragma oss task reduction(+ : sum)
      sum += 1000;
    }
#pragma oss task reduction(+ : sum) if (i % 2)
    {
#pragma oss task reduction(+ : sum)
      sum += 100000;
    }
    tally(i, both, &most);
  }
#pragma omp task in(sum)out(after)
  after = sum;
#pragma omp taskwait
  printf("reductions %ld %ld %ld %d %d %d %d %d %d %g %g %ld %ld\n", after, product, histogram[0],
         bits, mask, parity, all, any, least, most, cimag(turn), both[1], box.total);
}

static void nesting(void) {
  long v[8] = {0}, x = 1, y = 0;
  for (int round = 0; round < 3; ++round) {
#pragma oss task weakinout(v) in(x)
    for (int i = 0; i < 8; ++i) {
      const long factor = x;
#pragma oss task inout(v[i]) in(v[(i + 1) % 8])
      v[i] = mixed(v[i], v[(i + 1) % 8] + factor + round);
    }
#pragma oss task inout(x) weakin(v) wait
    {
#pragma oss task inout(x) in(v[3])
      x = mixed(x, v[3]);
#pragma oss release in(v[3])
    }
  }
#pragma omp task inout(x)
  x = mixed(x, 1);
#pragma omp task in(x)out(y) if (0)
  y = x;
  printf("undeferred %ld\n", y);
#pragma omp task inout(y) final(1)
  {
    long inner = 0;
#pragma omp task shared(inner)
    inner = 4;
    y += inner;
  }
#pragma omp taskyield
#pragma omp taskgroup
  {
#pragma omp task inout(y)
    y *= 2;
  }
  printf("nesting %ld\n", y);
#pragma omp taskwait
  show("nesting", v, 8);
}

static void share_out(long* v) {
#pragma omp for schedule(static)
  for (int i = 0; i < n; ++i) {
    v[i] += i;
  }
}

static void loops(void) {
  long v[n], w[n] = {0}, sum = 1, last = 0;
  int i, j;
  fill(n, v, 3);
#pragma oss taskloop grainsize(7) inout(v[i]) nogroup
  for (i = 0; i < n; i++) {
    v[i] = mixed(v[i], i);
  }
#pragma omp taskloop num_tasks(5) in(v[i - 1 : i + 1]) out(w[i]) reduction(+ : sum)
  for (size_t i = n - 3; i >= 2; i -= 2) {
    sum += w[i] = v[i - 1] + v[i + 1];
  }
#pragma omp for collapse(2) lastprivate(last) schedule(dynamic, 3)
  for (i = 0; 10 > i; i = i + 1)
    for (j = 0; j < 10; ++j) {
      w[(i * 10) + j] += last = i - j;
    }
#pragma oss task for chunksize(4) inout(w)
  for (long k = 5; k != 0; --k) {
    w[k] *= 2;
  }
#pragma omp for nowait
  for (i = 3; i < 3; ++i) {
    abort();
  }
  share_out(w);
  printf("loops %ld %ld\n", sum, last);
  show("loops", w, n);
}

/// As a program that is also written for OpenMP has them.
static void teams(void) {
  long v[n], x = 0;
  long* scratch = calloc((size_t)omp_get_max_threads(), sizeof *scratch);
  fill(n, v, 4);
#pragma omp parallel
  {
    share_out(v);
#pragma omp for
    for (int i = 0; i < n; ++i) {
      late(&v[i]);
    }
#pragma omp single
    for (int i = 0; i < n; ++i) {
#pragma omp task in(v[i])commutative(x)
      x += v[i];
#pragma omp task
      scratch[omp_get_thread_num()] += i;
    }
#pragma omp master
    late(&x);
#pragma omp barrier
  }
#pragma omp parallel for reduction(+ : x)
  for (int i = 0; i < omp_get_max_threads(); ++i) {
    x += scratch[i];
  }
#pragma omp taskwait
  printf("teams %ld\n", x);
  free(scratch);
}

int main(void) {
  sharing(5);
  statements(0);
  statements(1);
  functions();
  groups();
  reductions();
  nesting();
  loops();
  teams();
  const long answer = 42;
#pragma omp task in(answer)
  printf("main's tasks are joined %ld\n", answer);
}
