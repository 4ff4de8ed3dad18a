// The usual cases of heddle_begin(), heddle_spawn() and heddle_end(), compiled into a C program as
// `scope`'s are into a C++ one. src/capi/scope.cpp checks these layouts against task_log.hpp's.
#ifndef HEDDLE_DETAIL_SPAWN_H
#define HEDDLE_DETAIL_SPAWN_H

#include <heddle/detail/steps.h>

enum {
  HEDDLE_LOG_BUFFER_BYTES = 128,
  HEDDLE_LOG_LINK_BYTES = 16,
  HEDDLE_NO_TASKS = 0x100,  // An outline. It is not zero, which a scope may be before it begins.
};

struct __attribute__((may_alias)) heddle_log {
  void* below;
  unsigned flags;
  char* head;
  ptrdiff_t limit;
  char* tail;
  void* extension[3];
  char buffer[HEDDLE_LOG_BUFFER_BYTES + HEDDLE_LOG_LINK_BYTES];
  /// A byte for each task, the newest lowest: where in the buffer its record ends. As outline.hpp
  /// explains, it is believed only if it reaches its reader as a constant.
  size_t outline;
};

struct __attribute__((may_alias)) heddle_plain_record {
  const void* kind;
  size_t size;
  heddle_function function;
  size_t data;  // Its offset, and in the upper half its count.
};

struct heddle_thread_start {
  void* top;
  unsigned request;
};

/// Answers a request that was seen after a record of `bytes` was added.
int heddle_announce(heddle_scope* scope, size_t bytes);
/// Runs the plain record that holds `arguments`. C itself could not catch a task's exception.
#if __has_attribute(noplt)
__attribute__((noplt))
#endif
void heddle_run_task(void* arguments);
/// Takes over a heddle_end() whose wait began inline.
int heddle_resume_end(heddle_scope* scope);

/// A run of elements under one of the modes that need no more than ordering. Nearly all data is.
static inline int heddle_is_simple(const heddle_data* data) {
  const size_t surely_small = (size_t)1 << 31U;
  return data->mode >= HEDDLE_IN && data->mode < HEDDLE_REDUCE &&
         ((data->ny ^ 1) | (data->nz ^ 1) | (data->x_stride ^ 1)) == 0 && !!data->data &&
         ((size_t)data->nx | (data->element_size - 1)) < surely_small;
}

#if !defined(__cplusplus) && defined(__OPTIMIZE__)

#define HEDDLE_STEP static inline __attribute__((always_inline))
#define HEDDLE_RARELY(condition) __builtin_expect(!!(condition), 0)

extern char heddle_plain_kind[];
extern __thread struct heddle_thread_start heddle_this_thread __asm__(
    "_ZN6heddle6detail11this_threadE") __attribute__((tls_model("initial-exec")));
void heddle_answer_request(void) __asm__("_ZN6heddle6detail14answer_requestEv");

HEDDLE_STEP void* heddle_found_again(void* place) {
  void* address = NULL;
  HEDDLE_FIND_AGAIN(address, *(char*)place);
  return address;
}

HEDDLE_STEP int heddle_is_set(const unsigned* word) {
  int found = 0;
  HEDDLE_TEST(found, *word);
  return found;
}

/// As task_log::disturbed().
HEDDLE_STEP int heddle_is_disturbed(const struct heddle_log* log) {
  unsigned request = 0;
  int found = 0;
  __atomic_signal_fence(__ATOMIC_SEQ_CST);
  request = __atomic_load_n(&heddle_this_thread.request, __ATOMIC_ACQUIRE);
  HEDDLE_TEST_WITH(found, log->flags, request);
  return found;
}

/// Where the newest record of an outline ends.
HEDDLE_STEP size_t heddle_bytes_in(size_t outline) { return outline & 0xffU; }

/// Zero if it is not known.
HEDDLE_STEP size_t heddle_outline_of(const struct heddle_log* log) {
  const size_t outline = log != NULL ? log->outline : 0;
  return __builtin_constant_p(outline) ? outline : 0;
}

HEDDLE_STEP void heddle_begin_inline(heddle_scope* scope) {
  struct heddle_log* log = (struct heddle_log*)scope;
  log->below = heddle_this_thread.top;
  log->flags = 0;
  log->head = log->tail = log->buffer;
  log->limit = (ptrdiff_t)(log->buffer + HEDDLE_LOG_BUFFER_BYTES);
  __atomic_store_n(&heddle_this_thread.top, scope, __ATOMIC_RELEASE);  // Pairs with a thief's load.
  __asm__ volatile("" : : : "memory");  // The compiler must forget other scopes' outlines.
  log->outline = HEDDLE_NO_TASKS;
}

/// Whether its record has a size that the compiler knows, and needs no other check.
HEDDLE_STEP int heddle_is_usual(heddle_function function, const void* arguments,
                                size_t argument_bytes, const heddle_data* data, size_t data_count) {
  if (!__builtin_constant_p(argument_bytes) || !__builtin_constant_p(data_count) ||
      argument_bytes > HEDDLE_LOG_BUFFER_BYTES || data_count > 4 || function == NULL ||
      (argument_bytes > 0 && arguments == NULL) || (data_count > 0 && data == NULL)) {
    return 0;
  }
  return (data_count < 1 || heddle_is_simple(data)) &&
         (data_count < 2 || heddle_is_simple(data + 1)) &&
         (data_count < 3 || heddle_is_simple(data + 2)) &&
         (data_count < 4 || heddle_is_simple(data + 3));
}

HEDDLE_STEP int heddle_can_take(const struct heddle_log* log, size_t bytes) {
  return heddle_this_thread.top == log && (ptrdiff_t)((size_t)log->tail + bytes) <= log->limit;
}

HEDDLE_STEP int heddle_spawn_inline(heddle_scope* scope, heddle_function function,
                                    const void* arguments, size_t argument_bytes,
                                    const heddle_data* data, size_t data_count) {
  struct heddle_log* log = (struct heddle_log*)scope;
  const size_t data_offset = sizeof(struct heddle_plain_record) + ((argument_bytes + 15) / 16 * 16);
  const size_t bytes = data_offset + (data_count * sizeof *data);
  const size_t outline = heddle_outline_of(log);
  const size_t end = heddle_bytes_in(outline) + bytes;
  const int surely_fits = outline != 0 && end <= HEDDLE_LOG_BUFFER_BYTES;
  char* record = NULL;
  int code = HEDDLE_OK;
  if (HEDDLE_RARELY(!heddle_is_usual(function, arguments, argument_bytes, data, data_count) ||
                    !(surely_fits || heddle_can_take(log, bytes)))) {
    return heddle_spawn(scope, function, arguments, argument_bytes, data, data_count);
  }
  // A spawn that fails takes its record back, so only the first one's place is sure.
  record = surely_fits && outline == HEDDLE_NO_TASKS ? log->buffer : log->tail;
  *(struct heddle_plain_record*)(void*)record = (struct heddle_plain_record){
      heddle_found_again(heddle_plain_kind), bytes, function, data_offset | (data_count << 32U)};
  if (argument_bytes > 0) {
    __builtin_memcpy(record + sizeof(struct heddle_plain_record), arguments, argument_bytes);
  }
  if (data_count > 0) {
    __builtin_memcpy(record + data_offset, data, data_count * sizeof *data);
  }
  HEDDLE_ADVANCE(log->tail, bytes);
  if (HEDDLE_RARELY(heddle_is_set(&heddle_this_thread.request))) {
    code = heddle_announce((heddle_scope*)heddle_found_again(scope), bytes);
  }
  if (surely_fits) {
    log->outline = (outline << 8U) | end;
  }
  return code;
}

/// In a wait. Runs the newest task of `outline`, if any. False if the library must take over.
HEDDLE_STEP int heddle_try_run(struct heddle_log* log, size_t outline) {
  const size_t start = heddle_bytes_in(outline >> 8U);
  if (outline <= HEDDLE_NO_TASKS) {
    return 1;
  }
  if (HEDDLE_RARELY(heddle_is_disturbed(log))) {
    return 0;
  }
  heddle_run_task(heddle_found_again(log->buffer + start + sizeof(struct heddle_plain_record)));
  HEDDLE_ADVANCE(log->head, heddle_bytes_in(outline) - start);
  return 1;
}

/// A task's failure sets a flag.
HEDDLE_STEP int heddle_try_run_all(struct heddle_log* log, size_t outline) {
  return heddle_try_run(log, outline >> 24U) && heddle_try_run(log, outline >> 16U) &&
         heddle_try_run(log, outline >> 8U) && heddle_try_run(log, outline) &&
         !heddle_is_set(&log->flags);
}

HEDDLE_STEP int heddle_end_inline(heddle_scope* scope) {
  struct heddle_log* log = (struct heddle_log*)scope;
  const size_t outline = heddle_outline_of(log);
  if (outline == 0 || HEDDLE_RARELY(log->tail != log->buffer + heddle_bytes_in(outline))) {
    return heddle_end((heddle_scope*)heddle_found_again(scope));
  }
  HEDDLE_INVERT(log->limit);
  if (HEDDLE_RARELY(!heddle_try_run_all(log, outline))) {
    return heddle_resume_end((heddle_scope*)heddle_found_again(scope));
  }
  __atomic_store_n(&heddle_this_thread.top, log->below, __ATOMIC_RELEASE);
  if (HEDDLE_RARELY(heddle_is_set(&heddle_this_thread.request))) {
    heddle_answer_request();
  }
  return HEDDLE_OK;
}

#undef HEDDLE_STEP
#undef HEDDLE_RARELY

#define heddle_begin(...) heddle_begin_inline(__VA_ARGS__)
#define heddle_spawn(...) heddle_spawn_inline(__VA_ARGS__)
#define heddle_end(...) heddle_end_inline(__VA_ARGS__)

#endif
#endif
