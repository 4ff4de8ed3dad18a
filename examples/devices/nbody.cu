#include "devices/nbody.hpp"

namespace nbody::on_cuda {
namespace {

constexpr unsigned block = 128;

unsigned blocks_for(std::size_t count) {
  return static_cast<unsigned>((count + block - 1) / block);
}

__device__ std::size_t this_body() { return (std::size_t{blockIdx.x} * blockDim.x) + threadIdx.x; }

__device__ double squared(const Vector& v) { return (v.x * v.x) + (v.y * v.y) + (v.z * v.z); }

__device__ void add(Vector& sum, double scale, const Vector& v) {
  sum = {sum.x + (scale * v.x), sum.y + (scale * v.y), sum.z + (scale * v.z)};
}

__global__ void attract_each(double mass, const Vector* at, std::size_t count, const Vector* others,
                             std::size_t other_count, Vector* pull) {
  const std::size_t i = this_body();
  if (i >= count) {
    return;
  }
  Vector total = pull[i];
  for (std::size_t j = 0; j < other_count; ++j) {
    Vector apart = others[j];
    add(apart, -1, at[i]);
    const double distance_squared = squared(apart) + softening;
    add(total, mass / (distance_squared * sqrt(distance_squared)), apart);
  }
  pull[i] = total;
}

__global__ void advance_each(Vector* position, Vector* velocity, Vector* acceleration,
                             std::size_t count) {
  if (const std::size_t i = this_body(); i < count) {
    add(velocity[i], time_step, acceleration[i]);
    add(position[i], time_step, velocity[i]);
    acceleration[i] = {0, 0, 0};
  }
}

__global__ void add_each_energy(double mass, const Vector* velocity, std::size_t count,
                                double* energy) {
  if (const std::size_t i = this_body(); i < count) {
    atomicAdd(energy, mass * squared(velocity[i]) / 2);
  }
}

}  // namespace

void attract(heddle::cuda_stream& stream, double mass, ConstVectors at, ConstVectors others,
             Vectors pull) {
  attract_each<<<blocks_for(at.size()), block, 0, stream.get()>>>(
      mass, at.data(), at.size(), others.data(), others.size(), pull.data());
}

void advance(heddle::cuda_stream& stream, Vectors position, Vectors velocity,
             Vectors acceleration) {
  advance_each<<<blocks_for(position.size()), block, 0, stream.get()>>>(
      position.data(), velocity.data(), acceleration.data(), position.size());
}

void add_kinetic_energy(heddle::cuda_stream& stream, double mass, ConstVectors velocity,
                        double* energy) {
  add_each_energy<<<blocks_for(velocity.size()), block, 0, stream.get()>>>(mass, velocity.data(),
                                                                           velocity.size(), energy);
}

}  // namespace nbody::on_cuda
