// The usual cases of heddle_begin() and heddle_spawn(), compiled into a C program as `scope`'s are
// into a C++ one. src/capi/scope.cpp checks these layouts against those of task_log.hpp.
#ifndef HEDDLE_DETAIL_SPAWN_H
#define HEDDLE_DETAIL_SPAWN_H

enum { HEDDLE_LOG_BUFFER_OFFSET = 64, HEDDLE_LOG_BUFFER_BYTES = 128 };

struct __attribute__((may_alias)) heddle_log_start {
  void* below;
  unsigned flags;
  char* head;
  ptrdiff_t limit;
  char* tail;
};

struct __attribute__((may_alias)) heddle_plain_record {
  const void* kind;
  size_t size;
  heddle_function function;
  unsigned data_offset;
  unsigned data_count;
};

struct heddle_thread_start {
  void* top;
  unsigned request;
};

/// Answers a request that was seen after a record of `bytes` was added.
int heddle_announce(heddle_scope* scope, size_t bytes);

/// A run of elements under one of the modes that need no more than ordering. Nearly all data is.
static inline int heddle_is_simple(const heddle_data* data) {
  const size_t surely_small = (size_t)1 << 31U;
  return data->mode >= HEDDLE_IN && data->mode < HEDDLE_REDUCE &&
         ((data->ny ^ 1) | (data->nz ^ 1) | (data->x_stride ^ 1)) == 0 && !!data->data &&
         ((size_t)data->nx | (data->element_size - 1)) < surely_small;
}

#if !defined(__cplusplus) && defined(__OPTIMIZE__)

extern const char heddle_plain_kind[];
extern __thread struct heddle_thread_start heddle_this_thread __asm__(
    "_ZN6heddle6detail11this_threadE") __attribute__((tls_model("initial-exec")));

static inline __attribute__((always_inline)) void heddle_begin_inline(heddle_scope* scope) {
  struct heddle_log_start* log = (struct heddle_log_start*)scope;
  log->below = heddle_this_thread.top;
  log->flags = 0;
  log->head = log->tail = (char*)scope + HEDDLE_LOG_BUFFER_OFFSET;
  log->limit = (ptrdiff_t)(log->head + HEDDLE_LOG_BUFFER_BYTES);
  __atomic_store_n(&heddle_this_thread.top, scope, __ATOMIC_RELEASE);  // Pairs with a thief's load.
}

/// Whether its record has a size that the compiler knows, and needs no other check.
static inline __attribute__((always_inline)) int heddle_is_usual(heddle_function function,
                                                                 const void* arguments,
                                                                 size_t argument_bytes,
                                                                 const heddle_data* data,
                                                                 size_t data_count) {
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

static inline __attribute__((always_inline)) int heddle_spawn_inline(
    heddle_scope* scope, heddle_function function, const void* arguments, size_t argument_bytes,
    const heddle_data* data, size_t data_count) {
  struct heddle_log_start* log = (struct heddle_log_start*)scope;
  const size_t data_offset = sizeof(struct heddle_plain_record) + ((argument_bytes + 15) / 16 * 16);
  const size_t bytes = data_offset + (data_count * sizeof *data);
  struct heddle_plain_record* record = NULL;
  if (__builtin_expect(!heddle_is_usual(function, arguments, argument_bytes, data, data_count) ||
                           heddle_this_thread.top != scope ||
                           (ptrdiff_t)((size_t)log->tail + bytes) > log->limit,
                       0)) {
    return heddle_spawn(scope, function, arguments, argument_bytes, data, data_count);
  }
  record = (struct heddle_plain_record*)(void*)log->tail;
  *record = (struct heddle_plain_record){heddle_plain_kind, bytes, function, (unsigned)data_offset,
                                         (unsigned)data_count};
  if (argument_bytes > 0) {
    __builtin_memcpy(record + 1, arguments, argument_bytes);
  }
  if (data_count > 0) {
    __builtin_memcpy((char*)record + data_offset, data, data_count * sizeof *data);
  }
  // The owner's half of the steal protocol: see pending_request().
  __atomic_store_n(&log->tail, (char*)record + bytes, __ATOMIC_RELEASE);
  __atomic_signal_fence(__ATOMIC_SEQ_CST);
  if (__builtin_expect(__atomic_load_n(&heddle_this_thread.request, __ATOMIC_ACQUIRE) != 0, 0)) {
    return heddle_announce(scope, bytes);
  }
  return HEDDLE_OK;
}

#define heddle_begin(...) heddle_begin_inline(__VA_ARGS__)
#define heddle_spawn(...) heddle_spawn_inline(__VA_ARGS__)

#endif
#endif
