#include "grid/domain.hpp"

#include <array>
#include <charconv>
#include <heddle/cluster.hpp>
#include <heddle/error.hpp>

#include "array/grid.hpp"
#include "array/text.hpp"
#include "grid/device_work.hpp"
#include "platform/launch.hpp"
#include "sched/observation.hpp"
#include "sched/roster.hpp"

namespace heddle::grids {

Field& Field::of(const grid::any_field& handle) {
  if (handle.state() == nullptr) {
    throw error("a field was used after it had been moved from");
  }
  return *handle.state();
}

std::size_t Field::whole_bytes() const {
  const box all = indices();
  return static_cast<std::size_t>(all[0].size() * all[1].size() * all[2].size()) * size_of(type);
}

node_grid Domain::whole_job() {
  int has_started = 0;
  MPI_Initialized(&has_started);
  const bool every_rank_runs_main =
      (has_started != 0 || platform::launched_ranks() > 1) && node_count() == 1;
  return every_rank_runs_main ? node_grid::world() : arrays::Grid::alone();
}

Domain::Domain(node_grid its_nodes)
    : nodes(std::move(its_nodes)),
      is_plain(nodes.reduce(sched::planned_settings().has_plain_schedule, std::logical_or{})),
      is_traced(!sched::planned_settings().trace.empty()) {
  if (!nodes.is_member()) {
    throw error("a grid or a mesh can be made only by the ranks that it is spread over");
  }
}

void Domain::retire(std::unique_ptr<Field> field) noexcept {
  field->is_retired = true;
  if (field->listings > 0) {
    retired_.push_back(std::move(field));
  }
}

void Domain::drop_retired() noexcept {
  std::erase_if(retired_, [](const std::unique_ptr<Field>& field) { return field->listings == 0; });
}

void Domain::queue_for_device(std::span<const Call> calls) {
  constexpr std::size_t full_queue = 16'384;
  std::ranges::for_each(calls, [this](const Call& call) { device_queue_.push_back(call); });
  if (any_reduces(calls) || device_queue_.size() >= full_queue) {
    run_device_queue();
  }
}

void Domain::run_device_queue() {
  if (device_queue_.empty()) {
    return;
  }
  try {
    DeviceWork work;
    for (std::size_t at = 0; at < device_queue_.size(); ++at) {
      ++totals.loops;
      run_on_device(work, device_queue_[at]);
    }
  } catch (...) {
    device_queue_.erase_front(device_queue_.size());
    throw;
  }
  device_queue_.erase_front(device_queue_.size());
  drop_retired();
}

void await_halos(std::span<transfer> exchanges) {
  if (!exchanges.empty()) {
    sched::trace(sched::Event::wait, 0, sched::Reason::data);  // With no scope, it is for halos.
    std::ranges::for_each(exchanges, &transfer::wait);
    sched::trace(sched::Event::resume);
  }
}

std::string exact_text(double number) {
  std::array<char, 32> letters{};
  return {letters.data(), std::to_chars(letters.begin(), letters.end(), number).ptr};
}

void require_count(const std::string& what, int value, int least, int most) {
  if (value < least || value > most) {
    throw error(what + " is " + std::to_string(value) + ", and must be from " +
                std::to_string(least) + " to " + std::to_string(most));
  }
}

std::vector<Call> calls_of(const schedules::Loop& loop, std::span<const Call> all) {
  std::vector<Call> calls(loop.calls.size());
  std::ranges::transform(loop.calls, calls.begin(), [&](std::size_t call) { return all[call]; });
  return calls;
}

std::shared_ptr<Field> share(std::unique_ptr<Field> field, std::shared_ptr<Domain> domain) {
  // The deleter outlives the call for as long as the field does, so it must let go of the domain.
  return {field.release(), [owner = std::move(domain)](Field* given) mutable {
            std::exchange(owner, nullptr)->retire(std::unique_ptr<Field>(given));
          }};
}

}  // namespace heddle::grids

namespace heddle::grid {

using grids::Field;

domain::domain(std::shared_ptr<grids::Domain> state) noexcept : state_(std::move(state)) {}

void domain::wait() const { state_->wait(); }

domain_totals domain::totals() const {
  state_->wait();
  return state_->totals;
}

int domain::rank() const noexcept { return state_->nodes.node(); }

int domain::ranks() const noexcept { return state_->nodes.size(); }

const std::string& any_field::name() const { return Field::of(*this).name; }

box any_field::indices() const { return Field::of(*this).indices(); }

void any_field::gather(std::span<std::byte> all) const {
  Field& field = Field::of(*this);
  field.gather(all);
  field.domain.nodes.broadcast(all);
}

std::size_t detail::position_in(const box& indices, std::int64_t i, std::int64_t j,
                                std::int64_t k) {
  const std::array index{i, j, k};
  std::int64_t position = 0;
  for (std::size_t d = index.size(); d-- > 0;) {
    if (!index_set(indices.at(d)).contains(index.at(d))) {
      throw error("a field over " + arrays::joined(indices, " x ") + " has no point (" +
                  arrays::joined(index, ", ") + ")");
    }
    position = (position * indices[d].size()) + index.at(d) - indices[d].begin;
  }
  return static_cast<std::size_t>(position);
}

}  // namespace heddle::grid
