// Every write makes a new buffer, so only true dependences remain, and a copy is a second name. A
// kernel may write the core or the rim alone. A field's version therefore has a source for each,
// and the two come together only when something reads across them.
#include "grid/staggered/batch.hpp"

#include <optional>
#include <ranges>

namespace heddle::grids {
namespace {

using Home = Buffer::Home;

struct Version {
  std::size_t core;
  std::size_t rim;
};

class BatchMaker {
 public:
  BatchMaker(const Sketch& sketch, const Geometry& geometry, Tiling tiling)
      : sketch_(sketch), geometry_(geometry), versions_(sketch.shapes.size()) {
    batch_.tiling = tiling;
  }

  void add_call(std::size_t index) {
    const SketchedCall& call = sketch_.calls[index];
    if (call.kernel->is_copy) {
      const Version copied = version_of(call.fields[1]).now;
      version_of(call.fields[0]).now = copied;
    } else if (call.visited != 0) {
      add_kernel(call, index);
    }
  }

  Batch finish(const Liveness& live) {
    for (std::size_t field = 0; field < versions_.size(); ++field) {
      if (versions_[field]) {
        add_output(field, live[field]);
      }
    }
    find_needs();
    for (Output& output : batch_.outputs) {
      settle(output, live[output.field]);
    }
    find_needs();  // Again, for the copies that settling has added.
    for (const Output& output : batch_.outputs) {
      write_directly(output);
    }
    return std::move(batch_);
  }

 private:
  struct History {
    std::size_t input;
    Version now;
  };

  /// What has been put in a buffer so far.
  struct Contents {
    Parts parts;
    std::size_t rim_from;
  };

  std::size_t add_buffer(Home home, Shape shape, Parts filled, std::size_t field = 0) {
    batch_.buffers.push_back({home, shape, field});
    contents_.push_back({filled, contents_.size()});
    return batch_.buffers.size() - 1;
  }

  History& version_of(std::size_t field) {
    if (!versions_[field]) {
      const std::size_t input =
          add_buffer(Home::input, sketch_.shapes[field], core | rim | beyond, field);
      versions_[field] = {input, {input, input}};
    }
    return *versions_[field];
  }

  void add_copy(std::size_t from, std::size_t to, Parts part) {
    batch_.steps.push_back({Step::Kind::copy,
                            batch_.buffers[to].shape.kind,
                            part,
                            {{from, false, part}, {to, true, part}}});
    contents_[to].parts |= part;
    if ((part & rim) != 0) {
      contents_[to].rim_from = from;
    }
  }

  /// A buffer with these parts of a field. It fills the gaps in the core's own, if it can.
  std::size_t assemble(std::size_t field, Parts wanted) {
    Version& version = version_of(field).now;
    const Shape shape = sketch_.shapes[field];
    std::size_t buffer = (wanted & core) != 0 ? version.core : version.rim;
    const bool has_rim = (contents_[buffer].parts & rim) != 0;
    const bool has_this_rim =
        has_rim && (buffer == version.rim || contents_[buffer].rim_from == version.rim);
    if ((wanted & rim) != 0 && !has_this_rim) {
      if (has_rim) {
        buffer = add_buffer(Home::scratch, shape, 0);
        add_copy(std::exchange(version.core, buffer), buffer, core);
      }
      add_copy(version.rim, buffer, rim);
    }
    if ((wanted & ~contents_[buffer].parts & beyond) != 0) {
      batch_.steps.push_back({Step::Kind::clear, shape.kind, beyond, {{buffer, true, beyond}}});
      contents_[buffer].parts |= beyond;
    }
    return buffer;
  }

  BufferUse reading(const SketchedCall& call, std::size_t operand) {
    const std::size_t field = call.fields[operand];
    const Reach around = flat(call.kernel->operands[operand].around);
    const Parts parts =
        geometry_.touched(call.visited, call.kind, around, sketch_.shapes[field].kind);
    return {assemble(field, parts), false, parts, around};
  }

  /// Every operand is read as it was before the kernel, so the versions change last.
  void add_kernel(const SketchedCall& call, std::size_t index) {
    Step step{Step::Kind::kernel, call.kind, call.visited, {}, index};
    std::vector<std::pair<std::size_t, std::size_t>> results;
    for (std::size_t at = 0; at < call.fields.size(); ++at) {
      const Operand& operand = call.kernel->operands[at];
      if (operand.how == Use::read || operand.how == Use::update) {
        step.uses.push_back(reading(call, at));
      }
      if (operand.how != Use::read) {
        const Shape shape =
            operand.is_field() ? sketch_.shapes[call.fields[at]] : Shape{call.kind, sizeof(double)};
        results.emplace_back(at, add_buffer(Home::scratch, shape, call.visited));
        step.uses.push_back({results.back().second, true, call.visited});
      }
    }
    batch_.steps.push_back(std::move(step));
    for (const auto& [operand, buffer] : results) {
      publish(call, {index, operand}, buffer);
    }
  }

  void publish(const SketchedCall& call, Reduction place, std::size_t buffer) {
    if (call.kernel->operands[place.operand].is_field()) {
      Version& version = version_of(call.fields[place.operand]).now;
      version.core = (call.visited & core) != 0 ? buffer : version.core;
      version.rim = (call.visited & rim) != 0 ? buffer : version.rim;
      return;
    }
    batch_.steps.push_back({Step::Kind::fold,
                            call.kind,
                            call.visited,
                            {{buffer, false, call.visited}},
                            batch_.reductions.size()});
    batch_.reductions.push_back(place);
  }

  void store(const Version& version, std::size_t output, Parts parts) {
    if ((parts & core) != 0) {
      add_copy(version.core, output, core);
    }
    if ((parts & rim) != 0) {
      add_copy(version.rim, output, rim);
    }
  }

  void add_output(std::size_t field, Parts live) {
    const auto [input, now] = *versions_[field];
    const Parts changed = (now.core != input ? core : 0) | (now.rim != input ? rim : 0);
    if (const Parts written = changed & live & geometry_.all_points(); written != 0) {
      const std::size_t buffer = add_buffer(Home::output, sketch_.shapes[field], 0, field);
      batch_.outputs.push_back({field, buffer, written, false});
      store(now, buffer, written);
    }
  }

  /// Whether the sweep has done with each row of the old values by the time that it stores the new.
  /// Only the last steps store, and they are never ahead of its position. The step that makes the
  /// new values counts as storing them, since `write_directly` may let it.
  [[nodiscard]] bool is_read_before_written(const Output& output) const {
    const History& history = *versions_[output.field];
    bool has_stored = false;
    for (const Step& step : batch_.steps) {
      for (const BufferUse& use : step.uses) {
        has_stored |=
            use.is_written && (use.buffer == output.buffer || use.buffer == history.now.core);
      }
      for (const BufferUse& use : step.uses) {
        if (use.buffer == history.input && (has_stored || use.around.south > step.extent.north)) {
          return false;
        }
      }
    }
    return true;
  }

  /// A spare needs the parts that have not changed, too.
  void settle(Output& output, Parts live) {
    const History& history = *versions_[output.field];
    const bool is_unread = (batch_.buffers[history.input].read & output.written) == 0;
    const bool is_done_with = batch_.tiling.is_one_tile && is_read_before_written(output);
    output.is_in_place = batch_.tiling.halo_depth == 0 && (is_unread || is_done_with);
    if (!output.is_in_place) {
      const Parts unchanged = live & geometry_.all_points() & ~output.written;
      store(history.now, output.buffer, unchanged);
      output.written |= unchanged;
    }
  }

  [[nodiscard]] Reach to_compute(const Reach& need) const {
    return batch_.tiling.wraps_rows ? Reach{.south = need.south, .north = need.north} : need;
  }

  /// Works back from the outputs, and drops the steps that none of them needs.
  void find_needs() {
    std::vector<Step> kept;
    for (Step& step : std::exchange(batch_.steps, {}) | std::views::reverse) {
      bool is_needed = step.kind == Step::Kind::fold;
      for (const BufferUse& use : step.uses) {
        const Buffer& buffer = batch_.buffers[use.buffer];
        if (use.is_written && (buffer.home == Home::output || (buffer.read & use.parts) != 0)) {
          is_needed = true;
          step.extent = step.extent | to_compute(buffer.need);
        }
      }
      if (is_needed) {
        note_reads(step);
        kept.push_back(std::move(step));
      }
    }
    batch_.steps.assign(std::move_iterator(kept.rbegin()), std::move_iterator(kept.rend()));
  }

  void note_reads(const Step& step) {
    for (const BufferUse& use : step.uses) {
      if (!use.is_written) {
        Buffer& buffer = batch_.buffers[use.buffer];
        buffer.read |= use.parts;
        buffer.need = buffer.need | (step.extent + use.around);
      }
    }
  }

  /// Whether a buffer holds just what the output is to get, and only for the tile's own points.
  [[nodiscard]] bool can_stand_for(std::size_t buffer, const Output& output) const {
    const Contents& has = contents_[buffer];
    const std::size_t rim_wanted = versions_[output.field]->now.rim;
    const bool has_other_rim =
        (has.parts & rim) != 0 && buffer != rim_wanted && has.rim_from != rim_wanted;
    const auto goes_outside = [&](const Step& step) {
      return step.extent != Reach{} &&
             std::ranges::count(step.uses, buffer, &BufferUse::buffer) > 0;
    };
    return batch_.buffers[buffer].home == Home::scratch && batch_.buffers[buffer].need == Reach{} &&
           (has.parts & ~output.written) == 0 && !has_other_rim &&
           std::ranges::none_of(batch_.steps, goes_outside);
  }

  /// Saves the last copy, by letting the kernel write to the field's storage.
  void write_directly(const Output& output) {
    const std::size_t source = versions_[output.field]->now.core;
    if ((output.written & core) == 0 || !can_stand_for(source, output)) {
      return;
    }
    std::erase_if(batch_.steps, [&](const Step& step) {
      return step.uses.back().buffer == output.buffer && step.uses.front().buffer == source;
    });
    batch_.buffers[source].home = Home::output;
    batch_.buffers[source].field = output.field;
  }

  const Sketch& sketch_;
  const Geometry& geometry_;
  Batch batch_;
  std::vector<Contents> contents_;  // By buffer.
  std::vector<std::optional<History>> versions_;
};

}  // namespace

Batch make_batch(const Sketch& sketch, const Geometry& geometry, std::size_t first,
                 std::size_t past, const Liveness& live, Tiling tiling) {
  BatchMaker maker(sketch, geometry, tiling);
  for (std::size_t call = first; call < past; ++call) {
    maker.add_call(call);
  }
  return maker.finish(live);
}

}  // namespace heddle::grids
