#include "grid/staggered/staggered.hpp"

#include <unistd.h>

#include <heddle/error.hpp>

#include "grid/staggered/pass.hpp"
#include "sched/roster.hpp"

namespace heddle::grids {
namespace {

double fast_cache_bytes() {
  const long own = std::max(sysconf(_SC_LEVEL2_CACHE_SIZE), 256L << 10);
#ifdef __x86_64__
  // Its third level serves a few cores at nearly the second's rate, with about 4 MB for each.
  if (__builtin_cpu_is("amd")) {
    return static_cast<double>(std::max(own, 4L << 20));
  }
#endif
  return static_cast<double>(own);
}

Machine machine_of(const node_grid& nodes) {
  return nodes.broadcast(Machine{static_cast<int>(sched::planned_workers()), fast_cache_bytes()});
}

int deepest_stencil(std::span<const Call> calls) {
  Reach all;
  for (const Call& call : calls) {
    for (const Operand& operand : call.kernel->operands) {
      all = all | operand.around;
    }
  }
  return depth_of(all);
}

}  // namespace

Staggered::Staggered(const grid::grid_shape& shape, const node_grid& ranks)
    : Domain(ranks),
      geometry(shape, ranks),
      store(geometry),
      planner_(geometry, store, machine_of(ranks)) {}

void Staggered::check(const Call& call) const {
  if ((call.kernel->staggers >> static_cast<unsigned>(geometry.shape.offset) & 1U) == 0) {
    throw error("the kernel " + name_of(*call.kernel) + " is not for a grid whose offset is " +
                (geometry.x.faces_are_low ? "south_west" : "north_east"));
  }
}

std::string Staggered::space_of(const Call& call) const {
  constexpr std::array regions{"internal ", "external ", "all "};
  const PointKind kind = grid_field_of(call, lead_of(*call.kernel)).shape.kind;
  const char letter = "TUVF"[(kind.is_on_x_face ? 1 : 0) + (kind.is_on_y_face ? 2 : 0)];
  return regions.at(static_cast<std::size_t>(call.kernel->region)) + std::string{letter} +
         (call.kernel->visits == Item::column ? " columns" : " points");
}

int Staggered::deepest_halo() const noexcept { return 64; }

void Staggered::invoke(std::span<const Call> calls) {
  if (is_plain) {
    static const Arranged one_loop =
        std::make_shared<schedules::Arrangement>(schedules::Arrangement{{{.calls = {0}}}});
    for (const Call& call : calls) {
      run({&call, 1}, one_loop);
    }
    return;
  }
  run_device_queue();
  if (arrangement_) {
    wait();
    arrangement_.reset();
  }
  for (const Call& call : calls) {
    queue_.push_back(call);
  }
  if (any_reduces(calls)) {
    wait();
  }
  while (queue_.size() >= Planner::full_queue) {
    run_queue(false);
  }
}

void Staggered::run(std::span<const Call> calls, const Arranged& arrangement) {
  if (std::ranges::count(arrangement->loops, processor::cuda, &schedules::Loop::place) > 0) {
    run_apart(calls, *arrangement);
    return;
  }
  run_device_queue();
  if (arrangement_ != arrangement) {
    wait();
    arrangement_ = arrangement;
  }
  for (const schedules::Loop& loop : arrangement->loops) {
    for (const std::size_t call : loop.calls) {
      queue_.push_back(calls[call]);
    }
  }
  if (queue_.size() >= calls.size() * static_cast<std::size_t>(arrangement->runs_in_tile)) {
    wait();
  }
}

void Staggered::run_apart(std::span<const Call> calls, const schedules::Arrangement& arrangement) {
  for (const schedules::Loop& loop : arrangement.loops) {
    const std::vector<Call> its_calls = calls_of(loop, calls);
    if (loop.place == processor::cpu) {
      run(calls, std::make_shared<schedules::Arrangement>(schedules::Arrangement{{loop}}));
      wait();
      continue;
    }
    if (const int depth = deepest_stencil(its_calls); !queue_.empty() || depth > store.margin()) {
      wait();
      widen(depth);
    }
    queue_for_device(its_calls);
  }
}

schedules::Arrangement Staggered::choose(std::span<const Call> calls) {
  return planner_.arrange(calls);
}

void Staggered::wait() {
  run_device_queue();
  if (!queue_.empty()) {
    run_queue(true);
  }
}

/// Halos that are deeper than the planes' margins move every field to a wider one.
void Staggered::widen(int depth) {
  if (depth <= store.margin()) {
    return;
  }
  planner_.forget();
  const int old_margin = store.margin();
  std::vector<std::pair<GridField*, std::unique_ptr<Plane>>> moves;
  try {
    store.widen(depth);
    for (GridField* field : stored_fields) {
      moves.emplace_back(field, store.take_zeroed(field->shape));
    }
  } catch (...) {
    store.widen(old_margin);
    throw;
  }
  for (auto& [field, wider] : moves) {
    store.copy(field->plane(), *wider);
    field->move_to(std::move(wider));
    field->clean = {};
  }
}

const Plan& Staggered::plan_with_room(const Demand& demand) {
  const Plan& plan = planner_.plan_for(demand);
  if (plan.deepest <= store.margin()) {
    return plan;
  }
  widen(plan.deepest);
  return plan_with_room(demand);
}

/// If a kernel throws, the rest of the queue goes with it.
void Staggered::run_queue(bool takes_all) {
  try {
    const Plan& plan = plan_with_room({queue_, arrangement_.get(), takes_all});
    for (const Sweep& pass : plan.passes) {
      run_pass(*this, pass, queue_, planner_.fields());
    }
    drop_front(plan.calls);
  } catch (...) {
    drop_front(queue_.size());
    throw;
  }
}

void Staggered::drop_front(std::size_t calls) noexcept {
  queue_.erase_front(calls);
  drop_retired();
}

}  // namespace heddle::grids

namespace heddle::grid {

using grids::Staggered;

staggered_grid::staggered_grid(const grid_shape& shape)
    : staggered_grid(shape, grids::Domain::whole_job()) {}

staggered_grid::staggered_grid(const grid_shape& shape, const node_grid& ranks)
    : domain(std::make_shared<Staggered>(shape, ranks)) {}

const grid_shape& staggered_grid::shape() const noexcept {
  return static_cast<const Staggered&>(*Staggered::of(*this)).geometry.shape;
}

any_field::any_field(const staggered_grid& on, detail::point_kind kind, label given)
    : state_(share(std::make_unique<grids::GridField>(
                       static_cast<Staggered&>(*Staggered::of(on)), kind,
                       grids::Label{given.type, std::move(given.name), std::move(given.units)}),
                   Staggered::of(on))) {}

void any_field::assign_rows(const std::function<void(std::byte*, interval, int, int)>& fill) {
  static_cast<grids::GridField&>(grids::Field::of(*this)).assign_rows(fill);
}

}  // namespace heddle::grid
