// N bodies, as in the paper on OmpSs and CUDA: each task reads all the particles, and writes one
// block of them. It runs on whichever of the CPUs, devices and ranks is free.
//
//     nbody [PARTICLES [STEPS]]
#include "nbody.h"

#include <stdio.h>
#include <stdlib.h>

enum { blocks = 16 };

#pragma omp target device(smp) copy_deps
#pragma omp task input(now[0 : count - 1]) output(next[first : last])
static void advance(int count, const Particle* now, Particle* next, int first, int last,
                    float interval) {
  for (int i = first; i <= last; ++i) {
    next[i] = advanced(now[i], count, now, interval);
  }
}

#ifdef _OMPSS
#pragma omp target device(opencl) implements(advance) ndrange(1, last - first + 1, 64) \
    file(nbody.cl)
__kernel void advance_opencl(int count, __global const Particle* now, __global Particle* next,
                             int first, int last, float interval);
#endif

#ifdef WITH_CUDA
#pragma omp target device(cuda) implements(advance) ndrange(1, last - first + 1, 64)
__global__ void advance_cuda(int count, const Particle* now, Particle* next, int first, int last,
                             float interval);
#endif

static const float time_step = 0.01F;

static void scatter(int count, Particle particles[count]) {
  for (int i = 0; i < count; ++i) {
    const float turn = 2.4F * (float)i;
    const float radius = sqrtf((float)(i + 1) / (float)count);
    particles[i] = (Particle){radius * cosf(turn),  radius * sinf(turn), 0.1F * sinf(7 * turn),
                              -radius * sinf(turn), radius * cosf(turn), 0,
                              1 / (float)count};
  }
}

/// Step s is in the half s % 2.
static void simulate(int count, int steps, Particle halves[2][count]) {
  const int width = (count + blocks - 1) / blocks;
  for (int step = 0; step < steps; ++step) {
    for (int first = 0; first < count; first += width) {
      const int last = first + width < count ? first + width - 1 : count - 1;
      advance(count, halves[step % 2], halves[(step + 1) % 2], first, last, time_step);
    }
  }
#pragma omp taskwait
}

/// From the same steps in plain loops.
static float largest_error(int count, int steps, const Particle result[count],
                           Particle halves[2][count]) {
  scatter(count, halves[0]);
  for (int step = 0; step < steps; ++step) {
    for (int i = 0; i < count; ++i) {
      halves[(step + 1) % 2][i] = advanced(halves[step % 2][i], count, halves[step % 2], time_step);
    }
  }
  float largest = 0;
  for (int i = 0; i < count; ++i) {
    const Particle* plain = &halves[steps % 2][i];
    const float error = fabsf(plain->x - result[i].x) + fabsf(plain->vy - result[i].vy);
    largest = error <= largest ? largest : error;
  }
  return largest;
}

int main(int argc, char** argv) {
  const int count = argc > 1 ? (int)strtol(argv[1], NULL, 10) : 4099;
  const int steps = argc > 2 ? (int)strtol(argv[2], NULL, 10) : 10;
  Particle(*halves)[count > 0 ? count : 1] =
      count > 0 && steps >= 0 ? malloc(4 * sizeof *halves) : NULL;
  if (halves == NULL) {
    fprintf(stderr, "usage: nbody [PARTICLES [STEPS]]\n");
    return 2;
  }
  scatter(count, halves[0]);
  simulate(count, steps, halves);
  const int is_correct = largest_error(count, steps, halves[steps % 2], halves + 2) < 1e-4F;
  printf("last x   %.3f\ncorrect  %s\n", halves[steps % 2][count - 1].x, is_correct ? "yes" : "NO");
  free(halves);
  return !is_correct;
}
