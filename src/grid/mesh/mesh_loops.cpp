#include "grid/mesh/mesh_loops.hpp"

#include <algorithm>
#include <heddle/loops.hpp>
#include <heddle/settings.hpp>

#include "grid/accumulator.hpp"
#include "grid/mesh/mesh.hpp"

namespace heddle::grids {
namespace {

/// Fused kernels take turns at so many dofs, which stay in the first cache. It is a whole number of
/// vectors.
constexpr int dofs_at_a_time = 512;
constexpr int least_dofs_in_task = 16 * dofs_at_a_time;

/// Some dofs in a row, through one kernel. `counted` of them are the rank's own.
class DofRunner {
 public:
  void run(const Call& call, int first, int count, int counted, Accumulator*& totals) {
    static const std::size_t instructions = best_instructions();
    const std::size_t reductions = bind(call, first);
    const int wide = count - (count % call.kernel->lanes);
    const grid::detail::frame frame;
    if (wide > 0) {
      call.kernel->wide_rows[instructions]({rows_.data(), call.scalars, &frame, 0, wide}, 0, 1);
    }
    call.kernel->narrow_rows({rows_.data(), call.scalars, &frame, wide, count}, 0, 1);
    for (const Values& each : std::span(values_).first(reductions)) {
      (totals++)->add(std::span(each.all).first(static_cast<std::size_t>(counted)));
    }
  }

 private:
  struct alignas(64) Values {
    std::array<double, dofs_at_a_time> all;
  };

  /// Returns the number of reductions.
  std::size_t bind(const Call& call, int first) {
    const std::span<const Operand> operands = call.kernel->operands;
    values_.resize(std::max(values_.size(), operands.size()));
    starts_.resize(operands.size());
    rows_.clear();
    std::size_t reductions = 0;
    for (std::size_t at = 0; at < operands.size(); ++at) {
      std::byte*& start = starts_[at];
      if (operands[at].is_field()) {
        const MeshField& field = mesh_field_of(call, at);
        start = field.bytes().data() + (static_cast<std::size_t>(first) * size_of(field.type));
      } else {
        start = reinterpret_cast<std::byte*>(values_[reductions++].all.data());
      }
      rows_.insert(rows_.end(), operands[at].how == Use::update ? 2 : 1, {&start, 0});
    }
    return reductions;
  }

  std::vector<std::byte*> starts_;
  std::vector<grid::detail::rows> rows_;
  std::vector<Values> values_;
};

void run_dofs(std::span<const Call> calls, int level, Reductions& reductions) {
  const Space& space = mesh_field_of(calls.front(), lead_of(*calls.front().kernel)).space;
  const int count = space.dofs_up_to(level);
  const int pieces = std::clamp(count / least_dofs_in_task, 1, 4 * worker_count());
  const auto start_of = [&](std::int64_t piece) {
    const int start = static_cast<int>(count * piece / pieces);
    return piece < pieces ? start - (start % dofs_at_a_time) : count;
  };
  parallel_for(0, pieces, [&](int piece) {
    thread_local DofRunner runner;
    std::vector<Accumulator> parts = reductions.fresh();
    const int past = start_of(piece + 1);
    for (int first = start_of(piece); first < past; first += dofs_at_a_time) {
      const int here = std::min(dofs_at_a_time, past - first);
      Accumulator* next = parts.data();
      for (const Call& call : calls) {
        runner.run(call, first, here, std::clamp(space.dofs_up_to(owned_level) - first, 0, here),
                   next);
      }
    }
    reductions.merge(parts);
  });
}

class ItemLoop {
 public:
  ItemLoop(Mesh& mesh, std::span<const Call> calls, int level)
      : calls_(calls),
        kind_(calls.front().kernel->visits),
        part_(mesh.part),
        route_(mesh.part.route(kind_, level)),
        frame_(mesh.part.frame()) {
    std::ranges::for_each(calls, [this](const Call& call) { bind(call); });
  }

  /// A stage starts when the one before has ended, so only the first can overlap the exchanges.
  void run(bool is_parallel, bool is_ordered, std::vector<transfer>& exchanges) const {
    const std::size_t early = exchanges.empty() ? 0 : is_ordered ? 1 : route_.stages.size();
    for (std::size_t stage = 0; stage < std::min(early, route_.stages.size()); ++stage) {
      run_stage(stage, is_parallel, &Route::Patch::needs_no_halo);
      std::erase_if(exchanges, [](transfer& each) { return each.test(); });
    }
    await_halos(exchanges);
    for (std::size_t stage = 0; stage < route_.stages.size(); ++stage) {
      run_stage(stage, is_parallel,
                [&](const Route::Patch& patch) { return stage >= early || !patch.needs_no_halo; });
    }
  }

  void fold_into(Reductions& reductions) const {
    std::vector<Accumulator> parts = reductions.fresh();
    for (std::size_t at = 0; at < parts.size(); ++at) {
      parts[at].add(std::span(values_[at]).first(part_.owned_items(kind_)));
    }
    reductions.merge(parts);
  }

 private:
  void bind(const Call& call) {
    for (std::size_t at = 0; at < call.kernel->operands.size(); ++at) {
      if (call.kernel->operands[at].is_field()) {
        const MeshField& field = mesh_field_of(call, at);
        operands_.push_back(
            {field.bytes().data(), field.space.map.data(), field.space.signs.data()});
      } else {
        double* const values = values_.emplace_back(part_.items(kind_)).data();
        operands_.push_back({reinterpret_cast<std::byte*>(values), nullptr, nullptr});
      }
    }
  }

  void run_stage(std::size_t stage, bool is_parallel, const auto& is_chosen) const {
    const std::vector<Route::Patch>& patches = route_.stages[stage];
    const auto run_if_chosen = [&](const Route::Patch& patch) {
      if (std::invoke(is_chosen, patch)) {
        run_patch(patch);
      }
    };
    if (is_parallel) {
      parallel_for(0, patches.size(), [&](std::size_t at) { run_if_chosen(patches[at]); });
    } else {
      std::ranges::for_each(patches, run_if_chosen);
    }
  }

  void run_patch(const Route::Patch& patch) const {
    static const std::size_t instructions = best_instructions();
    const grid::detail::mapped* operands = operands_.data();
    for (const Call& call : calls_) {
      call.kernel->items[instructions]({operands, call.scalars, &frame_},
                                       route_.items.data() + patch.first, patch.count);
      operands += call.kernel->operands.size();
    }
  }

  std::span<const Call> calls_;
  Item kind_;
  const Part& part_;
  const Route& route_;
  grid::detail::mesh_frame frame_;
  std::vector<grid::detail::mapped> operands_;
  std::vector<std::vector<double>> values_;  // For each reduction, by item.
};

}  // namespace

void Coverage::for_each_field(const auto& visit) const {
  for (const Call& call : calls_) {
    for (const bool is_read : {true, false}) {
      for (std::size_t at = 0; at < call.kernel->operands.size(); ++at) {
        const Operand& operand = call.kernel->operands[at];
        if (operand.is_field() && is_read == (operand.how == Use::read)) {
          visit(mesh_field_of(call, at), operand);
        }
      }
    }
  }
}

void Coverage::for_each_input(const auto& visit) const {
  std::vector<const MeshField*> replaced;
  for_each_field([&](MeshField& field, const Operand& operand) {
    if (operand.how == Use::write && !operand.is_shared) {
      replaced.push_back(&field);
    } else if (std::ranges::count(replaced, &field) == 0) {
      visit(field, operand);
    }
  });
}

/// A loop over dofs also takes those that its cells have from other ranks, if that costs no
/// exchange.
Coverage::Coverage(std::span<const Call> calls, int depth)
    : level(depth), calls_(calls), visits_(calls.front().kernel->visits), depth_(depth) {
  for_each_field([&](const MeshField& field, const Operand& operand) {
    if (operand.is_shared && operand.how != Use::read) {
      shares_dofs = true;
      level = field.space.element.is_continuous() ? depth + 1 : level;
    }
  });
  if (visits_ == Item::dof && depth == 0) {
    for_each_input(
        [&](const MeshField& field, auto) { level = std::min(level, field.clean_level()); });
  }
}

std::vector<std::pair<MeshField*, int>> Coverage::dirty_fields() const {
  std::vector<std::pair<MeshField*, int>> dirty;
  for_each_input([&](MeshField& field, const Operand& operand) {
    int need = level + (visits_ == Item::edge || operand.around != Reach{} ? 1 : 0);
    if (operand.how == Use::write || operand.how == Use::increment) {
      need = depth_ > 0 ? depth_ : owned_level;  // The kernel cannot look at it.
    }
    const auto found = std::ranges::find(dirty, &field, &std::pair<MeshField*, int>::first);
    if (found != dirty.end()) {
      found->second = std::max(found->second, need);
    } else if (field.clean_level() < need) {
      dirty.emplace_back(&field, need);
    }
  });
  return dirty;
}

bool Coverage::writes(const MeshField* field) const {
  bool is_written = false;
  for_each_field([&](const MeshField& each, const Operand& operand) {
    is_written |= &each == field && operand.how != Use::read;
  });
  return is_written;
}

void Coverage::mark_results() const {
  for_each_field([&](MeshField& field, const Operand& operand) {
    if (operand.how == Use::increment || (operand.how == Use::write && operand.is_shared)) {
      const int complete = field.space.element.is_continuous() ? level - 1 : level;
      field.set_clean_level(std::min(field.clean_level(), complete));
    } else if (operand.how != Use::read) {
      field.set_clean_level(level);
    }
  });
}

void run_loop(Mesh& mesh, std::span<const Call> calls, LoopManner manner) {
  ++mesh.totals.loops;
  const bool is_of_dofs = calls.front().kernel->visits == Item::dof;
  const Coverage coverage(calls, manner.halo_depth);
  std::vector<transfer> exchanges;
  for (const auto& [field, level] : coverage.dirty_fields()) {
    exchanges.push_back(field->start_exchange(level));
    if (is_of_dofs || coverage.writes(field)) {
      exchanges.back().wait();
    }
  }
  coverage.mark_results();
  Reductions reductions;
  std::ranges::for_each(calls, [&](const Call& call) { reductions.add_all_of(call); });
  if (is_of_dofs) {
    run_dofs(calls, coverage.level, reductions);
  } else {
    const ItemLoop loop(mesh, calls, coverage.level);
    loop.run(manner.is_coloured || !coverage.shares_dofs, coverage.shares_dofs, exchanges);
    loop.fold_into(reductions);
  }
  reductions.finish(mesh.nodes);
}

}  // namespace heddle::grids
