#include "array/mpi.hpp"

#include <unistd.h>

#include <array>
#include <atomic>
#include <cstdlib>
#include <heddle/error.hpp>
#include <string>

#include "platform/errors.hpp"
#include "platform/polling.hpp"

namespace heddle::arrays {
namespace {

using namespace std::chrono_literals;

std::atomic<bool> turn_is_taken{false};
thread_local constinit int turns_held = 0;

pid_t starter = 0;
MPI_Comm leavers = MPI_COMM_NULL;

bool mpi_has_started() noexcept {
  int has_started = 0;
  MPI_Initialized(&has_started);
  return has_started != 0;
}

/// MPI_Finalize waits for every rank. So one that fails alone leaves without it, and the launcher
/// ends the job. It first gives the others a moment, in which they may fail too and say why.
void end_mpi(int status, void* /*unused*/) {
  if (getpid() != starter || mpi_has_ended()) {
    return;
  }
  MPI_Request all_leave = MPI_REQUEST_NULL;
  MPI_Ibarrier(leavers, &all_leave);
  const platform::Instant deadline = platform::Clock::now() + 1s;
  int have_all_left = 0;
  platform::poll_until({}, [&] {
    MPI_Test(&all_leave, &have_all_left, MPI_STATUS_IGNORE);
    return have_all_left != 0 || (status != 0 && platform::Clock::now() > deadline);
  });
  if (have_all_left != 0) {
    MPI_Finalize();
  }
}

std::string text_of_fault(int code) {
  std::array<char, MPI_MAX_ERROR_STRING> text{};
  int length = 0;
  MPI_Error_string(code, text.data(), &length);
  return text.data();
}

/// MPICH gives a request's fault to the world's handler, whatever the request's communicator asks.
/// This layer checks its own codes. Any other fault still ends the job.
#ifdef MPICH
void on_fault(MPI_Comm* /*where*/, int* code, ...) {
  if (turns_held == 0) {
    platform::warn("a call of MPI failed: " + text_of_fault(*code));
    MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
  }
}

void let_own_faults_return() {
  MPI_Errhandler handler = MPI_ERRHANDLER_NULL;
  check(MPI_Comm_create_errhandler(on_fault, &handler), "start");
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, handler);
  MPI_Errhandler_free(&handler);
}
#else
void let_own_faults_return() {}
#endif

void require_usable() {
  if (!mpi_has_started()) {
    throw error("MPI has not started; call MPI_Init_thread first, or use node_grid::world()");
  }
  if (mpi_has_ended()) {
    throw error("a grid or a distributed array cannot communicate after MPI_Finalize");
  }
  int level = 0;
  int is_main = 0;
  MPI_Query_thread(&level);
  MPI_Is_thread_main(&is_main);
  if (level < MPI_THREAD_SERIALIZED && is_main == 0) {
    throw error(
        "only the thread that started MPI may communicate, and a task may run on any; start MPI "
        "with MPI_THREAD_SERIALIZED");
  }
}

}  // namespace

void check(int code, const char* doing) {
  if (code != MPI_SUCCESS) {
    throw error(std::string("MPI failed to ") + doing + ": " + text_of_fault(code));
  }
}

void start_mpi() {
  if (mpi_has_started()) {
    return;
  }
  int level = 0;
  check(MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &level), "start");
  check(MPI_Comm_dup(MPI_COMM_WORLD, &leavers), "start");
  let_own_faults_return();
  starter = getpid();
  on_exit(end_mpi, nullptr);
}

bool mpi_has_ended() noexcept {
  int has_ended = 0;
  MPI_Finalized(&has_ended);
  return has_ended != 0;
}

Turn::Turn(bool is_needed) : is_held_(is_needed) {
  if (!is_needed) {
    return;
  }
  if (turns_held == 0) {
    require_usable();
    // acquire: pairs with the release that ended the turn before.
    if (turn_is_taken.exchange(true, std::memory_order_acquire)) {
      throw error(
          "two threads used grids or distributed arrays to communicate at once; every rank must "
          "make such calls one at a time, in the same order");
    }
  }
  ++turns_held;
}

Turn::~Turn() {
  if (is_held_ && --turns_held == 0) {
    turn_is_taken.store(false, std::memory_order_release);
  }
}

}  // namespace heddle::arrays
