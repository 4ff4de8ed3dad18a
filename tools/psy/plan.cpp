#include "plan.hpp"

#include <numeric>

#include "layer/stages.hpp"

namespace heddle::psy {
namespace {

using schedules::Item;
using schedules::refuse;
using schedules::Wording;

constexpr schedules::Vocabulary vocabulary{.device = "OpenACC",
                                           .across_stencils = "shifted",
                                           .to_cross_stencils = "A shift would allow it."};

/// For each datum, the first that a kernel over dofs shows to be in the same space.
std::vector<std::size_t> spaces_of(const Invoke& invoke) {
  std::vector<std::size_t> firsts(invoke.data.size());
  std::iota(firsts.begin(), firsts.end(), 0);
  for (const KernelCall& call : invoke.calls) {
    call.for_each_argument([&](const Parameter& parameter, std::size_t datum) {
      if (parameter.is_field() && call.kernel->region == Region::dofs) {
        const std::size_t kept = std::min(firsts[datum], firsts[call.lead()]);
        const std::size_t other = std::max(firsts[datum], firsts[call.lead()]);
        std::ranges::replace(firsts, other, kept);
      }
    });
  }
  return firsts;
}

std::string space_of(const Kernel& kernel, Word lead) {
  const std::string& type = kernel.parameters[kernel.lead].space;
  const std::string points = type.starts_with('c')
                                 ? fmt::format("{} points", "UVTF"[Word("uvtf").find(type[1])])
                                 : fmt::format("points of {}", lead);
  const std::array spaces{"internal " + points,    "external " + points,
                          "all " + points,         fmt::format("the whole array of {}", lead),
                          std::string("cells"),    fmt::format("the dofs of {}", lead),
                          std::string("one value")};
  return spaces.at(static_cast<std::size_t>(kernel.region));
}

/// Scalars that may be one variable count as one. Fields are compared when the layer runs.
std::size_t number_for(const Invoke& invoke, std::size_t datum) {
  for (std::size_t first = 0; first < datum && !invoke.data[datum].is_field(); ++first) {
    if (invoke.may_alias(first, datum)) {
      return number_for(invoke, first);
    }
  }
  return datum;
}

std::string why_not_inlined(const KernelCall& call) {
  return call.clash.empty() ? call.kernel->why_not_inlined : call.clash;
}

std::string why_not_on_device(const KernelCall& call) {
  const Kernel& kernel = *call.kernel;
  if (kernel.region == Region::once) {
    return kernel.name + " sets one value";
  }
  return kernel.calls_procedures ? kernel.name + " calls a procedure" : why_not_inlined(call);
}

Item item_of(Region region) {
  if (region == Region::cells) {
    return Item::cell;
  }
  return region < Region::cells ? Item::point : Item::dof;
}

schedules::Algorithm algorithm_of(const Invoke& invoke) {
  schedules::Algorithm algorithm{.names = {}, .calls = {}, .words = vocabulary};
  for (const Datum& datum : invoke.data) {
    algorithm.names.push_back(without_blanks(datum.expression->text));
  }
  const std::vector<std::size_t> spaces = spaces_of(invoke);
  for (const KernelCall& call : invoke.calls) {
    const Kernel& kernel = *call.kernel;
    const bool is_of_cells = kernel.region == Region::cells;
    schedules::Call made{.kernel = kernel.name,
                         .visits = item_of(kernel.region),
                         .space = space_of(kernel, algorithm.names[spaces[call.lead()]]),
                         .accesses = {},
                         .why_not_on_device = why_not_on_device(call),
                         .why_ordered = kernel.why_ordered + call.clash,
                         .has_effects = kernel.has_effects};
    call.for_each_argument([&](const Parameter& parameter, std::size_t datum) {
      made.accesses.push_back({number_for(invoke, datum), parameter.how, parameter.around,
                               is_of_cells && parameter.is_continuous()});
    });
    algorithm.calls.push_back(std::move(made));
  }
  return algorithm;
}

bool succeeds(const auto& step) {
  try {
    step();
    return true;
  } catch (const error&) {
    return false;
  }
}

}  // namespace

Plan::Plan(const Invoke& its_invoke) : invoke(&its_invoke), schedule(algorithm_of(its_invoke)) {}

std::size_t Plan::find(const loop& which) const {
  return which.kernel.empty() ? schedule.loop_numbered(which.number)
                              : schedule.loop_with(in_lower_case(which.kernel));
}

bool Plan::is_plain() const {
  for (std::size_t call = 0; call < loops().size(); ++call) {
    if (loops()[call] != schedules::Loop{.calls = {call}}) {
      return false;
    }
  }
  return true;
}

std::string Plan::view() const {
  std::string text = schedules::view(schedule.algorithm(), schedule.current());
  std::set<Word> notes;
  for (const schedules::Loop& loop : loops()) {
    for (const std::size_t call : loop.calls) {
      const Kernel& kernel = *invoke->calls[call].kernel;
      notes.insert(schedule.algorithm().calls[call].why_ordered);
      notes.insert(loop.wording.has_bounds ? Word(kernel.why_not_inlined) : "");
    }
  }
  notes.erase("");
  for (const Word note : notes) {
    text += fmt::format("note: {}\n", note);
  }
  return text;
}

std::string Plan::kernels_of(std::size_t number) const {
  return schedule.kernels_of(loops()[number]);
}

void Plan::as_one(const std::function<void(Plan&)>& steps) {
  Plan trial = *this;
  steps(trial);
  schedule.replace(trial.schedule.current());
}

/// On a grid, all that changes a loop's body needs it in a procedure with explicit bounds.
void Plan::reword(std::size_t number, bool Wording::* quality) {
  schedules::Arrangement next = schedule.current();
  next.loops[number].wording.*quality = true;
  next.loops[number].wording.has_bounds = !is_on_mesh();
  schedule.replace(std::move(next));
}

void Plan::fuse(std::size_t first, std::size_t last, bool may_shift) {
  as_one([&](Plan& plan) {
    plan.schedule.fuse(first, last, may_shift);
    plan.reword(first, &Wording::has_bounds);
  });
}

void Plan::tile(std::size_t number, int x, int y) {
  as_one([&](Plan& plan) {
    plan.schedule.tile(number, x, y);
    plan.reword(number, &Wording::has_bounds);
  });
}

void Plan::explicit_bounds(std::size_t number) {
  if (is_on_mesh()) {
    refuse("give " + kernels_of(number) + " explicit bounds", "a mesh's kernels have them already");
  }
  reword(number, &Wording::has_bounds);
}

void Plan::inline_kernels(std::size_t number) {
  const auto can_be_inlined = [this](std::size_t call) {
    return why_not_inlined(invoke->calls[call]).empty();
  };
  const std::vector<std::size_t>& calls = loops()[number].calls;
  if (std::ranges::none_of(calls, can_be_inlined)) {
    refuse("inline " + kernels_of(number), why_not_inlined(invoke->calls[calls.front()]));
  }
  reword(number, &Wording::is_inlined);
}

void Plan::drop_temporaries(std::size_t number) {
  as_one([&](Plan& plan) {
    plan.reword(number, &Wording::drops_temporaries);
    const auto has_none = [](const Stage& stage) { return stage.temporaries.empty(); };
    if (is_on_mesh() || std::ranges::all_of(stages_of(plan, plan.loops()[number], {}), has_none)) {
      refuse(
          "drop the temporaries of " + kernels_of(number),
          "it has no local field that one inlined kernel sets, and that only the next ones read, "
          "at the same point");
    }
  });
}

void Plan::openmp(std::size_t number) {
  if (invoke->calls[loops()[number].calls.front()].kernel->region == Region::once) {
    refuse("run " + kernels_of(number) + " on threads", "it sets one value");
  }
  schedule.thread(number);
}

void Plan::openacc(std::size_t number) {
  as_one([&](Plan& plan) {
    plan.schedule.place(number, processor::cuda);
    plan.reword(number, &Wording::is_inlined);
  });
}

void Plan::everywhere(void (Plan::*step)(std::size_t)) {
  as_one([&](Plan& plan) {
    for (std::size_t number = 0; number < loops().size(); ++number) {
      succeeds([&] { (plan.*step)(number); });
    }
  });
}

void Plan::fuse_everywhere(bool may_shift) {
  as_one([&](Plan& plan) {
    for (std::size_t number = 0; number + 1 < plan.loops().size();) {
      const bool has_fused = succeeds([&] { plan.schedule.fuse(number, number + 1, may_shift); });
      has_fused ? plan.reword(number, &Wording::has_bounds) : void(++number);
    }
  });
}

void Plan::optimise() {
  as_one([&](Plan& plan) {
    plan.fuse_everywhere(true);
    for (const auto step : {&Plan::explicit_bounds, &Plan::inline_kernels, &Plan::drop_temporaries,
                            &Plan::colour, &Plan::openmp}) {
      plan.everywhere(step);
    }
  });
}

}  // namespace heddle::psy
