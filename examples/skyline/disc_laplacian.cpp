#include <cmath>

#include "skyline/sparse_matrix.hpp"

namespace demo {

SparseMatrix disc_laplacian(int diameter) {
  constexpr long outside = -1;
  const double centre = (diameter - 1) / 2.0;
  SparseMatrix matrix;
  std::vector<long> line_above(static_cast<std::size_t>(diameter), outside);
  for (int y = 0; y < diameter; ++y) {
    long left = outside;
    double x = 0;
    for (long& above : line_above) {
      const bool inside = std::hypot(x - centre, y - centre) <= diameter / 2.0;
      const long point = inside ? matrix.order++ : outside;
      if (inside) {
        matrix.entries.push_back({.row = point, .column = point, .value = 4});
      }
      for (const long neighbour : {above, left}) {
        if (inside && neighbour != outside) {
          matrix.entries.push_back({.row = point, .column = neighbour, .value = -1});
        }
      }
      above = left = point;
      x += 1;
    }
  }
  return matrix;
}

}  // namespace demo
