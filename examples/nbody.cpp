// Gravitating bodies, summed pair by pair. Each pair of blocks pulls on both, so tasks update the
// same accelerations in whatever order suits: `commutative`. No step waits for the one before.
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
using std::span;

constexpr double time_step = 1e-3;
constexpr double softening = 1e-2;

struct Vector {
  double x = 0;
  double y = 0;
  double z = 0;

  Vector operator-(const Vector& other) const { return {x - other.x, y - other.y, z - other.z}; }
  [[nodiscard]] double squared() const { return (x * x) + (y * y) + (z * z); }
  void add(double scale, const Vector& other) {
    x += scale * other.x;
    y += scale * other.y;
    z += scale * other.z;
  }
};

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
  const double squared = apart.squared() + softening;
  const double pull = mass / (squared * std::sqrt(squared));
  on_first.add(pull, apart);
  on_second.add(-pull, apart);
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
    velocity[i].add(time_step, acceleration[i]);
    position[i].add(time_step, velocity[i]);
    acceleration[i] = {};
  }
}

void add_kinetic_energy(double mass, span<const Vector> velocity, double& energy) {
  for (const Vector& v : velocity) {
    energy += mass * v.squared() / 2;
  }
}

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
      tasks.spawn(attract_within, mass, in(block(position, i)),
                  commutative(block(acceleration, i)));
      for (std::size_t j = 0; j < i; j += side) {
        tasks.spawn(attract_between, mass, in(block(position, i)), in(block(position, j)),
                    commutative(block(acceleration, i)), commutative(block(acceleration, j)));
      }
    }
    for (std::size_t i = 0; i < count; i += side) {
      tasks.spawn(advance, inout(block(position, i)), inout(block(velocity, i)),
                  inout(block(acceleration, i)));
    }
  }
  for (std::size_t i = 0; i < count; i += side) {
    tasks.spawn(add_kinetic_energy, mass, in(block(velocity, i)),
                heddle::reduce(energy, 0, std::plus{}));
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
    return (bodies.velocity[i] - expected.velocity[i]).squared();
  };
  const double missed = heddle::parallel_reduce(0, bodies.velocity.size(), 0.0, miss, std::plus{});
  const double error = std::sqrt(bodies.mass * missed / (2 * energy));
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
       .run = [&] { return run(count, steps, block); }},
      argc, argv);
}
