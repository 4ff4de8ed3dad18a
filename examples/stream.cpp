// The four loops of STREAM, block by block. Results are `out`, so they are never uploaded, and a
// block stays on its device from one loop to the next.
#include "devices/stream.hpp"

#include <algorithm>
#include <cmath>
#include <heddle/heddle.hpp>
#include <numbers>
#include <span>
#include <vector>

#include "support/demo.hpp"

namespace {

using heddle::in;
using heddle::opencl_span;
using heddle::out;
using std::span;

/// With this, a round of the four loops leaves `a` as it was.
constexpr double steady_factor = std::numbers::sqrt2 - 1;

void scale_on_cpu(span<double> result, double factor, span<const double> x) {
  for (std::size_t i = 0; i < x.size(); ++i) {
    result[i] = factor * x[i];
  }
}

void triad_on_cpu(span<double> result, span<const double> x, double factor, span<const double> y) {
  for (std::size_t i = 0; i < x.size(); ++i) {
    result[i] = x[i] + (factor * y[i]);
  }
}

constexpr std::string_view source = R"(
#pragma OPENCL EXTENSION cl_khr_fp64 : enable

kernel void scale(global double* result, long result_offset, double factor,
                  global const double* x, long x_offset, long count) {
  const long i = get_global_id(0);
  if (i < count) result[result_offset + i] = factor * x[x_offset + i];
}

kernel void triad(global double* result, long result_offset, global const double* x, long x_offset,
                  double factor, global const double* y, long y_offset, long count) {
  const long i = get_global_id(0);
  if (i < count) result[result_offset + i] = x[x_offset + i] + factor * y[y_offset + i];
})";

heddle::opencl_range items(std::size_t count) {
  return heddle::opencl_range(count).in_groups_of(256);
}

void scale_on_opencl(heddle::opencl_queue& queue, opencl_span<double> result, double factor,
                     opencl_span<const double> x) {
  queue.launch({source, "scale"}, items(x.size), result, factor, x, x.size);
}

void triad_on_opencl(heddle::opencl_queue& queue, opencl_span<double> result,
                     opencl_span<const double> x, double factor, opencl_span<const double> y) {
  queue.launch({source, "triad"}, items(x.size), result, x, factor, y, x.size);
}

const heddle::task scale{"scale", heddle::cpu(scale_on_cpu), heddle::opencl(scale_on_opencl),
                         DEMO_CUDA(stream::on_cuda::scale)};
const heddle::task triad{"triad", heddle::cpu(triad_on_cpu), heddle::opencl(triad_on_opencl),
                         DEMO_CUDA(stream::on_cuda::triad)};

/// Copy is a scale, and add is a triad, with a factor of 1.
void run_rounds(span<double> all_a, span<double> all_b, span<double> all_c, std::size_t side,
                int rounds) {
  heddle::scope tasks;
  for (int round = 0; round < rounds; ++round) {
    for (std::size_t first = 0; first < all_a.size(); first += side) {
      const std::size_t count = std::min(side, all_a.size() - first);
      const span a = all_a.subspan(first, count);
      const span b = all_b.subspan(first, count);
      const span c = all_c.subspan(first, count);
      tasks.spawn(scale, out(c), 1.0, in(a));
      tasks.spawn(scale, out(b), steady_factor, in(c));
      tasks.spawn(triad, out(c), in(a), 1.0, in(b));
      tasks.spawn(triad, out(a), in(b), steady_factor, in(c));
    }
  }
  tasks.wait();
}

demo::Result run(int size, int block, int rounds) {
  demo::require_memory(24.0 * size, "arrays of that size");
  const auto count = static_cast<std::size_t>(size);
  const auto start_of = [](std::size_t i) { return static_cast<double>(1 + (i % 1009)); };
  std::vector<double> a(count);
  std::vector<double> b(count);
  std::vector<double> c(count);
  heddle::parallel_for(0, count, [&](std::size_t i) { a[i] = start_of(i); });

  const double seconds =
      demo::seconds_of([&] { run_rounds(a, b, c, static_cast<std::size_t>(block), rounds); });

  const auto miss = [&](std::size_t i) {
    const double start = start_of(i);
    return (std::abs(a[i] - start) + std::abs(b[i] - (steady_factor * start)) +
            std::abs(c[i] - ((1 + steady_factor) * start))) /
           start;
  };
  const double error = heddle::parallel_reduce(0, count, 0.0, miss, std::plus{}) / size;
  return {.correct = error < 1e-14 * rounds,
          .figures = {{"size", size},
                      {"rounds", rounds},
                      {"seconds", seconds},
                      {"gb_per_second", 80.0 * size * rounds / seconds / 1e9},
                      {"error", error}}};
}

}  // namespace

int main(int argc, char** argv) {
  int size = 1 << 24;
  int block = 1 << 20;
  int rounds = 10;
  return demo::main(
      {.name = "stream",
       .summary = "STREAM's copy, scale, add and triad",
       .options = {demo::Number{"--size", &size, 1, 2'000'000'000, "Elements in an array"},
                   demo::Number{"--block", &block, 1, 2'000'000'000, "Elements in a block"},
                   demo::Number{"--rounds", &rounds, 1, 10'000, "How many times each loop runs"}},
       .run = [&] { return run(size, block, rounds); },
       .uses_devices = true},
      argc, argv);
}
