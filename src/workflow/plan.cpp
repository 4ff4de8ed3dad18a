#include "workflow/plan.hpp"

#include <algorithm>

namespace heddle::workflow {

std::vector<std::int64_t> Shape::extents() const {
  std::vector<std::int64_t> all(axes.size());
  std::ranges::transform(axes, all.begin(), &Axis::extent);
  return all;
}

std::int64_t Shape::parts() const {
  std::int64_t count = 1;
  auto nodes = grid.begin();
  for (int d = 0; d < std::ssize(dimensions); ++d) {
    if (dimensions[static_cast<std::size_t>(d)].rule != distribution::rule::whole) {
      count *= std::ranges::count(axes, d, &Axis::dimension) > 0 ? *nodes : 1;
      ++nodes;
    }
  }
  return count;
}

std::size_t Shape::bytes() const {
  std::size_t count = sizeof(double);
  for (const Axis& axis : axes) {
    count *= static_cast<std::size_t>(axis.extent);
  }
  return count;
}

}  // namespace heddle::workflow
