// What the code that `heddle cc --ompss` writes needs. src/openmp/ompss/README.md explains it.
#ifndef HEDDLE_DETAIL_OMPSS_H
#define HEDDLE_DETAIL_OMPSS_H

#include <heddle/detail/type_codes.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)
// NOLINTBEGIN(modernize-use-nullptr, modernize-redundant-void-arg, *-member-init,
// *-macro-parentheses)

// Sites: what is known of a directive when it is compiled.

enum {
  HEDDLE_OMPSS_PLAIN_DATA = 1,  // What it captures can be copied as bytes.
  HEDDLE_OMPSS_MAY_LEAVE = 2,   // It needs nothing of its node but what it copies.
  HEDDLE_OMPSS_REDUCES = 4,
  HEDDLE_OMPSS_WEAK = 8,  // Its creator runs it, so that its children are its siblings.
};

enum { HEDDLE_OMPSS_MOST_IMPLEMENTATIONS = 8 };

struct heddle_ompss_site {
  const char* name;
  const char* place;
  unsigned flags;
  unsigned char processors[HEDDLE_OMPSS_MOST_IMPLEMENTATIONS];  // Zero after the last.
  const char* stays_because;  // If it has copy clauses, and yet may not leave.

  // The runtime's.
  unsigned number;
  unsigned name_length;
  int needs_details;
  const heddle_task* named;
};

struct heddle_ompss_dim3 {
  unsigned x, y, z;
};

/// The program's own CUDA runtime, which is the one that knows its kernels. Any may be null.
struct heddle_ompss_cuda {
  int (*launch)(const void*, struct heddle_ompss_dim3, struct heddle_ompss_dim3, void**, size_t,
                void*);
  int (*synchronize)(void*);
  int (*last_error)(void);
  const char* (*explain)(int);
};

void heddle_ompss_enrol(struct heddle_ompss_site* first, size_t count,
                        const struct heddle_ompss_cuda* cuda);

#define HEDDLE_OMPSS_ENROL(sites, cuda)                                    \
  __attribute__((constructor(101))) static void heddle_enrol_sites(void) { \
    heddle_ompss_enrol(sites, sizeof(sites) / sizeof((sites)[0]), cuda);   \
  }

#ifdef __NVCC__  // It always links the CUDA runtime, and refuses aliases of its overloaded
                 // functions.
#define HEDDLE_OMPSS_FIND_CUDA(table)                                                              \
  static int heddle_cuda_launch(const void* kernel, heddle_ompss_dim3 grid,                        \
                                heddle_ompss_dim3 block, void** arguments, size_t shared,          \
                                void* stream) {                                                    \
    return cudaLaunchKernel(kernel, dim3(grid.x, grid.y, grid.z), dim3(block.x, block.y, block.z), \
                            arguments, shared, static_cast<cudaStream_t>(stream));                 \
  }                                                                                                \
  static int heddle_cuda_synchronize(void* stream) {                                               \
    return cudaStreamSynchronize(static_cast<cudaStream_t>(stream));                               \
  }                                                                                                \
  static int heddle_cuda_last_error() { return cudaGetLastError(); }                               \
  static const char* heddle_cuda_explain(int code) {                                               \
    return cudaGetErrorString(static_cast<cudaError_t>(code));                                     \
  }                                                                                                \
  static const heddle_ompss_cuda table = {heddle_cuda_launch, heddle_cuda_synchronize,             \
                                          heddle_cuda_last_error, heddle_cuda_explain};
#else
#define HEDDLE_OMPSS_FIND_CUDA(table)                                                            \
  static int heddle_cuda_launch(const void*, struct heddle_ompss_dim3, struct heddle_ompss_dim3, \
                                void**, size_t, void*)                                           \
      __attribute__((weakref("cudaLaunchKernel")));                                              \
  static int heddle_cuda_synchronize(void*) __attribute__((weakref("cudaStreamSynchronize")));   \
  static int heddle_cuda_last_error(void) __attribute__((weakref("cudaGetLastError")));          \
  static const char* heddle_cuda_explain(int) __attribute__((weakref("cudaGetErrorString")));    \
  static const struct heddle_ompss_cuda table = {heddle_cuda_launch, heddle_cuda_synchronize,    \
                                                 heddle_cuda_last_error, heddle_cuda_explain};
#endif

// Describing the next task.

enum {
  // These may be added to a mode.
  HEDDLE_OMPSS_BEGINS = 1 << 19,   // It and the next access are one, with all between them.
  HEDDLE_OMPSS_EXTENDS = 1 << 20,  // It is that next one.
  HEDDLE_OMPSS_UNMOVED = 1 << 21,  // A device task reaches it by the host's address.
  HEDDLE_OMPSS_INLINE_SPANS = 6,
};

struct heddle_ompss_span {
  const volatile void* first;
  size_t bytes_and_mode;  // Eight times the one, plus the other.
};

struct heddle_ompss_task {
  struct heddle_ompss_site* site;
  void* details;  // The runtime's record of whatever does not fit here.
  unsigned span_count;
  int priority;
  unsigned char is_undeferred, is_final, has_node;
  int node;
  struct heddle_ompss_span spans[HEDDLE_OMPSS_INLINE_SPANS];
  long double room[10];  // For what Clang's code captures.
};

/// Lines of `bytes` each, in planes. Strides count bytes. A count below 1 makes it empty.
void heddle_ompss_block(struct heddle_ompss_task* task, int mode, const volatile void* first,
                        long bytes, long lines, long stride, long planes, long plane_stride);
void heddle_ompss_reduction(struct heddle_ompss_task* task, int operation, int type,
                            const volatile void* first, long bytes);
/// The body reaches the next accesses through this pointer. Bases count from 1, and 0 is none.
void heddle_ompss_set_base(struct heddle_ompss_task* task, int base, const volatile void* pointer);

/// `site` is null for a taskwait.
static __inline__ void heddle_ompss_begin(struct heddle_ompss_task* task,
                                          struct heddle_ompss_site* site) {
  task->site = site;
  task->details = NULL;
  task->span_count = site != NULL && site->needs_details ? HEDDLE_OMPSS_INLINE_SPANS + 1 : 0;
  task->priority = 0;
  task->is_undeferred = task->is_final = task->has_node = 0;
}

static __inline__ void heddle_ompss_access(struct heddle_ompss_task* task, int mode,
                                           const volatile void* first, long bytes) {
  if (mode < HEDDLE_REDUCE && bytes > 0 && task->span_count < HEDDLE_OMPSS_INLINE_SPANS) {
    struct heddle_ompss_span* span = &task->spans[task->span_count++];
    span->first = first;
    span->bytes_and_mode = ((size_t)bytes * 8) + (size_t)mode;
  } else {
    heddle_ompss_block(task, mode, first, bytes, 1, 0, 1, 0);
  }
}

static __inline__ void heddle_ompss_base(struct heddle_ompss_task* task, int base,
                                         const volatile void* pointer) {
  if (task->site->needs_details) {
    heddle_ompss_set_base(task, base, pointer);
  }
}

/// The next `#pragma omp task priority(0)` is this task.
void heddle_ompss_announce(struct heddle_ompss_task* task);

// Inside a task.

/// GCC would delete a task whose body does nothing.
#define HEDDLE_OMPSS_KEEP_TASK __asm__ __volatile__("")

/// Where a base is for this task: on a device, on another node or in a private copy.
void* heddle_ompss_moved(int base, const volatile void* otherwise);
/// Which of its site's implementations the task is to run.
int heddle_ompss_implementation(void);

struct heddle_ompss_range {
  int dimensions;
  int counts_groups;  // Otherwise `global` counts threads.
  long global[3];
  long local[3];
  size_t shared_bytes;
};

struct heddle_ompss_launch {
  struct heddle_ompss_dim3 grid, block;
  size_t shared_bytes;
  int is_empty;
};

struct heddle_ompss_argument {
  const void* value;
  size_t size;
  int base;  // If it is a pointer.
};

struct heddle_ompss_launch heddle_ompss_plan(const struct heddle_ompss_range* range);
void heddle_ompss_launch_cuda(void (*kernel)(void), const struct heddle_ompss_range* range,
                              const struct heddle_ompss_argument* arguments, int count);
void heddle_ompss_launch_opencl(const char* source, const char* name,
                                const struct heddle_ompss_range* range,
                                const struct heddle_ompss_argument* arguments, int count);

/// The task's own. Outside a CUDA task it is the default stream.
struct CUstream_st* heddle_ompss_stream(void);

// Waiting.

void heddle_ompss_taskwait(void);
void heddle_ompss_taskwait_noflush(void);
void heddle_ompss_taskwait_on(struct heddle_ompss_task* task);
/// For GCC's `cleanup` attribute.
void heddle_ompss_taskwait_at_end(const void* unused);

/// In the start of `main`. Under mpirun it returns only on rank 0, unless the program has MPI.
int heddle_ompss_start(void);
#define HEDDLE_OMPSS_MAIN                                                          \
  int heddle_main __attribute__((cleanup(heddle_ompss_taskwait_at_end), unused)) = \
      heddle_ompss_start()

/// Lets one thread of an OpenMP team defer tasks, until the end of the block.
void* heddle_ompss_enter_team(void);
void heddle_ompss_leave_team(void* const* frame);
#define HEDDLE_OMPSS_IN_TEAM(name) \
  void* name __attribute__((cleanup(heddle_ompss_leave_team), unused)) = heddle_ompss_enter_team()

// Loops.

struct heddle_ompss_loop {
  long first, last, end;  // The chunk's first and last values, and one that stops its loop.
  long step;
  int is_last;
  // The runtime's.
  long origin, bound;
  unsigned long next, past, count, grain, longer;
};

/// The loop stops before `bound`. Either of the next two may be 0, for a clause that is not there.
void heddle_ompss_cut(struct heddle_ompss_loop* loop, long first, long bound, long step, long grain,
                      long chunks, int is_worksharing);
int heddle_ompss_next_chunk(struct heddle_ompss_loop* loop);
void heddle_ompss_end_worksharing(void);

// In a task, OpenMP's routines are about the workers.
int heddle_ompss_thread(void);
int heddle_ompss_threads(void);
int heddle_ompss_most_threads(void);

// NOLINTEND(modernize-use-nullptr, modernize-redundant-void-arg, *-member-init,
// *-macro-parentheses)
#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

// Around generated declarations, which hide the user's variables on purpose.
#define HEDDLE_OMPSS_QUIET \
  _Pragma("GCC diagnostic push") _Pragma("GCC diagnostic ignored \"-Wshadow\"")
#define HEDDLE_OMPSS_LOUD _Pragma("GCC diagnostic pop")

#ifndef __cplusplus

#define HEDDLE_OMPSS_POINTEE(pointer) ((long)(__extension__ sizeof *(pointer)))

#else

#define HEDDLE_OMPSS_POINTEE(pointer) ::heddle_ompss::pointee_size(pointer)

namespace heddle_ompss {

template <class T>
constexpr long pointee_size(T* /*pointer*/) {
  return sizeof(T);
}
constexpr long pointee_size(void* /*pointer*/) { return 1; }
constexpr long pointee_size(const void* /*pointer*/) { return 1; }

template <class T>
T* moved(int base, T* otherwise) {
  return static_cast<T*>(heddle_ompss_moved(base, otherwise));
}

template <class T>
T& any();

template <bool Condition>
struct only_if {};
template <>
struct only_if<true> {
  using type = void;
};

/// Whether T is like a pointer: a copy of it, even a const one, reaches the same elements.
template <class T, class = void>
struct indexes_elsewhere {
  static constexpr bool value = false;
};
template <class T>
struct indexes_elsewhere<
    T, typename only_if<__is_same(decltype(&any<T>()[0]), decltype(&any<const T>()[0]))>::type> {
  static constexpr bool value = true;
};

template <class T, class = void>
struct points_elsewhere {
  static constexpr bool value = false;
};
template <class T>
struct points_elsewhere<
    T, typename only_if<__is_same(decltype(&*any<T>()), decltype(&*any<const T>()))>::type> {
  static constexpr bool value = true;
};

template <class T>
struct is_handle {
  static constexpr bool value = (indexes_elsewhere<T>::value || points_elsewhere<T>::value) &&
                                __is_constructible(T, const T&);
};
template <class T>
struct is_handle<const T> : is_handle<T> {};

/// A dependence's base, for the task's body: a copy of a pointer, an iterator or a span, and
/// otherwise the object itself.
template <class T, bool = is_handle<T>::value>
struct held {
  explicit held(T& object) : address(&object) {}
  T& get() const { return *address; }
  T* address;
};
template <class T>
struct held<T, true> {
  explicit held(T& object) : copy(object) {}
  T& get() { return copy; }
  T copy;
};

template <class T>
held<T> hold(T& object) {
  return held<T>(object);
}

}  // namespace heddle_ompss

#endif
#endif
