#include "grid/staggered/plans.hpp"

#include <numeric>

namespace heddle::grids {
namespace {

constexpr std::size_t most_plans = 128;
/// The calls after these are for looking ahead.
constexpr std::size_t most_in_pass = Planner::full_queue * 2 / 3;

Liveness live_before(const SketchedCall& call, Liveness live) {
  for (const bool reads : {false, true}) {
    for (std::size_t at = 0; at < call.fields.size(); ++at) {
      const Use how = call.kernel->operands[at].how;
      if (!reads && how == Use::write) {
        live[call.fields[at]] &= ~call.visited;
      } else if (reads && (how == Use::read || how == Use::update)) {
        live[call.fields[at]] = core | rim;
      }
    }
  }
  return live;
}

int deepest_need(const Plan& plan) {
  int deepest = 0;
  for (const Sweep& pass : plan.passes) {
    for (const Buffer& buffer : pass.batch.buffers) {
      deepest = std::max(deepest, depth_of(buffer.need) + pass.batch.tiling.halo_depth);
    }
  }
  return deepest;
}

}  // namespace

/// Numbers the fields, and makes the key.
void Planner::describe(const Demand& demand) {
  fields_.clear();
  key_.assign({demand.takes_all ? 1U : 0U, demand.queue.size()});
  for (std::size_t index = 0; index < demand.queue.size(); ++index) {
    const Call call = demand.queue[index];
    key_.push_back(reinterpret_cast<std::uintptr_t>(call.kernel));
    for (std::size_t at = 0; at < call.kernel->operands.size(); ++at) {
      if (call.kernel->operands[at].is_field()) {
        GridField& field = grid_field_of(call, at);
        if (field.number >= fields_.size() || fields_[field.number] != &field) {
          field.number = fields_.size();
          fields_.push_back(&field);
        }
        key_.push_back((2 * field.number) + (field.is_retired ? 1 : 0));
      }
    }
  }
  if (demand.arrangement != nullptr) {
    for (const schedules::Loop& loop : demand.arrangement->loops) {
      for (const int setting :
           {static_cast<int>(loop.calls.size()), loop.tile_x, loop.tile_y, loop.halo_depth}) {
        key_.push_back(static_cast<std::uintptr_t>(setting));
      }
    }
  }
}

Sketch Planner::sketch_of(const CallList& queue) const {
  Sketch sketch{.calls = {}, .shapes = {}, .live = std::vector<Liveness>(queue.size() + 1)};
  for (const GridField* field : fields_) {
    sketch.shapes.push_back(field->shape);
    sketch.live.back().push_back(field->is_retired ? 0 : core | rim);
  }
  for (std::size_t index = 0; index < queue.size(); ++index) {
    sketch.calls.push_back(sketched_call(queue[index], geometry_));
  }
  for (std::size_t index = queue.size(); index-- > 0;) {
    sketch.live[index] = live_before(sketch.calls[index], sketch.live[index + 1]);
  }
  return sketch;
}

Plan Planner::automatic(const Sketch& sketch, bool takes_all) const {
  Plan plan;
  const std::size_t count = sketch.calls.size();
  const std::size_t most = takes_all ? count : most_in_pass;
  while (plan.calls < most) {
    const std::size_t first = plan.calls;
    const Question question{first, 1, std::min(count - first, most_in_pass), store_.margin()};
    const Choice choice = choose_pass(sketch, geometry_, machine_, question);
    if (first + choice.calls > most) {
      break;
    }
    plan.calls += choice.calls;
    const Tiling tiling = tiling_of(geometry_, choice.tile, 0);
    plan.passes.emplace_back(
        make_batch(sketch, geometry_, first, plan.calls, sketch.live[plan.calls], tiling),
        choice.tile, geometry_, store_);
  }
  return plan;
}

/// The queue has the loops' calls in their order, for one run or for several. Each loop stores all
/// that it writes.
Plan Planner::arranged(const Sketch& sketch, const schedules::Arrangement& arrangement) const {
  Plan plan;
  const Liveness everything(sketch.shapes.size(), core | rim);
  for (const schedules::Loop& loop : arrangement.loops) {
    const std::size_t first = plan.calls;
    const std::size_t calls =
        arrangement.loops.size() == 1 ? sketch.calls.size() : loop.calls.size();
    const TileSize tile =
        loop.tile_x > 0 ? TileSize{loop.tile_x, loop.tile_y}
                        : choose_pass(sketch, geometry_, machine_, {first, calls, calls, 0}).tile;
    plan.calls += calls;
    const Tiling tiling = tiling_of(geometry_, tile, loop.halo_depth);
    plan.passes.emplace_back(make_batch(sketch, geometry_, first, plan.calls, everything, tiling),
                             tile, geometry_, store_);
  }
  return plan;
}

const Plan& Planner::plan_for(const Demand& demand) {
  describe(demand);
  if (const auto found = plans_.find(key_); found != plans_.end()) {
    return found->second;
  }
  if (plans_.size() == most_plans) {
    plans_.clear();
  }
  const Sketch sketch = sketch_of(demand.queue);
  Plan plan = demand.arrangement != nullptr ? arranged(sketch, *demand.arrangement)
                                            : automatic(sketch, demand.takes_all);
  plan.deepest = deepest_need(plan);
  return plans_.emplace(key_, std::move(plan)).first->second;
}

schedules::Arrangement Planner::arrange(std::span<const Call> calls) {
  const bool ends_each_run = any_reduces(calls);
  CallList queue;
  do {
    std::ranges::for_each(calls, [&](const Call& call) { queue.push_back(call); });
  } while (!ends_each_run && queue.size() < full_queue);
  describe({queue, nullptr, true});
  const Sketch sketch = sketch_of(queue);
  queue.erase_front(queue.size());

  schedules::Arrangement made;
  for (std::size_t first = 0; first < calls.size();) {
    const std::size_t most =
        first == 0 ? std::min(sketch.calls.size(), most_in_pass) : calls.size() - first;
    const Choice choice =
        choose_pass(sketch, geometry_, machine_, {first, 1, most, store_.margin()});
    schedules::Loop& loop = made.loops.emplace_back();
    loop.calls.resize(std::min(choice.calls, calls.size()));
    std::iota(loop.calls.begin(), loop.calls.end(), first);
    loop.is_overlapped = choice.calls > 1;
    loop.tile_x = choice.tile.x;
    loop.tile_y = choice.tile.y;
    made.runs_in_tile = std::max(static_cast<int>(choice.calls / calls.size()), 1);
    first += loop.calls.size();
  }
  return made;
}

}  // namespace heddle::grids
