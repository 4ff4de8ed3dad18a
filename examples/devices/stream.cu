#include "devices/stream.hpp"

namespace stream::on_cuda {
namespace {

constexpr unsigned block = 256;

unsigned blocks_for(std::size_t count) {
  return static_cast<unsigned>((count + block - 1) / block);
}

__device__ std::size_t this_element() {
  return (std::size_t{blockIdx.x} * blockDim.x) + threadIdx.x;
}

__global__ void scale_each(double* result, double factor, const double* x, std::size_t count) {
  if (const std::size_t i = this_element(); i < count) {
    result[i] = factor * x[i];
  }
}

__global__ void triad_each(double* result, const double* x, double factor, const double* y,
                           std::size_t count) {
  if (const std::size_t i = this_element(); i < count) {
    result[i] = x[i] + (factor * y[i]);
  }
}

}  // namespace

void scale(heddle::cuda_stream& queue, std::span<double> result, double factor,
           std::span<const double> x) {
  scale_each<<<blocks_for(x.size()), block, 0, queue.get()>>>(result.data(), factor, x.data(),
                                                              x.size());
}

void triad(heddle::cuda_stream& queue, std::span<double> result, std::span<const double> x,
           double factor, std::span<const double> y) {
  triad_each<<<blocks_for(x.size()), block, 0, queue.get()>>>(result.data(), x.data(), factor,
                                                              y.data(), x.size());
}

}  // namespace stream::on_cuda
