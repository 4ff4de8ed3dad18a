#include "nbody.h"

__kernel void advance_opencl(int count, __global const Particle* now, __global Particle* next, int first, int last,
                             float interval) {
  const int i = first + get_global_id(0);
  if (i <= last) {
    next[i] = advanced(now[i], count, now, interval);
  }
}
