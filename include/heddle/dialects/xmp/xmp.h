// XcalableMP's library, as far as Heddle has it. docs/xmp.md lists what each call does.
#ifndef HEDDLE_XMP_H
#define HEDDLE_XMP_H

#include <heddle/detail/xmp.h>
#include <mpi.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)
// NOLINTBEGIN(modernize-redundant-void-arg)

/// Starts the runtime on these ranks, in a program whose `main` does not do so by itself.
void xmp_init(MPI_Comm communicator);
/// Frees every aligned array. The runtime can then be started again.
void xmp_finalize(void);
void xmp_init_mpi(int* argc, char*** argv);
void xmp_finalize_mpi(void);
__attribute__((noreturn)) void xmp_exit(int status);

// Of the executing nodes, and of all of them. Those with a `c` count from 0, and the others from 1.
int xmp_node_num(void);
int xmpc_node_num(void);
int xmp_num_nodes(void);
int xmp_all_node_num(void);
int xmpc_all_node_num(void);
int xmp_all_num_nodes(void);
MPI_Comm xmp_get_mpi_comm(void);

double xmp_wtime(void);
double xmp_wtick(void);

void xmp_free(xmp_desc_t array);

// NOLINTEND(modernize-redundant-void-arg)
#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#ifdef HEDDLE_PROBE  // The translator reads the program before it has made any descriptor.
#define xmp_desc_of(name) ((xmp_desc_t)0)
#else
#define xmp_desc_of(name) HEDDLE_XMP_DESCRIPTOR(name)
#endif

/// Takes a descriptor, and then the extents.
#define xmp_malloc(array, ...)                                                                    \
  (HEDDLE_XMP_HERE, heddle_xmp_malloc(array, (int)(sizeof((long[]){__VA_ARGS__}) / sizeof(long)), \
                                      (long[]){__VA_ARGS__}))

#endif
