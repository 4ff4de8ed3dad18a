#pragma once

#include <functional>

#include "algorithm/invoke.hpp"
#include "schedule/schedule.hpp"

namespace heddle::psy {

/// An invoke with its schedule. The model and the rules are src/schedule's; here are only the steps
/// that concern generated source. Loops are given by their numbers.
class Plan {
 public:
  explicit Plan(const Invoke& its_invoke);

  [[nodiscard]] const std::vector<schedules::Loop>& loops() const {
    return schedule.current().loops;
  }
  [[nodiscard]] std::size_t find(const loop& which) const;
  [[nodiscard]] bool is_plain() const;
  [[nodiscard]] std::string view() const;

  void fuse(std::size_t first, std::size_t last, bool may_shift);
  void tile(std::size_t number, int x, int y);
  void explicit_bounds(std::size_t number);
  void inline_kernels(std::size_t number);
  void drop_temporaries(std::size_t number);
  void colour(std::size_t number) { schedule.colour(number); }
  void openmp(std::size_t number);
  void openacc(std::size_t number);

  // These take a step wherever it is legal.
  void everywhere(void (Plan::*step)(std::size_t));
  void fuse_everywhere(bool may_shift);
  void optimise();

  const Invoke* invoke;
  schedules::Schedule schedule;

 private:
  [[nodiscard]] bool is_on_mesh() const { return schedule.algorithm().is_on_mesh(); }
  /// One `undo` takes them all back.
  void as_one(const std::function<void(Plan&)>& steps);
  void reword(std::size_t number, bool schedules::Wording::* quality);
  [[nodiscard]] std::string kernels_of(std::size_t number) const;
};

}  // namespace heddle::psy
