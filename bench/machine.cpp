// What the hardware can do, whatever the runtime.
#include <atomic>
#include <thread>
#include <vector>

#include "harness.hpp"
#include "support/openblas.hpp"

namespace {

/// The time for a cache line to go to another core and back. Fine-grained work depends on it, and
/// in a virtual machine it changes as the host moves the cores.
void round_trip(const bench::Arguments& /*none*/) {
  constexpr int trips = 20000;
  alignas(128) std::atomic<int> ping{0};
  alignas(128) std::atomic<int> pong{0};
  const auto await = [](const std::atomic<int>& flag, int value) {
    while (flag.load(std::memory_order_acquire) != value) {
    }
  };
  const std::jthread partner([&] {
    for (int trip = 1; trip <= 3 * trips; ++trip) {
      await(ping, trip);
      pong.store(trip, std::memory_order_release);
    }
  });
  int trip = 0;
  const auto volley = [&] {
    for (int i = 0; i < trips; ++i) {
      ping.store(++trip, std::memory_order_release);
      await(pong, trip);
    }
  };
  bench::report("ns", 1e9 / trips * bench::best_of(3, [&] { return bench::seconds_of(volley); }));
}

/// Every thread multiplies large matrices of its own, all at once.
void dgemm_peak(const bench::Arguments& /*none*/) {
  constexpr int n = 2000;
  constexpr std::size_t elements = std::size_t{n} * n;
  const std::vector<double> ones(elements, 1);
  std::vector<std::vector<double>> products(bench::threads(), ones);
  const auto multiply_all = [&] {
    std::vector<std::jthread> threads;
    threads.reserve(products.size());
    for (std::vector<double>& product : products) {
      threads.emplace_back([&] {
        cblas_dgemm(CblasColMajor, CblasNoTrans, CblasTrans, n, n, n, 1, ones.data(), n,
                    ones.data(), n, 0, product.data(), n);
      });
    }
  };
  const double seconds = bench::best_of(3, [&] { return bench::seconds_of(multiply_all); });
  bench::require(products.back() == std::vector<double>(elements, n), "the product");
  bench::report("gflops", 2e-9 * n * n * n * bench::threads() / seconds);
}

}  // namespace

int main(int argc, char** argv) {
  demo::prepare_openblas(argv);
  return bench::dispatch({{"round_trip", round_trip}, {"dgemm", dgemm_peak}}, argc, argv);
}
