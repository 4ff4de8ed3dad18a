// Where a GOcean invoke exchanges halos, and how its fused loops divide. README.md has the
// argument.
#pragma once

#include "plan.hpp"

namespace heddle::psy {

struct Exchange {
  static constexpr int whole_halo = -1;

  std::size_t datum;
  int depth;
};

/// By call, those that must come just before it. A call that needs none may be missing.
using Exchanges = std::map<std::size_t, std::vector<Exchange>>;

[[nodiscard]] Exchanges exchanges_of(const Plan& plan);

/// Calls that run together, point by point.
struct Stage {
  std::vector<std::size_t> calls{};
  std::vector<Exchange> exchanges{};  // Before it. The first stage's are before the whole loop.
  std::set<std::size_t> temporaries{};
  bool is_inlined = false;
  int lag = 0;  // How far behind the first stage it runs, along both axes.
  // How much of a band's rim it runs before the sweep.
  int rim_rows = 0;
  int rim_columns = 0;
};

[[nodiscard]] std::vector<Stage> stages_of(const Plan& plan, const schedules::Loop& loop,
                                           const Exchanges& exchanges);

}  // namespace heddle::psy
