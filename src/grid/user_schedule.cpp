// The public `schedule`: the model of src/schedule, tied to calls that can run.
#include <algorithm>
#include <heddle/error.hpp>
#include <heddle/grid/schedule.hpp>

#include "grid/domain.hpp"
#include "schedule/schedule.hpp"

namespace heddle::grids {
namespace {

/// Numbers fields and variables in the order in which they first appear.
class Numbering {
 public:
  std::size_t operator()(void* operand) {
    const auto number = static_cast<std::size_t>(std::ranges::find(seen_, operand) - seen_.begin());
    if (number == seen_.size()) {
      seen_.push_back(operand);
    }
    return number;
  }

 private:
  std::vector<void*> seen_;
};

Domain& one_domain_of(std::span<const Call> calls) {
  if (calls.empty()) {
    throw error("a schedule needs at least one kernel");
  }
  Domain& domain = checked(calls.front());
  for (const Call& call : calls.subspan(1)) {
    if (&checked(call) != &domain) {
      throw error("a schedule is for one grid, but " + name_of(*calls.front().kernel) + " and " +
                  name_of(*call.kernel) + " have fields of different ones");
    }
  }
  return domain;
}

schedules::Algorithm algorithm_of(std::span<const Call> calls, const Domain& domain) {
  schedules::Algorithm algorithm{.names = {}, .calls = {}, .deepest_halo = domain.deepest_halo()};
  Numbering number_of;
  int variables = 0;
  for (const Call& call : calls) {
    const Kernel& kernel = *call.kernel;
    const bool has_cuda = kernel.rows_on_cuda != nullptr || kernel.items_on_cuda != nullptr;
    const std::string name = name_of(kernel);
    algorithm.calls.push_back({name,
                               kernel.visits,
                               domain.space_of(call),
                               {},
                               has_cuda ? "" : name + " was not built by nvcc"});
    for (std::size_t at = 0; at < kernel.operands.size(); ++at) {
      const Operand& operand = kernel.operands[at];
      const std::size_t datum = number_of(call.operands[at]);
      if (datum == algorithm.names.size()) {
        algorithm.names.push_back(operand.is_field() ? field_of(call, at).name
                                                     : "variable " + std::to_string(++variables));
      }
      algorithm.calls.back().accesses.push_back(
          {datum, operand.how, operand.around, operand.is_shared});
    }
  }
  return algorithm;
}

}  // namespace

class UserSchedule {
 public:
  explicit UserSchedule(std::span<const Call> calls)
      : domain_(one_domain_of(calls)), model_(algorithm_of(calls, domain_)) {
    for (const Call& call : calls) {
      copies_.push_back(call);
      for_each_field_of(call, [&](Field& field) { fields_.push_back(field.shared_from_this()); });
    }
    for (std::size_t at = 0; at < copies_.size(); ++at) {
      calls_.push_back(copies_[at]);
    }
  }

  ~UserSchedule() { copies_.erase_front(copies_.size()); }
  UserSchedule(const UserSchedule&) = delete;
  UserSchedule& operator=(const UserSchedule&) = delete;

  [[nodiscard]] const schedules::Schedule& model() const noexcept { return model_; }

  schedules::Schedule& to_change() noexcept {
    arranged_.reset();
    return model_;
  }

  [[nodiscard]] std::size_t find(const grid::loop& which) const {
    return which.kernel.empty() ? model_.loop_numbered(which.number)
                                : model_.loop_with(which.kernel);
  }

  void optimise() { to_change().replace(domain_.choose(calls_)); }

  void run() { run_unchecked(calls_); }

  void run(std::span<const Call> calls) {
    if (&one_domain_of(calls) != &domain_) {
      throw error("a schedule cannot run with the fields of another grid");
    }
    require_same_parts(calls);
    run_unchecked(calls);
  }

 private:
  void run_unchecked(std::span<const Call> calls) {
    if (domain_.is_plain) {
      domain_.invoke(calls);
      return;
    }
    if (!arranged_) {
      arranged_ = std::make_shared<schedules::Arrangement>(model_.current());
    }
    domain_.run(calls, arranged_);
  }

  /// Legality was judged by which arguments were the same.
  void require_same_parts(std::span<const Call> calls) const {
    const schedules::Algorithm& algorithm = model_.algorithm();
    if (!std::ranges::equal(calls, calls_, {}, &Call::kernel, &Call::kernel)) {
      throw error("a schedule runs only the kernels that it was made with, in the same order");
    }
    Numbering number_of;
    for (std::size_t call = 0; call < calls.size(); ++call) {
      const std::vector<schedules::Access>& accesses = algorithm.calls[call].accesses;
      for (std::size_t at = 0; at < accesses.size(); ++at) {
        if (number_of(calls[call].operands[at]) != accesses[at].datum) {
          throw error("a schedule's arguments must repeat as they did when it was made, but what " +
                      algorithm.calls[call].kernel + " now has in place of " +
                      algorithm.names[accesses[at].datum] + " does not");
        }
      }
    }
  }

  Domain& domain_;
  schedules::Schedule model_;
  std::vector<std::shared_ptr<Field>> fields_;  // They keep the domain alive too.
  CallList copies_;
  std::vector<Call> calls_;
  Domain::Arranged arranged_;  // The model's current one, or null.
};

}  // namespace heddle::grids

namespace heddle::grid {

schedule::schedule(std::span<const detail::call> calls)
    : state_(std::make_unique<grids::UserSchedule>(calls)) {}

schedule::schedule(schedule&&) noexcept = default;
schedule& schedule::operator=(schedule&&) noexcept = default;
schedule::~schedule() = default;

grids::UserSchedule& schedule::state() const {
  if (!state_) {
    throw error("a schedule was used after it had been moved from");
  }
  return *state_;
}

void schedule::run() const { state().run(); }

void schedule::run_with(std::span<const detail::call> calls) const { state().run(calls); }

std::string schedule::view() const {
  return schedules::view(state().model().algorithm(), state().model().current());
}

schedule& schedule::fuse(const loop& first, const loop& last, stencils across) {
  state().to_change().fuse(state().find(first), state().find(last), across == stencils::overlap);
  return *this;
}

schedule& schedule::reorder(const loop& moved, int number) {
  state().to_change().reorder(state().find(moved), state().find(number));
  return *this;
}

schedule& schedule::tile(const loop& which, int x, int y) {
  state().to_change().tile(state().find(which), x, y);
  return *this;
}

schedule& schedule::tile_steps(int runs) {
  state().to_change().tile_steps(runs);
  return *this;
}

schedule& schedule::colour(const loop& which) {
  state().to_change().colour(state().find(which));
  return *this;
}

schedule& schedule::compute_in_halo(const loop& which, int depth) {
  state().to_change().compute_in_halo(state().find(which), depth);
  return *this;
}

schedule& schedule::place_on(const loop& which, processor kind) {
  state().to_change().place(state().find(which), kind);
  return *this;
}

schedule& schedule::optimise() {
  state().optimise();
  return *this;
}

schedule& schedule::undo() {
  state().to_change().undo();
  return *this;
}

}  // namespace heddle::grid
