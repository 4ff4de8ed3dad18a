#include "policy/estimator.hpp"

#include <algorithm>

#include "platform/settings.hpp"

namespace heddle::policy {
namespace {

// Until copies of about that size have been timed.
constexpr double usual_latency = 10e-6;
constexpr double usual_bytes_per_second = 10e9;

}  // namespace

Estimator::Estimator(std::span<const Place> places, Costs& costs) : places_(places), costs_(costs) {
  for (const Place& place : places) {
    copies_.push_back(&costs[{.task = "", .implementation = "copy", .model = place.model}]);
  }
}

const std::vector<Timings*>& Estimator::timings_of(const TaskType& type, Space space) {
  std::vector<std::vector<Timings*>>& by_space = by_type_[&type];
  by_space.resize(places_.size());
  std::vector<Timings*>& timings = by_space[space];
  if (timings.empty()) {
    const Place& place = places_[space];
    int number = 0;
    for (const processor kind : type.implementations) {
      const std::string name = platform::name_of(kind) + " " + std::to_string(number);
      number += kind == place.kind ? 1 : 0;
      timings.push_back(kind == place.kind ? &costs_[{type.name, name, place.model}] : nullptr);
    }
  }
  return timings;
}

Estimator::Choice Estimator::choose(const Job& job, Space space) {
  const std::vector<Timings*>& timings = timings_of(*job.type, space);
  std::optional<std::size_t> untimed;
  Choice fastest;
  for (std::size_t number = 0; number < timings.size(); ++number) {
    if (timings[number] == nullptr) {
      continue;
    }
    const std::optional<double> seconds = timings[number]->predict(job.footprint.bytes);
    if (!seconds && (!untimed || timings[number]->starts < timings[*untimed]->starts)) {
      untimed = number;
    } else if (seconds && (!fastest.seconds || *seconds < *fastest.seconds)) {
      fastest = {.implementation = number, .seconds = seconds};
    }
  }
  return untimed ? Choice{.implementation = *untimed, .seconds = std::nullopt} : fastest;
}

bool Estimator::book_trial(const Job& job, Space space) {
  return std::ranges::any_of(timings_of(*job.type, space), [&](Timings* timings) {
    return timings != nullptr && timings->book_trial(job.footprint.bytes);
  });
}

void Estimator::assign(Job& job, Space space) {
  const Choice choice = choose(job, space);
  job.implementation = choice.implementation;
  job.is_timed = choice.seconds.has_value();
  job.predicted_seconds = choice.seconds.value_or(0);
  ++timings_of(*job.type, space)[job.implementation]->starts;
}

bool Estimator::record(const Job& job, double seconds) {
  return timings_of(*job.type, job.space)[job.implementation]->record(job.footprint.bytes, seconds);
}

double Estimator::copy_seconds(Space space, std::size_t bytes) const {
  if (bytes == 0) {
    return 0;
  }
  const double guess = usual_latency + (static_cast<double>(bytes) / usual_bytes_per_second);
  return copies_[space]->predict(bytes).value_or(guess);
}

void Estimator::record_copy(Space space, std::size_t bytes, double seconds) {
  copies_[space]->record(bytes, seconds);
}

}  // namespace heddle::policy
