// How a cluster begins and ends, and the public functions about it.
#include <dlfcn.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <heddle/cluster.hpp>
#include <heddle/error.hpp>
#include <utility>

#include "cluster/coordinator.hpp"
#include "cluster/server.hpp"
#include "cluster/spread.hpp"
#include "deps/observers/recorder.hpp"
#include "devices/loader.hpp"
#include "platform/errors.hpp"
#include "platform/launch.hpp"
#include "platform/polling.hpp"
#include "platform/trace.hpp"

namespace heddle {
namespace cluster {
namespace {

// Set by use_cluster(), before any other thread could look. None is ever destroyed.
constinit Network* the_network = nullptr;
constinit Coordinator* the_coordinator = nullptr;
constinit pid_t leader = 0;   // Zero unless the other ranks are serving this process.
constinit pid_t servant = 0;  // Zero unless this process is serving rank 0.
constinit int nodes = 1;
constinit int own_node = 0;

Network& load_network() {
  const std::filesystem::path file = devices::plugin_folder() / "cluster" / "mpi.so";
  // Global, since MPI's own plugins look for its symbols there.
  void* const library = dlopen(file.c_str(), RTLD_NOW | RTLD_GLOBAL);
  void* const entry = library != nullptr ? dlsym(library, "heddle_network") : nullptr;
  if (entry == nullptr) {
    const std::string cause = dlerror();
    throw error("cannot use the cluster: " +
                (exists(file) ? cause : "install heddle-mpi, or build Heddle with MPI"));
  }
  return *reinterpret_cast<decltype(&heddle_network)>(entry)();
}

void dismiss_others() {
  if (std::exchange(leader, 0) != getpid()) {
    return;
  }
  if (the_coordinator != nullptr && !the_coordinator->stop()) {
    platform::warn(
        "the program ends while other ranks are running its tasks, so the job is aborted");
    the_network->abort(EXIT_FAILURE);
  }
  for (int rank = 1; rank < the_network->size; ++rank) {
    Parcel stop;
    put(stop, Order::stop);
    the_network->post(rank, std::move(stop));
  }
  the_network->leave();
}

void end_at_exit() {
  if (leader == getpid()) {
    dismiss_others();
    deps::recorder::finish();  // MPI's ending is no part of the run.
    the_network->end();
  }
}

void lead(Network& network, const devices::Catalogue& catalogue) {
  leader = getpid();
  try {
    const std::vector<Member> members = meet_members(network, catalogue);
    platform::trace::restart_clock();  // Nor is its start.
    the_coordinator = new Coordinator(network, members);
  } catch (...) {
    end_at_exit();
    throw;
  }
  std::atexit(end_at_exit);
}

/// If a task ends its rank with status 0, MPICH's launcher may kill the rest and report success.
void fail_if_serving(int status, void* /*unused*/) {
  if (servant != getpid()) {
    return;
  }
  platform::warn("rank " + std::to_string(own_node) + " exits before rank 0, so the job fails");
  if (status % 256 == 0) {
    std::fflush(nullptr);
    std::_Exit(EXIT_FAILURE);
  }
}

[[noreturn]] void serve(Network& network, const devices::Catalogue& catalogue) {
  platform::override_setting("HEDDLE_TRACE", "none");  // Rank 0's covers this one.
  platform::override_setting("HEDDLE_CHECK", "0");     // No task would come.
  if (introduce_self(network, catalogue)) {
    servant = getpid();
    on_exit(fail_if_serving, nullptr);
    (new Server(network, catalogue))->serve();
    servant = 0;
  } else {
    platform::poll_until({}, [&] { return network.next_letter().has_value(); });
  }
  network.leave();
  network.end();
  std::exit(EXIT_SUCCESS);
}

}  // namespace
}  // namespace cluster

void use_cluster() {
  const int launched = platform::launched_ranks();
  if (launched == 1 || cluster::the_network != nullptr) {
    return;
  }
  if (cluster::has_pieces_here()) {
    throw error("a spread was made before heddle::use_cluster, so all its pieces are on one node");
  }
  cluster::Network& network = cluster::load_network();
  if (const std::optional<std::string> fault = network.join(cluster::dismiss_others)) {
    throw error("heddle::use_cluster cannot use MPI: " + *fault);
  }
  if (network.size == 1) {
    throw error("the launcher started " + std::to_string(launched) +
                " ranks, but MPI sees only one. Use the mpirun of the MPI that Heddle was built "
                "with, or give srun the right --mpi option.");
  }
  cluster::the_network = &network;
  cluster::nodes = network.size;
  cluster::own_node = network.rank;
  const devices::Catalogue catalogue = devices::number_named_tasks();
  network.rank == 0 ? cluster::lead(network, catalogue) : cluster::serve(network, catalogue);
}

int node_count() noexcept { return cluster::nodes; }

int this_node() noexcept { return cluster::own_node; }

int cyclic_node(std::size_t i, std::size_t j) noexcept {
  return static_cast<int>(policy::cyclic_node(i, j, static_cast<std::size_t>(node_count())));
}

cluster_totals cluster_statistics() {
  if (cluster::the_coordinator == nullptr) {
    return {.tasks = std::vector<std::uint64_t>(static_cast<std::size_t>(node_count()))};
  }
  return devices::Runtime::Lock(devices::Runtime::instance())->nodes.totals();
}

}  // namespace heddle
