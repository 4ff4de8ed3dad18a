#include "grid/staggered/pass.hpp"

#include <heddle/scope.hpp>
#include <set>
#include <thread>

#include "grid/staggered/staggered.hpp"

namespace heddle::grids {
namespace {

bool is_clean(const GridField& field, Parts parts, const Reach& need) {
  const auto covers = [&](Parts part, const Reach& clean) {
    return (parts & part) == 0 || (clean | need) == clean;
  };
  return covers(core, field.clean.of_core) && covers(rim, field.clean.of_rim);
}

class Pass {
 public:
  Pass(Staggered& grid, const Sweep& sweep, const CallList& calls,
       std::span<GridField* const> fields)
      : grid_(grid), sweep_(sweep), batch_(sweep.batch), calls_(calls), fields_(fields) {}

  void run() {
    bind_planes();
    start_exchanges();
    for (const Reduction& each : batch_.reductions) {
      reductions_.add(calls_[each.call], each.operand);
    }
    run_tiles();
    publish_fields();
    reductions_.finish(grid_.nodes);
  }

 private:
  /// A new field that is written whole need not be zeroed first.
  [[nodiscard]] bool can_start_unset(const Output& output) const {
    return !fields_[output.field]->has_plane() && output.written == grid_.geometry.all_points();
  }

  void bind_planes() {
    planes_.resize(batch_.buffers.size());
    std::vector<const Plane*> outputs(fields_.size());
    for (const Output& output : batch_.outputs) {
      GridField& field = *fields_[output.field];
      const bool keeps_plane = output.is_in_place && !can_start_unset(output);
      spares_.push_back(keeps_plane ? nullptr : grid_.store.take_spare(field.shape));
      outputs[output.field] = keeps_plane ? &field.plane() : spares_.back().get();
    }
    for (std::size_t at = 0; at < planes_.size(); ++at) {
      const Buffer& buffer = batch_.buffers[at];
      if (buffer.home == Buffer::Home::output) {
        planes_[at] = outputs[buffer.field];
      } else if (buffer.home == Buffer::Home::input && buffer.read != 0) {
        planes_[at] = &fields_[buffer.field]->plane();
      }
    }
  }

  /// Along an axis that is not split, a halo is a rank's own copy, made as its exchange starts.
  [[nodiscard]] Reach from_other_ranks(const Reach& need) const {
    const Geometry& geometry = grid_.geometry;
    const Reach along_x = geometry.x.nodes > 1 ? Reach{need.west, need.east} : Reach{};
    const Reach along_y = geometry.y.nodes > 1 ? Reach{0, 0, need.south, need.north} : Reach{};
    return along_x + along_y;
  }

  /// No tile may write to a plane that is being sent.
  void start_exchanges() {
    const int depth = batch_.tiling.halo_depth;
    std::vector<transfer> of_overwritten;
    for (const Buffer& buffer : batch_.buffers) {
      if (buffer.home != Buffer::Home::input || buffer.read == 0) {
        continue;
      }
      GridField& field = *fields_[buffer.field];
      const Reach need = buffer.need + Reach{depth, depth, depth, depth};
      const std::optional<Reach> depths = dirty_halos(field, buffer.read, need);
      transfer started = depths ? start_exchange(field, *depths) : transfer();
      const auto output = std::ranges::find(batch_.outputs, buffer.field, &Output::field);
      if (started.test()) {
        continue;
      }
      if (output != batch_.outputs.end() && output->is_in_place) {
        of_overwritten.push_back(std::move(started));
      } else {
        awaited_ = awaited_ | from_other_ranks(buffer.need);
        exchanges_.push_back(std::move(started));
      }
    }
    await_halos(of_overwritten);
  }

  /// Those that need no halo go first, while the halos are on their way.
  void run_tiles() {
    const Rectangle owned = grid_.geometry.owned();
    const auto is_inner = [&](const Rectangle& tile) { return owned.holds(tile.grown(awaited_)); };
    if (exchanges_.empty()) {
      run_each([](const Rectangle&) { return true; });
      return;
    }
    run_each(is_inner);
    await_halos(exchanges_);
    exchanges_.clear();
    run_each(std::not_fn(is_inner));
  }

  /// In the alphabet's order, so that passes which start within a time step are still one kind.
  [[nodiscard]] std::string kernels_text() const {
    std::set<const Kernel*> kernels;
    for (const Step& step : batch_.steps) {
      if (step.kind == Step::Kind::kernel) {
        kernels.insert(calls_[step.index].kernel);
      }
    }
    std::set<std::string> names;
    std::ranges::transform(kernels, std::inserter(names, names.end()),
                           [](const Kernel* kernel) { return name_of(*kernel); });
    std::string text = "grid tile";
    for (const std::string& name : names) {
      text += (name == *names.begin() ? ": " : ", ") + name;
    }
    return text;
  }

  void run_each(const auto& is_chosen) {
    if (sweep_.tiles.size() == 1 && !grid_.is_traced) {
      if (is_chosen(sweep_.tiles.front())) {
        run_tile(sweep_.tiles.front());
      }
      return;
    }
    const std::string label = grid_.is_traced ? kernels_text() : "grid tile";
    scope tasks;
    for (const Rectangle& tile : sweep_.tiles) {
      if (is_chosen(tile)) {
        tasks.spawn(options{.label = label}, [this, &tile] { run_tile(tile); });
      }
    }
    tasks.wait();
  }

  void run_tile(const Rectangle& tile) {
    std::vector<Accumulator> parts = reductions_.fresh();
    sweep_.run(tile, {calls_, planes_, grid_.store.zeros()}, parts);
    reductions_.merge(parts);
    // Messages move only while the thread that started them looks.
    if (std::this_thread::get_id() == caller_) {
      std::erase_if(exchanges_, [](transfer& each) { return each.test(); });
    }
  }

  void publish_fields() {
    const int depth = batch_.tiling.halo_depth;
    const Reach computed{depth, depth, depth, depth};
    for (std::size_t at = 0; at < batch_.outputs.size(); ++at) {
      const Output& output = batch_.outputs[at];
      GridField& field = *fields_[output.field];
      if (spares_[at]) {
        field.clean = {computed, computed};
        if (auto old = field.move_to(std::move(spares_[at]))) {
          grid_.store.give_back(std::move(old));
        }
      }
      field.clean.set(output.written, computed);
    }
  }

  Staggered& grid_;
  const Sweep& sweep_;
  const Batch& batch_;
  const CallList& calls_;
  std::span<GridField* const> fields_;
  const std::thread::id caller_ = std::this_thread::get_id();

  std::vector<const Plane*> planes_;            // By buffer.
  std::vector<std::unique_ptr<Plane>> spares_;  // By output.
  std::vector<transfer> exchanges_;
  Reach awaited_{};
  Reductions reductions_;
};

}  // namespace

/// With what is clean already, since the corners between the two are not.
std::optional<Reach> dirty_halos(const GridField& field, Parts parts, const Reach& need) {
  const Reach wanted = field.grid.geometry.in_halos(need);
  if (is_clean(field, parts, wanted)) {
    return std::nullopt;
  }
  const bool is_all_zeros = depth_of(field.clean.of_core) > field.grid.store.margin();
  return field.grid.geometry.in_halos(is_all_zeros ? wanted : wanted | field.clean.of_core);
}

transfer start_exchange(GridField& field, const Reach& depths) {
  const bool rim_is_deeper = (field.clean.of_rim | depths) == field.clean.of_rim;
  field.clean.set(rim_is_deeper ? core : core | rim, depths);
  ++field.grid.totals.exchanges;
  return field.grid.store.start_exchange(field.plane(), depths);
}

void run_pass(Staggered& grid, const Sweep& sweep, const CallList& calls,
              std::span<GridField* const> fields) {
  ++grid.totals.loops;
  Pass(grid, sweep, calls, fields).run();
}

}  // namespace heddle::grids
