// What the code that `heddle flow` writes around a component needs, in C or C++.
#ifndef HEDDLE_DETAIL_FLOW_H
#define HEDDLE_DETAIL_FLOW_H

#include <mpi.h>
// NOLINTBEGIN(modernize-use-using, modernize-redundant-void-arg)
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

enum { HEDDLE_FLOW_MOST_DIMENSIONS = 7, HEDDLE_FLOW_STRING_BYTES = 4096 };

/// What one rank has of an argument.
struct heddle_flow_argument {
  int integer;
  double real;
  void* data;  // A string's buffer, an array's own elements, or an object of the user's type.
  long count[HEDDLE_FLOW_MOST_DIMENSIONS];
  const void* layout;
};

/// One of the user's own types. `load` and `store` return 0 if they fail.
struct heddle_flow_type {
  size_t size;
  void (*construct)(void* object);  // These three may be null.
  void (*destroy)(void* object);
  MPI_Datatype (*element)(void);
  int (*load)(void* data, char* file, MPI_Datatype view, int count);
  int (*store)(void* data, char* file, MPI_Datatype view, int count, MPI_Comm gang);
};

/// A component's library defines it, as heddle_flow_this_component.
struct heddle_flow_component {
  void (*run)(struct heddle_flow_argument* arguments);
  const struct heddle_flow_type* const* types;  // By parameter. Null for a built-in one.
};

// The rank's program defines these.
extern MPI_Comm heddle_flow_gang;
long heddle_flow_index(const struct heddle_flow_argument* array, int dimension, long position);
/// Fails the task if the text is too long.
void heddle_flow_set_string(struct heddle_flow_argument* argument, const char* text);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
// NOLINTEND(modernize-use-using, modernize-redundant-void-arg)

#endif
