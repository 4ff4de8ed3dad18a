// Prints part of a transform by FFTW's OpenMP library. Argument: the number of threads.
#include <fftw3.h>

#include <cmath>
#include <cstdio>
#include <string>

int main(int /*argc*/, char** argv) {
  constexpr int side = 96;
  constexpr int count = side * side * side;
  fftw_init_threads();
  fftw_plan_with_nthreads(std::stoi(argv[1]));
  fftw_complex* data = fftw_alloc_complex(count);
  fftw_plan plan = fftw_plan_dft_3d(side, side, side, data, data, FFTW_FORWARD, FFTW_ESTIMATE);
  for (int i = 0; i < count; ++i) {
    data[i][0] = std::sin(i);
    data[i][1] = i % 7;
  }
  for (int round = 0; round < 20; ++round) {
    fftw_execute(plan);
  }
  for (int i = 0; i < count; i += 997) {
    std::printf("%a %a\n", data[i][0], data[i][1]);
  }
}
