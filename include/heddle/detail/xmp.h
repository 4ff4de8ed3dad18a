// What the code that `heddle cc --xmp` writes needs. src/xmp/README.md explains it.
//
// Every list of dimensions is in C's order. On an error the program ends, with the directive's
// place.
#ifndef HEDDLE_DETAIL_XMP_H
#define HEDDLE_DETAIL_XMP_H

#include <heddle/detail/type_codes.h>
#include <heddle/detail/xmp_loops.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)
// NOLINTBEGIN(modernize-use-using, modernize-redundant-void-arg, bugprone-macro-parentheses)

enum { HEDDLE_XMP_MOST_DIMENSIONS = 7 };

typedef struct heddle_xmp_object* xmp_desc_t;

/// A node array, a template or an aligned array. The sizes are `long long`, so that no store to an
/// array of another type can make the compiler load them again.
struct heddle_xmp_handle {
  xmp_desc_t descriptor;
  void* storage;  // This node's part.
  void* origin;   // Where index 0 would be, in the dimensions that are not cyclic.
  long long extent[HEDDLE_XMP_MOST_DIMENSIONS];
  struct heddle_xmp_axis axis[HEDDLE_XMP_MOST_DIMENSIONS];
};

#define HEDDLE_XMP_DESCRIPTOR(name) (heddle_xmp_of_##name.descriptor)
#define HEDDLE_XMP_LOCAL(name) \
  struct heddle_xmp_handle heddle_xmp_of_##name __attribute__((cleanup(heddle_xmp_release))) = {0}

// An aligned array, under its global indices or as this node's storage.
#define HEDDLE_XMP_1(name, start) ((heddle_xmp_element_##name*)heddle_xmp_of_##name.start)
#define HEDDLE_XMP_AS(name, start, extents) \
  ((heddle_xmp_element_##name(*) extents)heddle_xmp_of_##name.start)
#define HEDDLE_XMP_EXTENT(name, d) [heddle_xmp_of_##name.extent[d]]
#define HEDDLE_XMP_EXTENTS_2(a) HEDDLE_XMP_EXTENT(a, 1)
#define HEDDLE_XMP_EXTENTS_3(a) HEDDLE_XMP_EXTENTS_2(a) HEDDLE_XMP_EXTENT(a, 2)
#define HEDDLE_XMP_EXTENTS_4(a) HEDDLE_XMP_EXTENTS_3(a) HEDDLE_XMP_EXTENT(a, 3)
#define HEDDLE_XMP_EXTENTS_5(a) HEDDLE_XMP_EXTENTS_4(a) HEDDLE_XMP_EXTENT(a, 4)
#define HEDDLE_XMP_EXTENTS_6(a) HEDDLE_XMP_EXTENTS_5(a) HEDDLE_XMP_EXTENT(a, 5)
#define HEDDLE_XMP_EXTENTS_7(a) HEDDLE_XMP_EXTENTS_6(a) HEDDLE_XMP_EXTENT(a, 6)
#define HEDDLE_XMP_2(name, start) HEDDLE_XMP_AS(name, start, HEDDLE_XMP_EXTENTS_2(name))
#define HEDDLE_XMP_3(name, start) HEDDLE_XMP_AS(name, start, HEDDLE_XMP_EXTENTS_3(name))
#define HEDDLE_XMP_4(name, start) HEDDLE_XMP_AS(name, start, HEDDLE_XMP_EXTENTS_4(name))
#define HEDDLE_XMP_5(name, start) HEDDLE_XMP_AS(name, start, HEDDLE_XMP_EXTENTS_5(name))
#define HEDDLE_XMP_6(name, start) HEDDLE_XMP_AS(name, start, HEDDLE_XMP_EXTENTS_6(name))
#define HEDDLE_XMP_7(name, start) HEDDLE_XMP_AS(name, start, HEDDLE_XMP_EXTENTS_7(name))

// A subscript of a cyclic dimension: any, or the index of a loop over that dimension.
#define HEDDLE_XMP_DEALT(name, d, index) \
  heddle_xmp_position(&heddle_xmp_of_##name.axis[d], (long)(index))
#define HEDDLE_XMP_IN_RUN(name, d, loop, index) \
  ((long)(index) - (loop).shift - heddle_xmp_of_##name.axis[d].skipped)

// Starting.

void heddle_xmp_at(const char* file, int line);
#define HEDDLE_XMP_HERE heddle_xmp_at(__FILE__, __LINE__)

/// A directive outside any function runs whenever the runtime starts, in the order of the numbers.
void heddle_xmp_enrol(int number, void (*directive)(void));
#define HEDDLE_XMP_AT_START(number)                                          \
  static void heddle_xmp_directive_##number(void);                           \
  __attribute__((constructor)) static void heddle_xmp_enrol_##number(void) { \
    heddle_xmp_enrol(number, heddle_xmp_directive_##number);                 \
  }                                                                          \
  static void heddle_xmp_directive_##number(void)

/// On every rank of the job.
int heddle_xmp_start(void);
#define HEDDLE_XMP_MAIN int heddle_main __attribute__((unused)) = heddle_xmp_start()

// In place of MPI's own, which HEDDLE_XMP_MAIN has already called.
int heddle_xmp_MPI_Init(int* argc, char*** argv);
int heddle_xmp_MPI_Init_thread(int* argc, char*** argv, int wanted, int* given);
int heddle_xmp_MPI_Finalize(void);

// References to nodes, to parts of templates, and to sections.

enum {
  HEDDLE_XMP_SINGLE,
  HEDDLE_XMP_OWN,  // `*`
  HEDDLE_XMP_RANGE,
  // These may be added to the last.
  HEDDLE_XMP_FROM_START = 4,
  HEDDLE_XMP_TO_END = 8,
  HEDDLE_XMP_BY_LENGTH = 16,  // `second` is a count, and not the last index.
};

struct heddle_xmp_subscript {
  int kind;
  long first, second, step;
};

/// Where one is wanted, null means the executing nodes.
struct heddle_xmp_reference {
  const struct heddle_xmp_handle* of;
  int first_node;  // How this spelling counts nodes.
  int count;       // Zero for all of it.
  struct heddle_xmp_subscript subscripts[HEDDLE_XMP_MOST_DIMENSIONS];
};

#define HEDDLE_XMP_ON(name, ...) \
  (&(struct heddle_xmp_reference){&heddle_xmp_of_##name, __VA_ARGS__})

struct heddle_xmp_section {
  const struct heddle_xmp_handle* array;  // Null for one that every node has.
  const void* data;
  size_t element_size;
  int count;
  long extents[HEDDLE_XMP_MOST_DIMENSIONS];  // The first may be -1, for a pointer.
  struct heddle_xmp_subscript subscripts[HEDDLE_XMP_MOST_DIMENSIONS];
};

// Declarations.

enum { HEDDLE_XMP_WHOLE, HEDDLE_XMP_BLOCK, HEDDLE_XMP_CYCLIC, HEDDLE_XMP_GBLOCK };
enum { HEDDLE_XMP_OPEN = -1 };  // An extent or a width that is written `*` or `:`, or left out.

struct heddle_xmp_format {
  int kind;
  long width;
  const void* sizes;  // For gblock. Null until template_fix.
  size_t size_bytes;
};

struct heddle_xmp_tie {
  long extent;
  int dimension;  // Of the template, or -1.
  long offset;
};

struct heddle_xmp_width {
  long below, above;  // Both HEDDLE_XMP_OPEN for a full shadow.
  int is_periodic;
};

/// `among` is null for all the nodes. If its handle is null, it means the executing ones.
void heddle_xmp_nodes(struct heddle_xmp_handle* nodes, const char* name, int count,
                      const long* extents, const struct heddle_xmp_reference* among);
/// `bounds` has the first and the last index of each dimension. It is null until template_fix.
void heddle_xmp_template(struct heddle_xmp_handle* space, const char* name, int count,
                         const long* bounds);
void heddle_xmp_distribute(struct heddle_xmp_handle* space, const struct heddle_xmp_format* formats,
                           const struct heddle_xmp_handle* nodes);
/// Either may be null.
void heddle_xmp_template_fix(struct heddle_xmp_handle* space, const long* bounds,
                             const struct heddle_xmp_format* formats);

enum {
  HEDDLE_XMP_BY_MALLOC = 1,
  HEDDLE_XMP_ONE_SIDED = 2,  // A `gmove in` reads it, or a `gmove out` writes it.
};

void heddle_xmp_align(struct heddle_xmp_handle* array, const char* name, size_t element_size,
                      int flags, int count, const struct heddle_xmp_tie* ties,
                      const struct heddle_xmp_handle* space);
void heddle_xmp_shadow(struct heddle_xmp_handle* array, const struct heddle_xmp_width* widths);
/// In a function, after an array's last directive. A parameter gives what the caller has passed.
void heddle_xmp_allocate(struct heddle_xmp_handle* array);
void heddle_xmp_adopt(struct heddle_xmp_handle* array, const void* storage);
void* heddle_xmp_malloc(xmp_desc_t array, int count, const long* extents);
void heddle_xmp_release(struct heddle_xmp_handle* handle);

// Executing.

/// The values of a loop's index for which this node owns `index + offset`.
struct heddle_xmp_owned heddle_xmp_own(const struct heddle_xmp_handle* space, int dimension,
                                       long offset);
static __inline__ void heddle_xmp_expand(struct heddle_xmp_owned* owned,
                                         struct heddle_xmp_width width) {
  if (owned->begin < owned->end) {
    owned->begin -= width.below;
    owned->end += width.above;
  }
}

int heddle_xmp_is_among(const struct heddle_xmp_reference* nodes);

/// If it returns 1, these are the executing nodes until heddle_xmp_end_task().
int heddle_xmp_begin_task(const struct heddle_xmp_reference* nodes);
void heddle_xmp_end_task(const int* has_begun);
#define HEDDLE_XMP_TASK(flag, nodes) \
  const int flag __attribute__((cleanup(heddle_xmp_end_task))) = heddle_xmp_begin_task(nodes)

void heddle_xmp_barrier(const struct heddle_xmp_reference* nodes);
void heddle_xmp_bcast(const struct heddle_xmp_reference* nodes,
                      const struct heddle_xmp_reference* from, void* data, size_t bytes);

/// Before a loop: so that the value it starts with counts once, only the first node keeps that.
void heddle_xmp_reset(const struct heddle_xmp_reference* nodes, int operation, int type, void* data,
                      size_t bytes);
void heddle_xmp_reduce(const struct heddle_xmp_reference* nodes, int operation, int type,
                       void* data, size_t bytes);
/// Among equal values, the least location wins, or the greatest.
void heddle_xmp_reduce_located(const struct heddle_xmp_reference* nodes, int operation, int type,
                               void* value, int prefers_greatest, long double* location, int count);
size_t heddle_xmp_bytes(const struct heddle_xmp_handle* array);

/// `widths` may be null. With a null `async` it has ended when it returns.
void heddle_xmp_reflect(const struct heddle_xmp_handle* array,
                        const struct heddle_xmp_width* widths, int is_orthogonal,
                        const long* async);
void heddle_xmp_wait_async(long async);

enum { HEDDLE_XMP_COLLECTIVE, HEDDLE_XMP_GET, HEDDLE_XMP_PUT };
void heddle_xmp_gmove(int way, const struct heddle_xmp_section* to,
                      const struct heddle_xmp_section* from);

/// One dimension of a section or a reference, as numbers.
struct heddle_xmp_slice {
  long first, count, step;
};

struct heddle_xmp_slice heddle_xmp_slice_of(const struct heddle_xmp_reference* on, int dimension);
/// `like` is a slice that it must be as long as.
struct heddle_xmp_slice heddle_xmp_slice_in(long extent, struct heddle_xmp_subscript subscript,
                                            const struct heddle_xmp_slice* like);
/// The positions in a slice from the first that this node owns, as far as the last.
static __inline__ struct heddle_xmp_slice heddle_xmp_own_part(const struct heddle_xmp_owned* owned,
                                                              struct heddle_xmp_slice all) {
  const long toward = all.step > 0 ? 1 : -1;
  const long bound = all.first + ((all.count - 1) * all.step) + toward;
  const struct heddle_xmp_loop loop = heddle_xmp_share(owned, all.first, bound, all.step);
  const struct heddle_xmp_slice part = {(loop.first - all.first) / all.step,
                                        (loop.end - loop.first + all.step - toward) / all.step, 1};
  return part;
}

long heddle_xmp_extent(const struct heddle_xmp_handle* array, int dimension);
/// Room for the results of an `array` directive that reads what it writes.
void* heddle_xmp_scratch(size_t bytes);

// NOLINTEND(modernize-use-using, modernize-redundant-void-arg, bugprone-macro-parentheses)
#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

// Before an innermost loop whose iterations the translator has found independent. GCC cannot tell
// that aligned arrays are distinct, and Clang tests it at run time.
#ifdef __clang__
#define HEDDLE_XMP_SIMD
#define HEDDLE_XMP_INDEPENDENT
#else
#define HEDDLE_XMP_SIMD _Pragma("omp simd")
#define HEDDLE_XMP_INDEPENDENT _Pragma("GCC ivdep")
#endif

#endif
