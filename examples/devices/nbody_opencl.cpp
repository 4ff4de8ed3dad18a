#include "devices/nbody.hpp"

namespace nbody::on_opencl {
namespace {

constexpr std::string_view source = R"(
#pragma OPENCL EXTENSION cl_khr_fp64 : enable

kernel void attract(double mass, double softening, global const double* at, long at_offset, long count,
                    global const double* others, long others_offset, long other_count,
                    global double* pull, long pull_offset) {
  const long i = get_global_id(0);
  if (i >= count) return;
  const double3 own = vload3(at_offset + i, at);
  double3 total = vload3(pull_offset + i, pull);
  for (long j = 0; j < other_count; ++j) {
    const double3 apart = vload3(others_offset + j, others) - own;
    const double squared = dot(apart, apart) + softening;
    total += mass / (squared * sqrt(squared)) * apart;
  }
  vstore3(total, pull_offset + i, pull);
}

// A work-item has one coordinate.
kernel void advance(double time_step, global double* position, long position_offset,
                    global double* velocity, long velocity_offset,
                    global double* acceleration, long acceleration_offset, long count) {
  const long i = get_global_id(0);
  if (i >= 3 * count) return;
  velocity[3 * velocity_offset + i] += time_step * acceleration[3 * acceleration_offset + i];
  position[3 * position_offset + i] += time_step * velocity[3 * velocity_offset + i];
  acceleration[3 * acceleration_offset + i] = 0;
}

kernel void add_kinetic_energy(double mass, global const double* velocity, long offset, long count,
                               global double* energy, long energy_offset) {
  for (long i = 3 * offset; i < 3 * (offset + count); ++i)
    energy[energy_offset] += mass * velocity[i] * velocity[i] / 2;
})";

heddle::opencl_range items(std::size_t count) {
  return heddle::opencl_range(count).in_groups_of(64);
}

}  // namespace

void attract(heddle::opencl_queue& queue, double mass, ConstVectors at, ConstVectors others,
             Vectors pull) {
  queue.launch({source, "attract"}, items(at.size), mass, softening, at, at.size, others,
               others.size, pull);
}

void advance(heddle::opencl_queue& queue, Vectors position, Vectors velocity,
             Vectors acceleration) {
  queue.launch({source, "advance"}, items(3 * position.size), time_step, position, velocity,
               acceleration, position.size);
}

void add_kinetic_energy(heddle::opencl_queue& queue, double mass, ConstVectors velocity,
                        heddle::opencl_span<double> energy) {
  queue.launch({source, "add_kinetic_energy"}, {1}, mass, velocity, velocity.size, energy);
}

}  // namespace nbody::on_opencl
