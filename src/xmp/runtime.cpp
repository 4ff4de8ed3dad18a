// Starting and ending, and the library's calls.
#include "xmp/runtime.hpp"

#include <heddle/dialects/xmp/xmp.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <heddle/error.hpp>
#include <map>
#include <optional>
#include <utility>

#include "platform/errors.hpp"
#include "xmp/guest.hpp"
#include "xmp/node_sets.hpp"
#include "xmp/objects.hpp"

namespace heddle::xmp {
namespace {

struct Runtime {
  Directives directives;
  std::optional<node_grid> nodes;
  MPI_Comm communicator = MPI_COMM_NULL;
};

/// Never destroyed, since MPI may have ended by then.
Runtime& runtime() {
  static auto* const the_runtime = new Runtime;
  return *the_runtime;
}

// A loop with threads may hold other loops.
thread_local constinit const char* directive_file = nullptr;
thread_local constinit int directive_line = 0;

void finish() {
  if (runtime().nodes) {
    finish_asynchronous_work();
    repay_loans();
    release_all_objects();
    runtime().nodes.reset();
  }
}

void start(MPI_Comm communicator, const Directives& directives, Loans loans) {
  finish();
  int has_mpi = 0;
  MPI_Initialized(&has_mpi);
  if (has_mpi == 0) {
    static_cast<void>(node_grid::world());
  }
  runtime().nodes = node_grid(communicator);
  runtime().communicator = communicator;
  for (const auto& [number, directive] : directives) {
    directive();
  }
  allocate_declared_arrays(std::move(loans));
}

/// A call of the library has no directive, so the last one's place would mislead.
auto as_library_call(const auto& action) noexcept {
  return or_stop([&] {
    if (!runtime().nodes) {
      directive_file = nullptr;
    }
    return action();
  });
}

}  // namespace

const node_grid& all_nodes() {
  if (!runtime().nodes) {
    throw error("XcalableMP has not started; compile main with --xmp, or call xmp_init first");
  }
  return *runtime().nodes;
}

Directives take_directives() { return std::exchange(runtime().directives, {}); }

void start_guest(MPI_Comm communicator, const Directives& directives, Loans loans) {
  as_library_call([&] { start(communicator, directives, std::move(loans)); });
}

void finish_guest() { as_library_call(finish); }

void stop(const std::exception& fault) noexcept {
  if (directive_file != nullptr) {
    std::fprintf(stderr, "%s:%d: error: %s\n", directive_file, directive_line,
                 platform::cause_of(fault).c_str());
  } else {
    platform::warn(platform::cause_of(fault));
  }
  platform::exit_with_failure();
}

}  // namespace heddle::xmp

using namespace heddle::xmp;

void heddle_xmp_at(const char* file, int line) {
  directive_file = file;
  directive_line = line;
}

void heddle_xmp_enrol(int number, void (*directive)()) {
  runtime().directives.emplace(number, directive);
}

int heddle_xmp_start() {
  xmp_init(MPI_COMM_WORLD);
  return 0;
}

int heddle_xmp_MPI_Init(int* /*argc*/, char*** /*argv*/) { return MPI_SUCCESS; }

int heddle_xmp_MPI_Init_thread(int* /*argc*/, char*** /*argv*/, int /*wanted*/, int* given) {
  return MPI_Query_thread(given);
}

int heddle_xmp_MPI_Finalize() { return MPI_SUCCESS; }

void xmp_init(MPI_Comm communicator) {
  as_library_call([&] { start(communicator, runtime().directives, {}); });
}

void xmp_finalize() { as_library_call(finish); }
void xmp_init_mpi(int* /*argc*/, char*** /*argv*/) {}
void xmp_finalize_mpi() {}
void xmp_exit(int status) { std::exit(status); }

int xmpc_node_num() {
  return as_library_call([] { return executing_nodes().node(); });
}

int xmp_num_nodes() {
  return as_library_call([] { return executing_nodes().size(); });
}

int xmpc_all_node_num() {
  return as_library_call([] { return all_nodes().node(); });
}

int xmp_all_num_nodes() {
  return as_library_call([] { return all_nodes().size(); });
}

int xmp_node_num() { return xmpc_node_num() + 1; }
int xmp_all_node_num() { return xmpc_all_node_num() + 1; }

MPI_Comm xmp_get_mpi_comm() {
  return as_library_call([] {
    const heddle::node_grid& nodes = executing_nodes();
    return &nodes == &all_nodes() ? runtime().communicator : nodes.communicator();
  });
}

double xmp_wtime() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

double xmp_wtick() {
  return std::chrono::duration<double>(std::chrono::steady_clock::duration(1)).count();
}
