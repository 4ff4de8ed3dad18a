// The calls of OmpSs-2's own runtime that programs make.
#ifndef HEDDLE_NANOS6_H
#define HEDDLE_NANOS6_H

#include <nanos.h>

static __inline__ unsigned nanos6_get_num_cpus(void) { return (unsigned)heddle_worker_count(); }

static __inline__ unsigned nanos6_get_current_virtual_cpu(void) {
  return (unsigned)heddle_ompss_thread();
}

static __inline__ struct CUstream_st* nanos6_get_current_cuda_stream(void) {
  return heddle_ompss_stream();
}

#endif
