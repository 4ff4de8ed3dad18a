// A stage has a routine of its own. If its kernels are inlined, its arrays have explicit shapes and
// cannot overlap. If not, it takes whole fields, or each call would build descriptors for them.
#include "layer/stage_routine.hpp"

namespace heddle::psy {
namespace {

class StageWriter {
 public:
  StageWriter(InvokeRoutine& caller, const Stage& stage, const schedules::Loop& loop)
      : caller_(caller),
        stage_(stage),
        invoke_(caller.invoke),
        routine_(caller.layer, caller.invoke),
        layer_(caller.layer),
        code_(routine_.body),
        first_(*invoke_.calls[stage.calls.front()].kernel),
        is_on_device_(loop.place != processor::cpu),
        is_ordered_(schedules::to_splitting(caller.plan.schedule.algorithm(), loop)),
        i_(routine_.local("integer", "i")),
        j_(routine_.local("integer", "j")) {}

  StageCall write(const std::string& name, const Words& extents) {
    call_.name = name;
    find_regions();
    declare_arguments(extents);
    if (first_.region == Region::external) {
      write_external();
    } else if (is_on_device_ && has_several_regions()) {
      write_guarded();
    } else {
      write_common();
    }
    routine_.finish(name, caller_.plan.schedule.kernels_of({.calls = stage_.calls}));
    return std::move(call_);
  }

 private:
  [[nodiscard]] bool has_several_regions() const {
    return call_.regions.size() > 1 && first_.region != Region::external;
  }

  void find_regions() {
    const auto add = [this](std::string region) {
      const auto found = std::ranges::find(call_.regions, region);
      const auto number = static_cast<std::size_t>(found - call_.regions.begin());
      if (found == call_.regions.end()) {
        call_.regions.push_back(std::move(region));
      }
      return number + 1;
    };
    for (const std::size_t call : stage_.calls) {
      const auto box_of = [&](Word region) {
        return fmt::format("{}({}%{})", layer_.need("box_of"),
                           caller_.values[invoke_.calls[call].lead()], region);
      };
      if (first_.region == Region::stored) {
        region_numbers_[call] = add(caller_.local("type(box)", "stored"));
      } else {
        region_numbers_[call] =
            add(box_of(first_.region == Region::internal ? "internal" : "whole"));
      }
      if (first_.region == Region::external) {
        add(box_of("internal"));
      }
    }
  }

  void declare_arguments(const Words& extents) {
    const std::string box = fmt::format("type({})", layer_.need("box"));
    part_ = routine_.add_dummy(box, "part");
    regions_ = routine_.add_dummy(box, "regions", fmt::format("({})", call_.regions.size()));
    if (stage_.is_inlined) {
      const std::string nx = routine_.add_dummy("integer", "nx");
      shape_ = fmt::format("({}, {})", nx, routine_.add_dummy("integer", "ny"));
      call_.other_arguments = extents;
    }
    for (const std::size_t number : stage_.calls) {
      const KernelCall& call = invoke_.calls[number];
      for (std::size_t at = 0; at < call.data.size(); ++at) {
        const bool is_dropped = call.kernel->parameters[at].is_field() &&
                                stage_.temporaries.contains(call.data[at]) &&
                                !has_several_regions();
        if (!is_dropped) {
          declare(call, at);
        }
      }
    }
  }

  void declare(const KernelCall& call, std::size_t at) {
    const Parameter& parameter = call.kernel->parameters[at];
    const auto [found, is_new] = dummies_.try_emplace(key_of(call, at));
    std::string& name = found->second;
    if (is_new) {
      const std::string& value = caller_.values[call.data[at]];
      call_.other_arguments.push_back(stage_.is_inlined ? actual_for(value, parameter) : value);
      name = add_dummy(parameter, call.data[at]);
    }
    const bool is_changed = parameter.how != Use::read || parameter.is_output;
    if (is_changed) {
      routine_.change(name);
    }
    if (parameter.is_field() || (parameter.property != nullptr && parameter.property->is_array)) {
      arrays_[name] |= is_changed;
    }
  }

  std::string add_dummy(const Parameter& parameter, std::size_t datum) {
    if (!stage_.is_inlined && invoke_.data[datum].is_field()) {
      return routine_.add_dummy("type(r2d_field)", routine_.wish_for(datum));
    }
    if (const Property* property = parameter.property) {
      const std::string type = property->is_integer ? "integer" : routine_.real_type();
      const Word component = property->component;
      return routine_.add_dummy(type + (property->is_array ? ", contiguous" : ""),
                                component.substr(component.rfind('%') + 1),
                                property->is_array ? "(:, :)" : "");
    }
    return routine_.add_dummy(routine_.type_of_scalar(datum), routine_.wish_for(datum),
                              parameter.is_field() ? shape_ : "");
  }

  /// The fields have one grid, so a property is the same for all.
  using Key = std::pair<const Property*, std::size_t>;
  [[nodiscard]] Key key_of(const KernelCall& call, std::size_t at) const {
    const Property* property = stage_.is_inlined ? call.kernel->parameters[at].property : nullptr;
    return {property, property != nullptr ? 0 : call.data[at]};
  }

  std::vector<Actual> actuals_of(const KernelCall& call, bool drops_temporaries) {
    std::vector<Actual> actuals{{i_}, {j_}};
    for (std::size_t at = 0; at < call.data.size(); ++at) {
      const std::size_t datum = call.data[at];
      if (drops_temporaries && call.kernel->parameters[at].is_field() &&
          stage_.temporaries.contains(datum)) {
        actuals.push_back(
            {routine_.local(routine_.real_type(), routine_.wish_for(datum) + "_here", "", datum),
             true});
      } else {
        const std::string& dummy = dummies_.at(key_of(call, at));
        actuals.push_back(
            {stage_.is_inlined ? dummy : actual_for(dummy, call.kernel->parameters[at])});
      }
    }
    return actuals;
  }

  void write_kernel(std::size_t number) {
    const KernelCall& call = invoke_.calls[number];
    if (stage_.is_inlined) {
      write_inlined(code_, *call.kernel, actuals_of(call, true), routine_.imports);
    } else {
      write_call(code_, *call.kernel, actuals_of(call, false), routine_.imports);
    }
  }

  void write_device_directive() {
    Words read;
    Words changed;
    for (const auto& [name, is_changed] : arrays_) {
      (is_changed ? changed : read).push_back(name);
    }
    code_.line("!$acc parallel loop collapse(2){}{}",
               read.empty() ? "" : " copyin(" + listed(read) + ")",
               changed.empty() ? "" : " copy(" + listed(changed) + ")");
  }

  /// A vector library's functions round differently from those that the plain layer calls.
  void write_vector_hints() {
    if (first_.is_transcendental || is_ordered_) {
      code_.line("!GCC$ novector");
    } else {
      code_.line("!GCC$ ivdep");
      code_.line("!GCC$ vector");
    }
  }

  /// The caller closes both loops.
  void open_loops(const std::string& points, bool is_hot) {
    const std::string& box = routine_.local("type(box)", is_hot ? "here" : "rest");
    code_.line("{} = {}", box, points);
    if (is_on_device_) {
      write_device_directive();
    }
    code_.open("end do", "do {0} = {1}%south, {1}%north", j_, box);
    if (is_hot && stage_.is_inlined && !is_on_device_) {
      write_vector_hints();
    }
    code_.open("end do", "do {0} = {1}%west, {1}%east", i_, box);
  }

  void write_nest(const std::string& points) {
    open_loops(points, true);
    std::ranges::for_each(stage_.calls, [this](std::size_t call) { write_kernel(call); });
    code_.close(2);
  }

  const std::string& open_sides() {
    const std::string& side = routine_.local("integer", "side");
    code_.open("end do", "do {} = 1, 4", side);
    layer_.need("side_of");
    return side;
  }

  void write_external() {
    const std::string& side = open_sides();
    write_nest(fmt::format("overlap({0}, side_of({1}(1), {1}(2), {2}))", part_, regions_, side));
    code_.close();
  }

  /// Kernels on different point types may differ by a row or a column, which are then run apart.
  void write_common() {
    layer_.need("overlap");
    if (!has_several_regions()) {
      write_nest(fmt::format("overlap({}, {}(1))", part_, regions_));
      return;
    }
    write_nest(fmt::format("overlap({}, {}({}))", part_, layer_.need("common_to"), regions_));
    code_.line("if ({}({})) return", layer_.need("are_equal"), regions_);
    code_.blank();
    code_.line("! The points that only some of the kernels have.");
    const std::string& side = open_sides();
    open_loops(fmt::format("side_of({}, {}, {})", part_, routine_.local("type(box)", "here"), side),
               false);
    for (const std::size_t number : stage_.calls) {
      const KernelCall& call = invoke_.calls[number];
      write_call(code_, *call.kernel, actuals_of(call, false), routine_.imports,
                 fmt::format("{}({}({}), {}, {})", layer_.need("holds"), regions_,
                             region_numbers_.at(number), i_, j_));
    }
    code_.close(3);
  }

  /// On a device, a test at each point costs less than another launch.
  void write_guarded() {
    open_loops(part_, true);
    for (const std::size_t call : stage_.calls) {
      code_.open("end if",
                 "if ({1} >= {0}%west .and. {1} <= {0}%east .and. {2} >= {0}%south .and. "
                 "{2} <= {0}%north) then",
                 fmt::format("{}({})", regions_, region_numbers_.at(call)), i_, j_);
      write_kernel(call);
      code_.close();
    }
    code_.close(2);
  }

  InvokeRoutine& caller_;
  const Stage& stage_;
  const Invoke& invoke_;
  Routine routine_;
  Layer& layer_;
  Code& code_;
  const Kernel& first_;
  const bool is_on_device_;
  const bool is_ordered_;
  const std::string i_;
  const std::string j_;

  StageCall call_;
  std::string part_;
  std::string regions_;
  std::string shape_;
  std::map<std::size_t, std::size_t> region_numbers_;  // By call, from 1.
  std::map<Key, std::string> dummies_;
  std::map<std::string, bool> arrays_;  // Whether each is changed.
};

}  // namespace

std::string actual_for(const std::string& datum, const Parameter& parameter) {
  if (parameter.property != nullptr) {
    return fmt::format("{}%grid%{}", datum, parameter.property->component);
  }
  return parameter.is_field() ? datum + "%data" : datum;
}

StageCall write_stage(InvokeRoutine& caller, const std::string& name, const Stage& stage,
                      const schedules::Loop& loop, const Words& extents) {
  return StageWriter(caller, stage, loop).write(name, extents);
}

}  // namespace heddle::psy
