// Whole jobs for jobs_test.py. The first argument names one.
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <heddle/array.hpp>
#include <map>
#include <string>

namespace {

using heddle::node_grid;
using heddle::order;
using Words = std::vector<std::string>;

/// Reads the first file, and writes the second.
template <class T, order Order = order::row_major>
void copy_as(const Words& words) {
  const node_grid grid = node_grid::world();
  std::vector<std::int64_t> shape = heddle::npy_shape(words[0], grid);
  shape.resize(3, 1);
  const heddle::layout cells(grid.reshaped({node_grid::any, node_grid::any}), shape,
                             {heddle::cyclic(2), heddle::whole(), heddle::block()});
  heddle::distributed_array<T, 3, Order> array(
      cells, {heddle::halo(), heddle::halo(1), heddle::halo(2).periodic()});
  heddle::read_npy(words[0], array);
  heddle::write_npy(words[1], array);
}

void read_line(const Words& words) {
  heddle::distributed_array<double, 1> line({node_grid::world(), {10}, {heddle::block()}});
  heddle::read_npy(words[0], line);
}

/// The given rank cannot write the file's second half.
void write_within(const Words& words) {
  const node_grid grid = node_grid::world();
  const heddle::distributed_array<double, 1> line({grid, {2'000'000}, {heddle::block()}});
  if (grid.node() == std::stoi(words[1])) {
    const rlimit limit{.rlim_cur = 9'000'000, .rlim_max = 9'000'000};
    std::signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &limit);
  }
  heddle::write_npy(words[0], line);
}

void fail_alone(const Words& words) {
  const node_grid grid = node_grid::world();
  if (grid.node() == 1 && words[0] == "killed") {
    std::raise(SIGKILL);
  } else if (grid.node() == 1) {
    throw heddle::error("rank 1 gives up");
  }
  grid.barrier();
}

void disagree(const Words& /*words*/) {
  const node_grid grid = node_grid::world();
  heddle::distributed_array<double, 1> line({grid, {10}, {heddle::block()}},
                                            {heddle::halo(1 + grid.node())});
  line.exchange_halos();
}

void call_mpi_wrongly(const Words& /*words*/) {
  MPI_Send(nullptr, 0, MPI_BYTE, node_grid::world().size(), 0, MPI_COMM_WORLD);
  std::puts("went on");
}

void count_workers(const Words& /*words*/) {
  const int workers = node_grid::world().reduce(heddle::worker_count(), std::plus{});
  if (node_grid::world().node() == 0) {
    std::printf("%d\n", workers);
  }
}

/// It needs 5 GB of memory, so only a person runs it.
void move_over_2_gib(const Words& /*words*/) {
  const node_grid grid = node_grid::world();
  constexpr long length = 300'000'000;
  heddle::distributed_array<long, 1> from(heddle::layout::replicated(grid.select({0}), {length}));
  heddle::distributed_array<long, 1> to(heddle::layout::replicated(grid.select({1}), {length}));
  heddle::for_each_owned(from, [&](long at) { from(at) = at; });
  heddle::redistribute(from, to);
  const auto is_right = [&](long at) { return to(at) == at ? 1L : 0L; };
  std::printf("%ld\n", heddle::reduce_owned(to, 0L, is_right, std::plus{}));
}

}  // namespace

int main(int argc, char** argv) {
  const std::map<std::string, void (*)(const Words&)> specimens{
      {"float64", copy_as<double>},
      {"int16", copy_as<std::int16_t, order::column_major>},
      {"bool", copy_as<bool>},
      {"complex64", copy_as<std::complex<float>, order::column_major>},
      {"read_line", read_line},
      {"write_within", write_within},
      {"fail_alone", fail_alone},
      {"disagree", disagree},
      {"call_mpi_wrongly", call_mpi_wrongly},
      {"count_workers", count_workers},
      {"move_over_2_gib", move_over_2_gib}};
  // Several may run in turn, with "and" between them, since starting MPI takes a while.
  int status = 0;
  for (char** first = argv + 1; first < argv + argc;) {
    char** const last = std::find(first, argv + argc, std::string("and"));
    try {
      specimens.at (*first)({first + 1, last});
    } catch (const heddle::error& fault) {
      std::fprintf(stderr, "%s\n", fault.what());
      status = 1;
    }
    first = last + 1;
  }
  return status;
}
