// Heddle's C API. It needs C99 or later, and also compiles as C++. docs/c.md is its manual.
//
// A function that returns `int` gives HEDDLE_OK, or a code that heddle_message() explains.
#ifndef HEDDLE_HEDDLE_H
#define HEDDLE_HEDDLE_H

#include <heddle/version.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)
// NOLINTBEGIN(modernize-use-using, modernize-use-nullptr, modernize-redundant-void-arg)

// Errors. A task or a loop's body fails by returning a positive code of its own.

enum {
  HEDDLE_OK = 0,
  HEDDLE_ERROR = -1,            // Misuse, a bad setting, or a device or rank that has failed.
  HEDDLE_ERROR_MEMORY = -2,     // There is none left.
  HEDDLE_ERROR_EXCEPTION = -3,  // A task threw a C++ exception.
};

/// About the last code other than HEDDLE_OK that this thread got. The next one replaces it.
const char* heddle_message(void);
/// Gives a task's failure a message: `return heddle_fail(2, "the pivot is zero");`
int heddle_fail(int code, const char* message);

// Reductions.

/// An operator on elements of one type. It must outlive the tasks that use it.
typedef struct heddle_reducer {
  size_t element_size;
  const void* identity;
  /// Sets each of `count` elements of `into` to the operator's result on it and that of `from`.
  void (*combine)(void* into, const void* from, size_t count);
} heddle_reducer;

enum {
  HEDDLE_SUM,
  HEDDLE_PRODUCT,
  HEDDLE_MIN,
  HEDDLE_MAX,
  HEDDLE_AND,
  HEDDLE_OR,
  HEDDLE_BIT_AND,
  HEDDLE_BIT_OR,
  HEDDLE_BIT_XOR,
};

enum {
  HEDDLE_BOOL = 64,  // Apart from the operators, so that swapping the two is an error.
  HEDDLE_INT8,
  HEDDLE_INT16,
  HEDDLE_INT32,
  HEDDLE_INT64,
  HEDDLE_UINT8,
  HEDDLE_UINT16,
  HEDDLE_UINT32,
  HEDDLE_UINT64,
  HEDDLE_FLOAT,
  HEDDLE_DOUBLE,
  HEDDLE_LONG_DOUBLE,
  HEDDLE_FLOAT_COMPLEX,
  HEDDLE_DOUBLE_COMPLEX,
};

/// One of the operators above on one of those types. Null if it does not apply to that type.
const heddle_reducer* heddle_operator(int operation, int type);

// Data, and what a task does with it.

enum {
  HEDDLE_IN = 1,
  HEDDLE_OUT,
  HEDDLE_INOUT,
  HEDDLE_COMMUTATIVE,
  HEDDLE_CONCURRENT,
  HEDDLE_REDUCE,
  // One of these may be added to a mode.
  HEDDLE_ORDERING_ONLY = 16,
  HEDDLE_COPY_ONLY = 32,
};

/// The elements `data[x * x_stride + y * y_stride + z * z_stride]`, for x < nx, y < ny and z < nz.
/// Strides count elements, and may be negative. The functions below make one.
typedef struct heddle_data {
  void* data;
  size_t element_size;
  ptrdiff_t nx, ny, nz;
  ptrdiff_t x_stride, y_stride, z_stride;
  int mode;
  const heddle_reducer* reducer;
} heddle_data;

static inline heddle_data heddle_brick(const void* first, size_t element_size, ptrdiff_t nx,
                                       ptrdiff_t ny, ptrdiff_t nz, ptrdiff_t y_stride,
                                       ptrdiff_t z_stride) {
  union {
    const void* given;
    void* writable;  // The mode says whether it is.
  } address = {first};
  heddle_data made = {address.writable, element_size, nx, ny, nz, 1, y_stride, z_stride, 0, NULL};
  return made;
}

/// `lines` runs of `length` elements, which start `stride` elements apart.
static inline heddle_data heddle_tile(const void* first, size_t element_size, ptrdiff_t length,
                                      ptrdiff_t lines, ptrdiff_t stride) {
  return heddle_brick(first, element_size, length, lines, 1, stride, 0);
}

static inline heddle_data heddle_span(const void* first, size_t element_size, ptrdiff_t count) {
  return heddle_brick(first, element_size, count, 1, 1, 0, 0);
}

static inline heddle_data heddle_object(const void* address, size_t size) {
  return heddle_span(address, size, 1);
}

static inline heddle_data heddle_use(int mode, heddle_data data) {
  data.mode = mode;
  return data;
}

static inline heddle_data heddle_in(heddle_data data) { return heddle_use(HEDDLE_IN, data); }
static inline heddle_data heddle_out(heddle_data data) { return heddle_use(HEDDLE_OUT, data); }
static inline heddle_data heddle_inout(heddle_data data) { return heddle_use(HEDDLE_INOUT, data); }

static inline heddle_data heddle_commutative(heddle_data data) {
  return heddle_use(HEDDLE_COMMUTATIVE, data);
}

static inline heddle_data heddle_concurrent(heddle_data data) {
  return heddle_use(HEDDLE_CONCURRENT, data);
}

/// The task gets a private copy with no gaps, which starts as the identity.
static inline heddle_data heddle_reduce(heddle_data data, const heddle_reducer* reducer) {
  data.reducer = reducer;
  return heddle_use(HEDDLE_REDUCE, data);
}

// Scopes and tasks.

/// A group of sibling tasks. It must stay where it is from heddle_begin() to heddle_end(), and only
/// the task or thread that began it may use it.
typedef struct heddle_scope {
  long double room[16];
} heddle_scope;

/// It gets a copy of the arguments, aligned to 16 bytes, and its data in the order given.
typedef int (*heddle_function)(const void* arguments, const heddle_data* data);

enum { HEDDLE_CPU = 1, HEDDLE_CUDA = 2, HEDDLE_OPENCL = 4 };

/// All zero means no options.
typedef struct heddle_options {
  const char* label;
  int priority;
  // For a named task.
  int processors;  // The kinds that may run it, added up.
  int has_node;    // Whether to run it on `node`, modulo the number of nodes.
  int node;
} heddle_options;

void heddle_begin(heddle_scope* scope);
/// Waits as heddle_wait() does. The scope has ended even if a task has failed.
int heddle_end(heddle_scope* scope);

int heddle_spawn(heddle_scope* scope, heddle_function function, const void* arguments,
                 size_t argument_bytes, const heddle_data* data, size_t data_count);
int heddle_spawn_with(heddle_scope* scope, const heddle_options* options, heddle_function function,
                      const void* arguments, size_t argument_bytes, const heddle_data* data,
                      size_t data_count);

/// Returns the code of the earliest-created task that failed. The scope can then be used again.
int heddle_wait(heddle_scope* scope);
/// The same, but data stays on the devices.
int heddle_wait_noflush(heddle_scope* scope);
/// Waits only for the tasks that this data needs: its writers under HEDDLE_IN, and otherwise all.
int heddle_wait_on(heddle_scope* scope, const heddle_data* data, size_t data_count);

// Named tasks, which may run on devices and on other ranks.

typedef struct heddle_task heddle_task;

typedef struct heddle_implementation {
  int processor;
  heddle_function function;
} heddle_implementation;

/// The task lasts as long as the process.
int heddle_define_task(const heddle_task** task, const char* name,
                       const heddle_implementation* implementations, size_t count);

/// `options` may be null. The arguments may go to another process, so they must hold no addresses.
int heddle_spawn_named(heddle_scope* scope, const heddle_options* options, const heddle_task* task,
                       const void* arguments, size_t argument_bytes, const heddle_data* data,
                       size_t data_count);

/// In an OpenCL implementation, each `data` points to one of these.
typedef struct heddle_opencl_buffer {
  void* buffer;   // A cl_mem.
  size_t offset;  // In elements.
} heddle_opencl_buffer;

/// In a device's implementation, its cudaStream_t or cl_command_queue. Elsewhere it is null.
void* heddle_queue(void);
/// In an OpenCL implementation: gives a cl_kernel, which is built once for each device.
int heddle_opencl_kernel(void** kernel, const char* source, const char* name);

/// Call it after every task is defined. Under mpirun it returns only on rank 0.
int heddle_use_cluster(void);
int heddle_node_count(void);
int heddle_this_node(void);

// Loops. The body gets a part of the range, from `begin` up to but not including `end`.

typedef int (*heddle_loop_body)(void* context, ptrdiff_t begin, ptrdiff_t end);
int heddle_parallel_for(ptrdiff_t begin, ptrdiff_t end, heddle_loop_body body, void* context);

/// The body folds its part into `partial`, which starts as the identity. The parts are folded into
/// `result` in order, and depend only on the range. So the bits are the same at any worker count.
typedef int (*heddle_reduce_body)(void* context, ptrdiff_t begin, ptrdiff_t end, void* partial);
int heddle_parallel_reduce(ptrdiff_t begin, ptrdiff_t end, heddle_reduce_body body, void* context,
                           const heddle_reducer* reducer, void* result);

// Settings.

/// Gives a setting such as "HEDDLE_THREADS" a value, before the first task.
int heddle_configure(const char* name, const char* value);
/// The calling thread included. If the workers cannot start, it is a negative code.
int heddle_worker_count(void);

#include <heddle/detail/spawn.h>

// NOLINTEND(modernize-use-using, modernize-use-nullptr, modernize-redundant-void-arg)
#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
