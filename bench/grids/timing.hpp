#pragma once

#include "harness.hpp"

namespace bench {

inline constexpr int column_layers = 30;

/// The arguments are the cells on a side, and the steps in each of five timings. A timing ends when
/// the fields have been computed.
template <class Model>
void time_steps(const Arguments& arguments) {
  const int size = std::stoi(arguments.at(0));
  const int steps = std::stoi(arguments.at(1));
  Model model(size);
  const double seconds = best_of(5, [&] {
    return seconds_of([&] {
      for (int step = 0; step < steps; ++step) {
        model.step();
      }
      model.wait();
    });
  });
  const double checksum = model.checksum();
  report("ns", 1e9 * seconds / steps / size / size);
  report("checksum", checksum);
}

}  // namespace bench
