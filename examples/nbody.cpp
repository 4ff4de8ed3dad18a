// Gravitating bodies, summed pair by pair. Each pair of blocks pulls on both, so tasks update the
// same accelerations in whatever order suits: `commutative`. No step waits for the one before.
#include "devices/nbody.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <heddle/heddle.hpp>
#include <random>
#include <span>
#include <vector>

#include "support/demo.hpp"

namespace {

using heddle::commutative;
using heddle::in;
using heddle::inout;
using nbody::softening;
using nbody::time_step;
using nbody::Vector;
using std::span;
namespace on_opencl = nbody::on_opencl;

Vector operator-(const Vector& a, const Vector& b) { return {a.x - b.x, a.y - b.y, a.z - b.z}; }

double squared(const Vector& v) { return (v.x * v.x) + (v.y * v.y) + (v.z * v.z); }

void add(Vector& sum, double scale, const Vector& v) {
  sum = {sum.x + (scale * v.x), sum.y + (scale * v.y), sum.z + (scale * v.z)};
}

/// Every body has the same mass, and they add up to 1.
struct Bodies {
  double mass;
  std::vector<Vector> position;
  std::vector<Vector> velocity;
  std::vector<Vector> acceleration;
};

void attract(double mass, const Vector& first, const Vector& second, Vector& on_first,
             Vector& on_second) {
  const Vector apart = second - first;
  const double distance_squared = squared(apart) + softening;
  const double pull = mass / (distance_squared * std::sqrt(distance_squared));
  add(on_first, pull, apart);
  add(on_second, -pull, apart);
}

void attract_within(double mass, span<const Vector> at, span<Vector> pull) {
  for (std::size_t i = 0; i < at.size(); ++i) {
    for (std::size_t j = 0; j < i; ++j) {
      attract(mass, at[i], at[j], pull[i], pull[j]);
    }
  }
}

void attract_between(double mass, span<const Vector> first, span<const Vector> second,
                     span<Vector> on_first, span<Vector> on_second) {
  for (std::size_t i = 0; i < first.size(); ++i) {
    Vector total = on_first[i];
    for (std::size_t j = 0; j < second.size(); ++j) {
      attract(mass, first[i], second[j], total, on_second[j]);
    }
    on_first[i] = total;
  }
}

void advance(span<Vector> position, span<Vector> velocity, span<Vector> acceleration) {
  for (std::size_t i = 0; i < position.size(); ++i) {
    add(velocity[i], time_step, acceleration[i]);
    add(position[i], time_step, velocity[i]);
    acceleration[i] = {};
  }
}

void add_kinetic_energy(double mass, span<const Vector> velocity, double& energy) {
  for (const Vector& v : velocity) {
    energy += mass * squared(v) / 2;
  }
}

// On a device each body sums its own pull, so a pair of blocks takes two kernels.
template <auto attract_on_device>
constexpr auto within_on = [](auto& queue, double mass, auto at, auto pull) {
  attract_on_device(queue, mass, at, at, pull);
};
template <auto attract_on_device>
constexpr auto between_on =
    [](auto& queue, double mass, auto first, auto second, auto on_first, auto on_second) {
      attract_on_device(queue, mass, first, second, on_first);
      attract_on_device(queue, mass, second, first, on_second);
    };

const heddle::task within{"within", heddle::cpu(attract_within),
                          heddle::opencl(within_on<on_opencl::attract>),
                          DEMO_CUDA(within_on<nbody::on_cuda::attract>)};
const heddle::task between{"between", heddle::cpu(attract_between),
                           heddle::opencl(between_on<on_opencl::attract>),
                           DEMO_CUDA(between_on<nbody::on_cuda::attract>)};
const heddle::task move{"move", heddle::cpu(advance), heddle::opencl(on_opencl::advance),
                        DEMO_CUDA(nbody::on_cuda::advance)};
const heddle::task measure{"measure", heddle::cpu(add_kinetic_energy),
                           heddle::opencl(on_opencl::add_kinetic_energy),
                           DEMO_CUDA(nbody::on_cuda::add_kinetic_energy)};

/// Returns the kinetic energy at the end.
double simulate(Bodies& bodies, int steps, std::size_t side) {
  auto& [mass, position, velocity, acceleration] = bodies;
  const std::size_t count = position.size();
  const auto block = [=](std::vector<Vector>& all, std::size_t first) {
    return span(all).subspan(first, std::min(side, count - first));
  };
  double energy = 0;
  heddle::scope tasks;
  for (int step = 0; step < steps; ++step) {
    for (std::size_t i = 0; i < count; i += side) {
      tasks.spawn(within, mass, in(block(position, i)), commutative(block(acceleration, i)));
      for (std::size_t j = 0; j < i; j += side) {
        tasks.spawn(between, mass, in(block(position, i)), in(block(position, j)),
                    commutative(block(acceleration, i)), commutative(block(acceleration, j)));
      }
    }
    for (std::size_t i = 0; i < count; i += side) {
      tasks.spawn(move, inout(block(position, i)), inout(block(velocity, i)),
                  inout(block(acceleration, i)));
    }
  }
  for (std::size_t i = 0; i < count; i += side) {
    tasks.spawn(measure, mass, in(block(velocity, i)), heddle::reduce(energy, 0, std::plus{}));
  }
  tasks.wait();
  return energy;
}

Bodies at_rest_in_a_cloud(std::size_t count) {
  Bodies bodies{
      1 / static_cast<double>(count), {}, std::vector<Vector>(count), std::vector<Vector>(count)};
  std::mt19937 random(1);
  std::normal_distribution<double> normal;
  for (std::size_t i = 0; i < count; ++i) {
    bodies.position.push_back({normal(random), normal(random), normal(random)});
  }
  return bodies;
}

/// The same steps with no tasks, to check against.
Bodies simulate_serially(Bodies bodies, int steps) {
  for (int step = 0; step < steps; ++step) {
    attract_within(bodies.mass, bodies.position, bodies.acceleration);
    advance(bodies.position, bodies.velocity, bodies.acceleration);
  }
  return bodies;
}

demo::Result run(int count, int steps, int side) {
  Bodies bodies = at_rest_in_a_cloud(static_cast<std::size_t>(count));
  const Bodies expected = simulate_serially(bodies, steps);
  double energy = 0;
  const double seconds =
      demo::seconds_of([&] { energy = simulate(bodies, steps, static_cast<std::size_t>(side)); });

  // The order of the sums differs, so the velocities agree only to rounding.
  const auto miss = [&](std::size_t i) {
    return squared(bodies.velocity[i] - expected.velocity[i]);
  };
  const double missed = heddle::parallel_reduce(0, bodies.velocity.size(), 0.0, miss, std::plus{});
  double expected_energy = 0;
  add_kinetic_energy(expected.mass, expected.velocity, expected_energy);
  const double error =
      std::sqrt(bodies.mass * missed / (2 * energy)) + std::abs((energy / expected_energy) - 1);
  const double pairs = 0.5 * count * (count - 1) * steps;
  return {.correct = error < 1e-8,
          .figures = {{"bodies", count},
                      {"steps", steps},
                      {"seconds", seconds},
                      {"pairs_per_second", pairs / seconds},
                      {"kinetic_energy", energy},
                      {"error", error}}};
}

}  // namespace

int main(int argc, char** argv) {
  int count = 4096;
  int steps = 10;
  int block = 128;
  return demo::main(
      {.name = "nbody",
       .summary = "Gravitating bodies, with commutative updates and a reduction",
       .options = {demo::Number{"--bodies,--size", &count, 2, 1'000'000, "How many bodies"},
                   demo::Number{"--steps", &steps, 1, 1000, "How many time steps"},
                   demo::Number{"--block", &block, 1, 1'000'000, "Bodies in a block"}},
       .run = [&] { return run(count, steps, block); },
       .uses_devices = true,
       .uses_cluster = true},
      argc, argv);
}
