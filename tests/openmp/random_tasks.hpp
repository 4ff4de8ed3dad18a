// Random trees of OpenMP tasks, with every kind of clause and wait.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "openmp/support.hpp"

namespace test::omp {

enum class Kind : std::uint8_t { writes, commutes, detaches, undeferred, group, wait, wait_on };
inline constexpr int kinds = 7;
inline constexpr std::size_t cells_per_task = 6;

/// One step of a task. A task's children work on its own cells, which nobody else reads.
struct Step {
  Kind kind = Kind::writes;
  std::size_t target = 0;
  std::vector<std::size_t> sources;
  int priority = 0;
  int microseconds = 0;
  std::vector<Step> inner;
  std::array<std::uint64_t, cells_per_task> cells{};
  std::uint64_t seen = 0;  // By a wait.

  bool operator==(const Step&) const = default;
};

inline Step random_step(std::mt19937& random, int depth, int breadth) {
  const auto below = [&](auto bound) { return static_cast<decltype(bound)>(random() % bound); };
  Step step;
  step.kind = below(2U) == 0 ? Kind::writes : static_cast<Kind>(random() % kinds);
  step.target = below(cells_per_task);
  // Naming a cell twice is allowed, except with mutexinoutset.
  for (std::size_t left = below(20U) == 0 ? 30 : below(3U); left > 0; --left) {
    const std::size_t source = below(cells_per_task);
    if (source != step.target || step.kind != Kind::commutes) {
      step.sources.push_back(source);
    }
  }
  step.priority = below(30U) == 0 ? static_cast<int>(below(4U)) : 0;
  step.microseconds = below(8U) == 0 ? static_cast<int>(below(40U)) : 0;
  for (int left = depth > 0 && below(4U) == 0 ? breadth : 0; left > 0; --left) {
    step.inner.push_back(random_step(random, depth - 1, static_cast<int>(below(10U))));
  }
  return step;
}

inline void run_steps(std::vector<Step>& steps, std::uint64_t* cells, bool as_tasks);

inline void run_body(Step& step, std::uint64_t* cells, bool as_tasks) {
  spin_for(std::chrono::microseconds(as_tasks ? step.microseconds : 0));
  std::uint64_t value = step.target + 1;
  for (const std::size_t source : step.sources) {
    value = (value * 31) + cells[source];
  }
  cells[step.target] = (cells[step.target] * (step.kind == Kind::commutes ? 1 : 7)) + value;
  run_steps(step.inner, step.cells.data(), as_tasks);
}

inline void create_task(Step* step, std::uint64_t* cells) {
  const std::size_t* from = step->sources.data();
  const std::size_t count = step->sources.size();
  const std::size_t to = step->target;
  omp_event_handle_t event{};
  // clang-format off
  if (step->kind == Kind::commutes) {
#pragma omp task depend(iterator(std::size_t i = 0 : count), in : cells[from[i]]) \
    depend(mutexinoutset : cells[to])
    run_body(*step, cells, true);
  } else if (step->kind == Kind::detaches) {
#pragma omp task depend(iterator(std::size_t i = 0 : count), in : cells[from[i]]) \
    depend(inout : cells[to]) detach(event)
    run_body(*step, cells, true);
#pragma omp task
    omp_fulfill_event(event);
  } else {
#pragma omp task depend(iterator(std::size_t i = 0 : count), in : cells[from[i]]) \
    depend(inout : cells[to]) priority(step->priority) if (step->kind != Kind::undeferred)
    run_body(*step, cells, true);
  }
  // clang-format on
}

inline std::uint64_t digest(const std::vector<Step>& steps) {
  std::uint64_t sum = 0;
  for (const Step& step : steps) {
    sum += step.cells[0] + digest(step.inner);
  }
  return sum;
}

inline void run_step(Step& step, std::uint64_t* cells, bool as_tasks) {
  if (step.kind == Kind::group) {
#pragma omp taskgroup
    run_steps(step.inner, cells, as_tasks);
    step.seen = digest(step.inner);
  } else if (step.kind == Kind::wait) {
#pragma omp taskwait
    step.seen = cells[step.target];
  } else if (step.kind == Kind::wait_on) {
#pragma omp taskwait depend(in : cells[step.target])
    step.seen = cells[step.target];
  } else if (as_tasks) {
    create_task(&step, cells);
  } else {
    run_body(step, cells, false);
  }
}

inline void run_steps(std::vector<Step>& steps, std::uint64_t* cells, bool as_tasks) {
  for (Step& step : steps) {
    run_step(step, cells, as_tasks);
  }
}

inline Step random_root(std::mt19937& random, int length) {
  Step root;
  for (int step = 0; step < length; ++step) {
    root.inner.push_back(random_step(random, 3, 8));
  }
  return root;
}

/// As tasks, it has finished only at the next barrier.
inline void run_root(Step& root, bool as_tasks) {
  run_steps(root.inner, root.cells.data(), as_tasks);
}

}  // namespace test::omp
