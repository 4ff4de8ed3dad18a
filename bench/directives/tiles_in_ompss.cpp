// The factorisations on small tiles, with OmpSs's directives.
#include "workloads/small_tiles.hpp"

namespace {

constexpr int size = bench::tile_side * bench::tile_side;

struct Flow : bench::AddressTokens {
  static void run(auto program) {
    program();
#pragma omp taskwait
  }

  template <class Body>
  static void task(Body /*stateless*/, double* c) {
#pragma omp task inout([size] c)
    Body{}(c);
  }

  template <class Body>
  static void task(Body /*stateless*/, double* c, const double* a) {
#pragma omp task inout([size] c) in([size] a)
    Body{}(c, a);
  }

  template <class Body>
  static void task(Body /*stateless*/, double* c, const double* a, const double* b) {
#pragma omp task inout([size] c) in([size] a, [size] b)
    Body{}(c, a, b);
  }
};

}  // namespace

int main(int argc, char** argv) {
  return bench::dispatch({{"cholesky", bench::small_tiles<bench::SmallCholesky, Flow>},
                          {"sparselu", bench::small_tiles<bench::SparseLu, Flow>}},
                         argc, argv);
}
