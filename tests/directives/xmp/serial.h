// Stands in for XcalableMP's library in a serial build, and has what the programs share.
#ifndef SERIAL_H
#define SERIAL_H

#include <stdio.h>
#include <stdlib.h>

#ifdef _XCALABLEMP
#include <xmp.h>
#else
static inline int xmp_node_num(void) { return 1; }
static inline int xmpc_node_num(void) { return 0; }
static inline int xmp_num_nodes(void) { return 1; }
static inline int xmp_all_num_nodes(void) { return 1; }
static inline int xmpc_all_node_num(void) { return 0; }
#endif

#define SHOW(...) (xmpc_all_node_num() == 0 ? printf(__VA_ARGS__) : 0)

/// For what has no serial counterpart.
#define CHECK(condition) \
  ((condition) ? (void)0 : (fprintf(stderr, "line %d is false\n", __LINE__), exit(1)))

#endif
