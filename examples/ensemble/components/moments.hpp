// The ensemble's mean and variance, as named tasks. A band has a row for each point, and a column
// for each member. Both kinds of processor add in the same order, and so give the same bits.
#pragma once

#include <heddle/heddle.hpp>
#include <span>

namespace moments {

inline void remove_mean_on_cpu(heddle::tile<double> band, std::span<double> mean) {
  for (std::size_t point = 0; point < band.rows; ++point) {
    double sum = 0;
    for (std::size_t m = 0; m < band.cols; ++m) {
      sum += band(point, m);
    }
    mean[point] = sum / band.cols;
    for (std::size_t m = 0; m < band.cols; ++m) {
      band(point, m) -= mean[point];
    }
  }
}

inline void variance_on_cpu(heddle::tile<const double> band, std::span<double> variance) {
  for (std::size_t point = 0; point < band.rows; ++point) {
    double sum = 0;
    for (std::size_t m = 0; m < band.cols; ++m) {
      sum += band(point, m) * band(point, m);
    }
    variance[point] = sum / (band.cols - 1);
  }
}

constexpr const char* kernels = R"(
  #pragma OPENCL FP_CONTRACT OFF

  kernel void remove_mean(global double* band, long start, long members, long ld,
                          global double* mean, long first) {
    global double* own = band + start + get_global_id(0);
    double sum = 0;
    for (long m = 0; m < members; ++m) sum += own[m * ld];
    mean[first + get_global_id(0)] = sum / members;
    for (long m = 0; m < members; ++m) own[m * ld] -= sum / members;
  }

  kernel void variance(global const double* band, long start, long members, long ld,
                       global double* result, long first) {
    global const double* own = band + start + get_global_id(0);
    double sum = 0;
    for (long m = 0; m < members; ++m) sum += own[m * ld] * own[m * ld];
    result[first + get_global_id(0)] = sum / (members - 1);
  })";

inline void remove_mean_on_opencl(heddle::opencl_queue& queue, heddle::opencl_tile<double> band,
                                  heddle::opencl_span<double> mean) {
  queue.launch({kernels, "remove_mean"}, {band.rows}, band, band.cols, band.ld, mean);
}

inline void variance_on_opencl(heddle::opencl_queue& queue, heddle::opencl_tile<const double> band,
                               heddle::opencl_span<double> variance) {
  queue.launch({kernels, "variance"}, {band.rows}, band, band.cols, band.ld, variance);
}

inline const heddle::task remove_mean{"remove mean", heddle::cpu(remove_mean_on_cpu),
                                      heddle::opencl(remove_mean_on_opencl)};
inline const heddle::task variance{"variance", heddle::cpu(variance_on_cpu),
                                   heddle::opencl(variance_on_opencl)};

}  // namespace moments
