// The loops of a GOcean invoke.
#include "layer/stage_routine.hpp"

namespace heddle::psy {
namespace {

using schedules::Loop;

/// A tile of about so many points stays in the cache from stage to stage, and repays their calls.
constexpr int points_in_tile = 2048;

class GridWriter {
 public:
  GridWriter(InvokeRoutine& routine, const std::string& name)
      : routine_(routine),
        layer_(routine.layer),
        code_(routine.body),
        name_(name),
        exchanges_(layer_.is_distributed ? exchanges_of(routine.plan) : Exchanges()),
        any_field_(routine.values[routine.invoke.calls.front().lead()]) {}

  void write() {
    const std::vector<Loop>& loops = routine_.plan.loops();
    require_halos();
    if (std::ranges::any_of(loops, [](const Loop& loop) { return loop.wording.has_bounds; })) {
      write_extents();
    }
    for (const Loop& loop : loops) {
      routine_.introduce(loop);
      const std::vector<Stage> stages = stages_of(routine_.plan, loop, exchanges_);
      write_exchanges(stages.front(), loop);
      loop.wording.has_bounds ? write_staged(loop, stages) : write_direct(loop);
    }
  }

 private:
  const std::string& integer(Word wish) { return routine_.local("integer", wish); }
  const std::string& box(Word wish) {
    return routine_.local(fmt::format("type({})", layer_.need("box")), wish);
  }

  static std::string halo_width_of(const std::string& field) {
    return field + "%grid%subdomain%internal%xstart - 1";
  }

  /// Every grid has a halo of one point.
  void require_halos() {
    std::map<std::size_t, int> depths;
    for (const KernelCall& call : routine_.invoke.calls) {
      for (const Parameter& parameter : call.kernel->parameters) {
        depths[call.lead()] = std::max(depths[call.lead()], schedules::depth_of(parameter.around));
      }
    }
    for (const auto& [datum, depth] : depths) {
      if (depth > 1) {
        code_.line("if ({0} < {1}) error stop '{2} needs grid%decompose(..., halo_width={1})'",
                   halo_width_of(routine_.values[datum]), depth, routine_.invoke.name);
      }
    }
  }

  void write_extents() {
    extents_ = {integer("nx"), integer("ny")};
    code_.blank();
    code_.line("{} = size({}%data, 1)", extents_[0], any_field_);
    code_.line("{} = size({}%data, 2)", extents_[1], any_field_);
    code_.line("{} = box(1, {}, 1, {})", box("stored"), extents_[0], extents_[1]);
  }

  /// The program may keep the fields on the device.
  void write_exchanges(const Stage& stage, const Loop& loop) {
    for (const auto& [datum, depth] : stage.exchanges) {
      const std::string& field = routine_.values[datum];
      routine_.change(field);
      if (loop.place != processor::cpu) {
        code_.line("!$acc update self({}%data) if_present", field);
      }
      code_.line("call {}%halo_exchange({})", field,
                 depth == Exchange::whole_halo ? halo_width_of(field) : std::to_string(depth));
      if (loop.place != processor::cpu) {
        code_.line("!$acc update device({}%data) if_present", field);
      }
    }
  }

  // A loop and a call.

  void write_direct(const Loop& loop) {
    const KernelCall& call = routine_.invoke.calls[loop.calls.front()];
    const std::string& lead = routine_.values[call.lead()];
    const Region region = call.kernel->region;
    const std::string& i = integer("i");
    const std::string& j = integer("j");
    std::array<std::string, 2> ranges;
    if (region == Region::external) {
      code_.open("end do", "do {} = 1, 4", integer("side"));
      code_.line("{0} = {1}({2}({3}%whole), {2}({3}%internal), {4})", box("edge"),
                 layer_.need("side_of"), layer_.need("box_of"), lead, integer("side"));
      ranges = {fmt::format("{0}%west, {0}%east", box("edge")),
                fmt::format("{0}%south, {0}%north", box("edge"))};
    } else if (region == Region::stored) {
      ranges = {fmt::format("1, size({}%data, 1)", lead), fmt::format("1, size({}%data, 2)", lead)};
    } else {
      const std::string points = lead + (region == Region::internal ? "%internal" : "%whole");
      ranges = {fmt::format("{0}%xstart, {0}%xstop", points),
                fmt::format("{0}%ystart, {0}%ystop", points)};
    }
    if (loop.wording.is_threaded) {
      code_.line("!$omp parallel do private({})", i);
    }
    code_.open("end do", "do {} = {}", j, ranges[1]);
    code_.open("end do", "do {} = {}", i, ranges[0]);
    std::vector<Actual> actuals{{i}, {j}};
    for (std::size_t at = 0; at < call.data.size(); ++at) {
      actuals.push_back({actual_for(routine_.values[call.data[at]], call.kernel->parameters[at])});
    }
    write_call(code_, *call.kernel, actuals, routine_.imports);
    code_.close(region == Region::external ? 3 : 2);
  }

  // Stages.

  struct Part {
    const Stage* stage;
    std::size_t number;
    StageCall call;
    std::string regions;
    std::string rest;  // What is left of the band for the sweep.
  };

  void write_staged(const Loop& loop, const std::vector<Stage>& stages) {
    std::vector<Part> parts;
    parts.reserve(stages.size());
    for (const Stage& stage : stages) {
      parts.push_back(prepare(stage, loop));
    }
    const bool is_threaded = loop.wording.is_threaded;
    const std::string band = box(is_threaded ? "band" : "stored");
    Code outside = std::exchange(code_, Code());
    privates_.clear();
    if (is_threaded) {
      code_.line("{} = {}({})", privately(band), layer_.need("own_band"), box("stored"));
    }
    if (loop.place != processor::cpu || (stages.size() == 1 && loop.tile_x == 0)) {
      write_in_turn(parts, loop, band);
    } else {
      write_rims(parts, loop, band);
      write_sweep(parts, loop, band);
    }
    const Code inside = std::exchange(code_, std::move(outside));
    if (is_threaded) {
      code_.line("!$omp parallel private({})", listed(privates_));
    }
    code_.append(inside);
    if (is_threaded) {
      code_.line("!$omp end parallel");
    }
  }

  const std::string& privately(const std::string& variable) {
    return *privates_.insert(variable).first;
  }

  Part prepare(const Stage& stage, const Loop& loop) {
    const std::size_t number = stage_count_++;
    const std::string name = layer_.names.fresh(fmt::format("{}_stage_{}", name_, number));
    Part part{&stage, number, write_stage(routine_, name, stage, loop, extents_), "", ""};
    part.regions = routine_.local("type(box)", fmt::format("regions_{}", number),
                                  fmt::format("({})", part.call.regions.size()));
    code_.line("{} = [{}]", part.regions, listed(part.call.regions));
    return part;
  }

  void write_run(const Part& part, const std::string& points) {
    code_.line("call {}({}, {}, {})", part.call.name, points, part.regions,
               listed(part.call.other_arguments));
  }

  void write_in_turn(std::span<const Part> parts, const Loop& loop, const std::string& band) {
    for (const Part& part : parts) {
      if (&part != parts.data()) {
        write_exchanges(*part.stage, loop);
      }
      write_run(part, band);
    }
  }

  void write_barrier(const Loop& loop) {
    if (loop.wording.is_threaded) {
      code_.line("!$omp barrier");
    }
  }

  void write_rims(std::span<Part> parts, const Loop& loop, const std::string& band) {
    for (Part& part : parts) {
      const Stage& stage = *part.stage;
      if (&part != parts.data() && !stage.exchanges.empty()) {
        write_exchanges_once(stage, loop);
      }
      part.rest = band;
      if (stage.rim_rows == 0) {
        continue;
      }
      code_.line("! First the rim, which other threads or the halos need.");
      part.rest = privately(box(fmt::format("within_{}", part.number)));
      code_.line("{} = {}({}, {}({}%grid%subdomain%internal), {}, {})", part.rest,
                 layer_.need("within_rim"), band, layer_.need("box_of"), any_field_,
                 stage.rim_columns, stage.rim_rows);
      const std::string& side = privately(integer("side"));
      code_.open("end do", "do {} = 1, 4", side);
      write_run(part, fmt::format("{}({}, {}, {})", layer_.need("side_of"), band, part.rest, side));
      code_.close();
      write_barrier(loop);
    }
  }

  void write_exchanges_once(const Stage& stage, const Loop& loop) {
    if (loop.wording.is_threaded) {
      code_.line("!$omp master");
    }
    write_exchanges(stage, loop);
    if (loop.wording.is_threaded) {
      code_.line("!$omp end master");
    }
    write_barrier(loop);
  }

  void write_sweep(std::span<const Part> parts, const Loop& loop, const std::string& band) {
    const int lag =
        std::ranges::max(parts, {}, [](const Part& each) { return each.stage->lag; }).stage->lag;
    const std::string beyond = lag > 0 ? fmt::format(" + {}", lag) : "";
    const std::string i = loop.tile_x > 0 ? privately(integer("i")) : "";
    const std::string& j = privately(integer("j"));
    const std::string& height = privately(integer("height"));
    code_.line("! Tile by tile{}.", lag > 0 ? ", with each stage behind those that it needs" : "");
    code_.line("{} = {}", height,
               loop.tile_y > 0 ? std::to_string(loop.tile_y)
                               : fmt::format("max(1, {} / {})", points_in_tile, extents_[0]));
    code_.open("end do", "do {0} = {1}%south, {1}%north{2}, {3}", j, band, beyond, height);
    if (loop.tile_x > 0) {
      code_.open("end do", "do {} = 1, {}{}, {}", i, extents_[0], beyond, loop.tile_x);
    }
    for (const Part& part : parts) {
      const int behind = part.stage->lag;
      const std::string columns = loop.tile_x > 0
                                      ? plus(i, -behind) + ", " + plus(i, loop.tile_x - 1 - behind)
                                      : "1, " + extents_[0];
      write_run(part, fmt::format("{}({}, box({}, {}, {}))", layer_.need("overlap"), part.rest,
                                  columns, plus(j, -behind),
                                  plus(fmt::format("{} + {}", j, height), -1 - behind)));
    }
    code_.close(loop.tile_x > 0 ? 2 : 1);
  }

  static std::string plus(const std::string& sum, int more) {
    return more == 0 ? sum : fmt::format("{} {} {}", sum, more < 0 ? '-' : '+', std::abs(more));
  }

  InvokeRoutine& routine_;
  Layer& layer_;
  Code& code_;
  const std::string& name_;
  const Exchanges exchanges_;
  const std::string any_field_;
  Words extents_;
  std::size_t stage_count_ = 0;
  std::set<std::string> privates_;  // Of the loop that is being written.
};

}  // namespace

void write_grid_loops(InvokeRoutine& routine, const std::string& name) {
  GridWriter(routine, name).write();
}

}  // namespace heddle::psy
