#include "layer/stages.hpp"

namespace heddle::psy {
namespace {

using schedules::depth_of;

/// A field's values from one write to the next.
struct Version {
  std::optional<std::size_t> first_to_see_halo;
  int depth = 0;
  bool may_have_changed = false;  // Under another name.
};

class ExchangePlanner {
 public:
  explicit ExchangePlanner(const Plan& plan)
      : invoke_(*plan.invoke), minds_aliases_(plan.is_plain()) {}

  void add(std::size_t number) {
    const KernelCall& call = invoke_.calls[number];
    call.for_each_argument([&](const Parameter& parameter, std::size_t datum) {
      const int depth = depth_of(parameter.around);
      const bool covers_halo = call.kernel->region != Region::internal;
      if (parameter.is_field() && call.kernel->is_unknown) {
        exchanges_[number].push_back({datum, Exchange::whole_halo});
      } else if (parameter.is_field() &&
                 (depth > 0 || (covers_halo && parameter.how != Use::write))) {
        see_halo(datum, number, depth);
      }
    });
    call.for_each_argument([&](const Parameter& parameter, std::size_t datum) {
      if (parameter.how != Use::read) {
        end(datum);
        for (auto& [other, version] : versions_) {
          version.may_have_changed |= minds_aliases_ && invoke_.may_alias(datum, other);
        }
      }
    });
  }

  Exchanges finish() {
    while (!versions_.empty()) {
      end(versions_.begin()->first);
    }
    return std::move(exchanges_);
  }

 private:
  void see_halo(std::size_t datum, std::size_t call, int depth) {
    Version& version = versions_[datum];
    if (version.may_have_changed && depth > 0) {
      exchanges_[call].push_back({datum, depth});
    }
    version.first_to_see_halo = version.first_to_see_halo.value_or(call);
    version.depth = std::max(version.depth, depth);
  }

  void end(std::size_t datum) {
    const auto version = versions_.extract(datum);
    if (version && version.mapped().depth > 0) {
      exchanges_[*version.mapped().first_to_see_halo].push_back({datum, version.mapped().depth});
    }
  }

  const Invoke& invoke_;
  const bool minds_aliases_;  // Other layers make sure first that there are none.
  std::map<std::size_t, Version> versions_;
  Exchanges exchanges_;
};

class Stager {
 public:
  Stager(const Plan& plan, const schedules::Loop& loop)
      : invoke_(*plan.invoke), algorithm_(plan.schedule.algorithm()), loop_(loop) {}

  void add(std::size_t call, std::span<const Exchange> exchanges) {
    const auto waits_for_last = [this](const Exchange& each) {
      return writes(stages_.back(), each.datum);
    };
    if (stages_.empty() || !can_join(stages_.back(), call) ||
        std::ranges::any_of(exchanges, waits_for_last)) {
      stages_.push_back({.is_inlined = is_inlined(call)});
    }
    for (const Exchange& exchange : exchanges) {
      const bool waits = std::ranges::any_of(
          stages_, [&](const Stage& stage) { return writes(stage, exchange.datum); });
      (waits ? stages_.back() : stages_.front()).exchanges.push_back(exchange);
    }
    stages_.back().calls.push_back(call);
  }

  std::vector<Stage> finish() {
    for (auto later = stages_.begin(); later != stages_.end(); ++later) {
      for (const Stage& earlier : std::span(stages_.begin(), later)) {
        const int distance = distance_between(earlier, *later);
        later->lag = std::max(later->lag, distance < 0 ? 0 : earlier.lag + distance);
      }
      find_temporaries(*later);
    }
    for (auto earlier = stages_.rbegin(); earlier != stages_.rend(); ++earlier) {
      for (const Stage& later : std::span(earlier.base(), stages_.end())) {
        widen_rim(*earlier, later);
      }
    }
    return std::move(stages_);
  }

 private:
  [[nodiscard]] const Kernel& kernel_of(std::size_t call) const {
    return *invoke_.calls[call].kernel;
  }

  [[nodiscard]] bool is_inlined(std::size_t call) const {
    return loop_.wording.is_inlined && kernel_of(call).inline_body &&
           invoke_.calls[call].clash.empty();
  }

  void for_each_use(const Stage& stage, std::size_t datum, const auto& visit) const {
    for (const std::size_t call : stage.calls) {
      invoke_.calls[call].for_each_argument([&](const Parameter& parameter, std::size_t given) {
        if (given == datum) {
          visit(parameter, kernel_of(call));
        }
      });
    }
  }

  [[nodiscard]] bool writes(const Stage& stage, std::size_t datum) const {
    bool found = false;
    for_each_use(stage, datum, [&](const Parameter& use, auto&) { found |= use.how != Use::read; });
    return found;
  }

  [[nodiscard]] int distance_between(const Stage& earlier, const Stage& later) const {
    int farthest = -1;
    for (const std::size_t first : earlier.calls) {
      for (const std::size_t second : later.calls) {
        farthest = std::max(farthest, schedules::distance_between(algorithm_.calls[first],
                                                                  algorithm_.calls[second]));
      }
    }
    return farthest;
  }

  /// A call that cannot be vectorised would keep the others from it.
  [[nodiscard]] bool can_join(const Stage& stage, std::size_t call) const {
    const Kernel& first = kernel_of(stage.calls.front());
    const Kernel& next = kernel_of(call);
    const bool has_same_lead =
        invoke_.calls[call].lead() == invoke_.calls[stage.calls.front()].lead();
    return first.region == next.region && (next.region != Region::external || has_same_lead) &&
           stage.is_inlined == is_inlined(call) &&
           first.is_transcendental == next.is_transcendental &&
           distance_between(stage, {.calls = {call}}) <= 0;
  }

  void widen_rim(Stage& earlier, const Stage& later) const {
    if (const int distance = distance_between(earlier, later); distance >= 0) {
      if (later.rim_columns > 0) {
        earlier.rim_columns = std::max(earlier.rim_columns, later.rim_columns + distance);
      }
      if (later.rim_rows > 0 || loop_.wording.is_threaded) {
        earlier.rim_rows = std::max(earlier.rim_rows, later.rim_rows + distance);
      }
    }
    for (const Exchange& exchange : later.exchanges) {
      for_each_use(earlier, exchange.datum, [&](const Parameter& use, auto&) {
        const int width = std::max(exchange.depth, depth_of(use.around));
        earlier.rim_columns = std::max(earlier.rim_columns, width);
        earlier.rim_rows = std::max(earlier.rim_rows, width);
      });
    }
  }

  void find_temporaries(Stage& stage) const {
    if (!loop_.wording.drops_temporaries || !stage.is_inlined || loop_.place != processor::cpu) {
      return;
    }
    for (const std::size_t call : stage.calls) {
      invoke_.calls[call].for_each_argument([&](const Parameter&, std::size_t datum) {
        if (invoke_.data[datum].is_temporary && lives_in(stage, datum)) {
          stage.temporaries.insert(datum);
        }
      });
    }
  }

  /// Whether each point's value is made in the stage, and used only there and at that point.
  [[nodiscard]] bool lives_in(const Stage& stage, std::size_t datum) const {
    for (std::size_t call = 0; call < invoke_.calls.size(); ++call) {
      if (std::ranges::count(invoke_.calls[call].data, datum) > 0 &&
          std::ranges::count(stage.calls, call) == 0) {
        return false;
      }
    }
    const auto first = std::ranges::find_if(stage.calls, [&](std::size_t call) {
      return std::ranges::count(invoke_.calls[call].data, datum) > 0;
    });
    bool holds = true;
    for_each_use({.calls = {*first}}, datum,
                 [&](const Parameter& use, auto&) { holds &= use.is_set_first; });
    for_each_use(stage, datum, [&](const Parameter& use, const Kernel& kernel) {
      holds &= use.around == Reach{} && kernel.inline_body->uses_only_elements(use.dummy);
    });
    return holds;
  }

  const Invoke& invoke_;
  const schedules::Algorithm& algorithm_;
  const schedules::Loop& loop_;
  std::vector<Stage> stages_;
};

}  // namespace

Exchanges exchanges_of(const Plan& plan) {
  ExchangePlanner planner(plan);
  for (const schedules::Loop& loop : plan.loops()) {
    for (const std::size_t call : loop.calls) {
      planner.add(call);
    }
  }
  return planner.finish();
}

std::vector<Stage> stages_of(const Plan& plan, const schedules::Loop& loop,
                             const Exchanges& exchanges) {
  Stager stager(plan, loop);
  for (const std::size_t call : loop.calls) {
    const auto found = exchanges.find(call);
    stager.add(call, found != exchanges.end() ? found->second : std::span<const Exchange>());
  }
  return stager.finish();
}

}  // namespace heddle::psy
