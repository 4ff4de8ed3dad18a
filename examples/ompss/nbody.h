// What the host and both kernels share.
#ifndef NBODY_H
#define NBODY_H

typedef struct {  // NOLINT(modernize-use-using): C reads it too.
  float x, y, z;
  float vx, vy, vz;
  float mass;
} Particle;

#define SOFTENING 0.01F

#ifdef __CUDACC__
#define ANYWHERE __host__ __device__
#else
#define ANYWHERE
#endif

#ifdef __OPENCL_VERSION__
#define GLOBAL __global
#define ROOT sqrt
#else
#include <math.h>
#define GLOBAL
#define ROOT sqrtf
#endif

/// One particle after a step, under the pull of all of them.
static inline ANYWHERE Particle advanced(Particle own, int count, GLOBAL const Particle* all,
                                         float interval) {
  float ax = 0;
  float ay = 0;
  float az = 0;
  for (int j = 0; j < count; ++j) {
    const float dx = all[j].x - own.x;
    const float dy = all[j].y - own.y;
    const float dz = all[j].z - own.z;
    const float square = (dx * dx) + (dy * dy) + (dz * dz) + SOFTENING;
    const float pull = all[j].mass / (square * ROOT(square));
    ax += pull * dx, ay += pull * dy, az += pull * dz;
  }
  own.vx += interval * ax, own.vy += interval * ay, own.vz += interval * az;
  own.x += interval * own.vx, own.y += interval * own.vy, own.z += interval * own.vz;
  return own;
}

#endif
