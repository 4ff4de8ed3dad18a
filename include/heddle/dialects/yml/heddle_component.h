// What every workflow component sees. `heddle flow` includes it first.
#ifndef HEDDLE_COMPONENT_H
#define HEDDLE_COMPONENT_H

#include <heddle/detail/flow.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// A component's world is its gang, in which MPI is already running.
#undef MPI_COMM_WORLD
#define MPI_COMM_WORLD heddle_flow_gang
#define MPI_Init(argc, argv) heddle_flow_success()
#define MPI_Init_thread(argc, argv, wanted, given) MPI_Query_thread(given)
#define MPI_Finalize() heddle_flow_success()
#define MPI_Abort(communicator, code) (exit(code), heddle_flow_success())

static inline int heddle_flow_success(void) { return MPI_SUCCESS; }

/// How many indices of an array's dimension this rank has, and which it has at a position.
#define heddle_count(array, dimension) (heddle_arguments[heddle_number_of_##array].count[dimension])
#define heddle_index(array, dimension, position) \
  heddle_flow_index(&heddle_arguments[heddle_number_of_##array], dimension, position)

/// A scalar is a plain variable, whose last value goes back however the function returns.
struct heddle_flow_scalar {
  struct heddle_flow_argument* argument;
  const void* variable;
};

#define HEDDLE_FLOW_KEEP(kind, name, number)   \
  struct heddle_flow_scalar heddle_last_##name \
      __attribute__((cleanup(heddle_keep_##kind))) = {&heddle_arguments[number], &(name)}

static inline void heddle_keep_integer(struct heddle_flow_scalar* last) {
  last->argument->integer = *(const int*)last->variable;
}

static inline void heddle_keep_real(struct heddle_flow_scalar* last) {
  last->argument->real = *(const double*)last->variable;
}

#ifndef __cplusplus

typedef int integer;
typedef double real;

static inline void heddle_keep_string(struct heddle_flow_scalar* last) {
  heddle_flow_set_string(last->argument, *(char* const*)last->variable);
}

#define HEDDLE_FLOW_TYPE(T)                                                          \
  static int heddle_load_##T(void* data, char* file, MPI_Datatype view, int count) { \
    return T##_import((T)data, file, view, count);                                   \
  }                                                                                  \
  static int heddle_store_##T(void* data, char* file, MPI_Datatype view, int count,  \
                              MPI_Comm gang) {                                       \
    return T##_export((T)data, file, view, count, gang);                             \
  }                                                                                  \
  static const struct heddle_flow_type heddle_type_##T = {                           \
      sizeof(XMP_##T), NULL, NULL, T##_MPI_Type, heddle_load_##T, heddle_store_##T}

#else

#include <math.h>
#include <unistd.h>

#include <iostream>
#include <memory>
#include <new>
#include <string>

namespace yml {

using integer = int;
using real = double;
using std::string;

// A type's header specialises these.
template <class T>
bool param_import(T& value, const char* file);
template <class T>
bool param_export(const T& value, const char* file);

}  // namespace yml

using namespace yml;

inline void heddle_keep_string(heddle_flow_scalar* last) {
  heddle_flow_set_string(last->argument, static_cast<const std::string*>(last->variable)->c_str());
}

#define HEDDLE_FLOW_TYPE(T)                                                  \
  static const heddle_flow_type heddle_type_##T = {                          \
      sizeof(yml::T),                                                        \
      [](void* object) { new (object) yml::T(); },                           \
      [](void* object) { std::destroy_at(static_cast<yml::T*>(object)); },   \
      nullptr,                                                               \
      [](void* object, char* file, MPI_Datatype, int) -> int {               \
        return yml::param_import(*static_cast<yml::T*>(object), file);       \
      },                                                                     \
      [](void* object, char* file, MPI_Datatype, int, MPI_Comm) -> int {     \
        return yml::param_export(*static_cast<const yml::T*>(object), file); \
      }}

#endif
#endif
