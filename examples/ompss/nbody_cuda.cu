#include "nbody.h"

extern "C" __global__ void advance_cuda(int count, const Particle* now, Particle* next, int first,
                                        int last, float interval) {
  const int i = first + static_cast<int>((blockIdx.x * blockDim.x) + threadIdx.x);
  if (i <= last) {
    next[i] = advanced(now[i], count, now, interval);
  }
}
