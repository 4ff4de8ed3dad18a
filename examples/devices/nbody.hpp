// The N-body demo's steps on devices, with the meanings of those in nbody.cpp.
#pragma once

#include <heddle/device_queues.hpp>
#include <span>

namespace nbody {

inline constexpr double time_step = 1e-3;
inline constexpr double softening = 1e-2;

struct Vector {
  double x = 0;
  double y = 0;
  double z = 0;
};

namespace on_cuda {

using Vectors = std::span<Vector>;
using ConstVectors = std::span<const Vector>;

/// Adds to `pull` what the bodies at `others` do to those `at`. A body does nothing to itself.
void attract(heddle::cuda_stream& stream, double mass, ConstVectors at, ConstVectors others,
             Vectors pull);
void advance(heddle::cuda_stream& stream, Vectors position, Vectors velocity, Vectors acceleration);
void add_kinetic_energy(heddle::cuda_stream& stream, double mass, ConstVectors velocity,
                        double* energy);

}  // namespace on_cuda

namespace on_opencl {

using Vectors = heddle::opencl_span<Vector>;
using ConstVectors = heddle::opencl_span<const Vector>;

void attract(heddle::opencl_queue& queue, double mass, ConstVectors at, ConstVectors others,
             Vectors pull);
void advance(heddle::opencl_queue& queue, Vectors position, Vectors velocity, Vectors acceleration);
void add_kinetic_energy(heddle::opencl_queue& queue, double mass, ConstVectors velocity,
                        heddle::opencl_span<double> energy);

}  // namespace on_opencl
}  // namespace nbody
