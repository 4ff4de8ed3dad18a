// The spectrum of the members' departures, by the OpenMP build of FFTW.
#pragma once

#include <fftw3.h>

#include <algorithm>
#include <cmath>
#include <complex>
#include <span>
#include <vector>

/// Fourier-transforms each square of `side` x `side` values, in place.
inline void transform_squares(std::vector<std::complex<double>>& values, int side) {
  const int shape[] = {side, side};
  const int points = side * side;
  const int squares = static_cast<int>(values.size() / points);
  auto* const data = reinterpret_cast<fftw_complex*>(values.data());
  fftw_init_threads();
  fftw_plan_with_nthreads(squares);  // That many pieces, which the pool's workers share.
  fftw_plan plan = fftw_plan_many_dft(2, shape, squares, data, nullptr, 1, points, data, nullptr, 1,
                                      points, FFTW_FORWARD, FFTW_ESTIMATE);
  fftw_execute(plan);
  fftw_destroy_plan(plan);
}

/// Element k is the variance in waves that fit about k times into the domain's side.
inline void find_spectrum(std::span<const double> departures, int side,
                          std::span<double> spectrum) {
  std::vector<std::complex<double>> waves(departures.begin(), departures.end());
  transform_squares(waves, side);

  const double points = side * side;
  const double members = waves.size() / points;
  const auto wavenumber = [&](int index) { return std::min(index, side - index); };
  std::ranges::fill(spectrum, 0);
  for (std::size_t at = 0; at < waves.size(); ++at) {
    const double k = std::hypot(wavenumber(at % side), wavenumber(at / side % side));
    spectrum[std::lround(k)] += std::norm(waves[at] / points) / (members - 1);
  }
}
