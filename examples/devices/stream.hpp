// The STREAM demo's kernels on CUDA.
#pragma once

#include <heddle/device_queues.hpp>
#include <span>

namespace stream::on_cuda {

void scale(heddle::cuda_stream& queue, std::span<double> result, double factor,
           std::span<const double> x);
void triad(heddle::cuda_stream& queue, std::span<double> result, std::span<const double> x,
           double factor, std::span<const double> y);

}  // namespace stream::on_cuda
