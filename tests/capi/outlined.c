// Scopes whose few tasks the compiler can list, so that <heddle/detail/spawn.h> runs them inline.
// With an argument, it first spawns under a setting that is wrong.
#include <heddle/heddle.h>
#include <stdio.h>

#define CHECK(condition) ((condition) ? (void)0 : (void)printf("line %d is wrong\n", __LINE__))

/// In throwing.cpp.
int throw_from_cpp(const void* arguments, const heddle_data* data);

struct call {
  long* result;
  long n;
};

static int fib(const void* arguments, const heddle_data* data) {
  const struct call* call = arguments;
  long a = call->n;
  long b = 0;
  int code = HEDDLE_OK;
  (void)data;
  if (call->n >= 2) {
    heddle_scope tasks;
    heddle_begin(&tasks);
    heddle_spawn(&tasks, fib, &(struct call){&a, call->n - 1}, sizeof *call, NULL, 0);
    heddle_spawn(&tasks, fib, &(struct call){&b, call->n - 2}, sizeof *call, NULL, 0);
    code = heddle_end(&tasks);
  }
  *call->result = a + b;
  return code;
}

static int runs;
static int failing_run;

static int count(const void* arguments, const heddle_data* data) {
  (void)arguments;
  (void)data;
  return __atomic_add_fetch(&runs, 1, __ATOMIC_RELAXED) == failing_run ? 7 : HEDDLE_OK;
}

static int count_since(void) { return __atomic_exchange_n(&runs, 0, __ATOMIC_RELAXED); }

/// Four records fill the scope's own buffer.
static inline __attribute__((always_inline)) int count_to(int total) {
  heddle_scope tasks;
  heddle_begin(&tasks);
#pragma GCC unroll 5
  for (int made = 0; made < total; ++made) {
    heddle_spawn(&tasks, count, NULL, 0, NULL, 0);
  }
  return heddle_end(&tasks);
}

static void any_number_of_tasks_run(void) {
  CHECK(count_to(0) == HEDDLE_OK && count_since() == 0);
  CHECK(count_to(1) == HEDDLE_OK && count_since() == 1);
  CHECK(count_to(4) == HEDDLE_OK && count_since() == 4);
  CHECK(count_to(5) == HEDDLE_OK && count_since() == 5);
}

static void a_failure_anywhere_is_returned(void) {
  for (failing_run = 4; failing_run > 0; --failing_run) {
    CHECK(count_to(4) == 7 && count_since() == 4);
  }
}

static void an_exception_becomes_a_code(void) {
  heddle_scope tasks;
  heddle_begin(&tasks);
  heddle_spawn(&tasks, throw_from_cpp, NULL, 0, NULL, 0);
  CHECK(heddle_end(&tasks) == HEDDLE_ERROR_EXCEPTION);
}

static void the_older_scope_may_end_first(void) {
  heddle_scope older;
  heddle_scope newer;
  heddle_begin(&older);
  heddle_spawn(&older, count, NULL, 0, NULL, 0);
  heddle_begin(&newer);
  heddle_spawn(&newer, count, NULL, 0, NULL, 0);
  heddle_spawn(&older, count, NULL, 0, NULL, 0);
  CHECK(heddle_end(&older) == HEDDLE_OK);
  CHECK(heddle_end(&newer) == HEDDLE_OK && count_since() == 3);
}

static void a_scope_that_has_ended_is_refused(void) {
  heddle_scope tasks;
  heddle_begin(&tasks);
  heddle_spawn(&tasks, count, NULL, 0, NULL, 0);
  heddle_end(&tasks);
  CHECK(heddle_spawn(&tasks, count, NULL, 0, NULL, 0) == HEDDLE_ERROR && count_since() == 1);
}

static void a_scope_that_has_not_begun_is_refused(void) {
  heddle_scope zeroed = {0};
  heddle_scope* volatile none = NULL;
  heddle_scope open;
  CHECK(heddle_spawn(&zeroed, count, NULL, 0, NULL, 0) == HEDDLE_ERROR);
  heddle_begin(&open);
  CHECK(heddle_spawn(none, count, NULL, 0, NULL, 0) == HEDDLE_ERROR);
  CHECK(heddle_end(&open) == HEDDLE_OK && count_since() == 0);
}

int main(int argc, char** argv) {
  long result = 0;
  if (argc > 1) {
    CHECK(count_to(2) == HEDDLE_OK && count_since() == 0);
    heddle_configure("HEDDLE_THREADS", argv[1]);
  }
  for (int round = 0; round < 200; ++round) {
    any_number_of_tasks_run();
    a_failure_anywhere_is_returned();
    an_exception_becomes_a_code();
    the_older_scope_may_end_first();
    a_scope_that_has_ended_is_refused();
    a_scope_that_has_not_begun_is_refused();
    CHECK(fib(&(struct call){&result, 20}, NULL) == HEDDLE_OK && result == 6765);
  }
  puts("done");
}
