// Heddle's manners towards MPI: starting it, checking its calls, and who may call it.
#pragma once

#include <mpi.h>

namespace heddle::arrays {

/// Throws `heddle::error` with MPI's own words.
void check(int code, const char* doing);

/// Does nothing if the program has started it.
void start_mpi();

[[nodiscard]] bool mpi_has_ended() noexcept;

/// The right to call MPI, and to use this layer's shared state. Throws `heddle::error` if MPI is
/// not running, if another thread has the right, or if MPI was started for another thread alone.
class Turn {
 public:
  explicit Turn(bool is_needed = true);
  ~Turn();
  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;

 private:
  bool is_held_;
};

}  // namespace heddle::arrays
