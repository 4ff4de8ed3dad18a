// Empty tasks through the C API, as runtimes/heddle.cpp has them in C++. Arguments: fib, n.
#include <heddle/heddle.h>
#include <stdio.h>
#include <stdlib.h>

static long fib(int n);

struct call {
  long* result;
  int n;
};

static int call_fib(const void* arguments, const heddle_data* data) {
  const struct call* call = arguments;
  (void)data;
  *call->result = fib(call->n);
  return HEDDLE_OK;
}

static long fib(int n) {
  if (n < 2) {
    return n;
  }
  long a;
  long b;
  heddle_scope tasks;
  heddle_begin(&tasks);
  heddle_spawn(&tasks, call_fib, &(struct call){&a, n - 1}, sizeof(struct call), NULL, 0);
  heddle_spawn(&tasks, call_fib, &(struct call){&b, n - 2}, sizeof(struct call), NULL, 0);
  return heddle_end(&tasks) == HEDDLE_OK ? a + b : -1;
}

int main(int argc, char** argv) {
  const int n = argc > 2 ? (int)strtol(argv[2], NULL, 10) : 20;
  long current = 0;
  long next = 1;
  for (int step = 0; step < n; ++step) {
    next += current;
    current = next - current;
  }
  printf("tasks %ld\n", (2 * next) - 2);
  return fib(n) != current;
}
