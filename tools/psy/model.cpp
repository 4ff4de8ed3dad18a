// The public interface.
#include <heddle/psy.hpp>

#include "algorithm/rewrite.hpp"
#include "files/files.hpp"
#include "layer/layer.hpp"
#include "recipe.hpp"

namespace heddle::psy {
namespace {

Api api_named(const std::string& given, const std::string& file) {
  const std::string name = in_lower_case(given);
  if (is_one_of(name, {"gocean", "gocean1.0", "dynamo0.1"})) {
    return name == "dynamo0.1" ? Api::gungho : Api::gocean;
  }
  const bool is_lfric = is_one_of(name, {"lfric", "dynamo0.3"});
  throw Fault(file + ":1", fmt::format("the API {}{} is not supported; use gocean or dynamo0.1",
                                       given, is_lfric ? " (LFRic)" : ""));
}

std::string layer_name_for(const File& file) {
  const Word first = file.units.empty() ? "" : file.units.front().name;
  return fmt::format("psy_{}", first.empty() ? "main" : first).substr(0, longest_name);
}

auto with_own_errors(const auto& action) {
  try {
    return action();
  } catch (const std::filesystem::filesystem_error& fault) {
    throw error(fmt::format("cannot read {}: {}", fault.path1().native(), fault.code().message()));
  } catch (const std::system_error& fault) {
    throw error(fault.what());
  }
}

}  // namespace

class Model {
 public:
  Model(const std::string& file, const options& wanted)
      : api(api_named(wanted.api, file)),
        is_distributed(wanted.is_distributed.value_or(api == Api::gocean)),
        source(files::read_whole(file)),
        modules(file, wanted),
        catalogue(api, modules, warnings),
        invokes(find_invokes(modules.algorithm(), api, catalogue)),
        layer_name(layer_name_for(modules.algorithm())),
        algorithm(rewrite_algorithm(modules.algorithm(), source, invokes, layer_name, warnings)) {
    find_temporaries(invokes, source);
    for (const Invoke& invoke : invokes) {
      plans.emplace(invoke.name, Plan(invoke));
      warn_of_clashes(invoke);
    }
    if (invokes.empty()) {
      warnings.add(file + ":1", "there is no `call invoke(...)`, so the layer is empty");
    }
  }

  const Api api;
  const bool is_distributed;
  const std::string source;
  Warnings warnings;
  Modules modules;
  Catalogue catalogue;
  std::vector<Invoke> invokes;
  const std::string layer_name;
  const std::string algorithm;
  Plans plans;

 private:
  void warn_of_clashes(const Invoke& invoke) {
    for (const KernelCall& call : invoke.calls) {
      if (!call.clash.empty()) {
        warnings.add(
            modules.algorithm().place_of(invoke.call->text),
            fmt::format("here the kernel {}. It runs as in the plain layer, and its result "
                        "may depend on the compiler and the number of ranks",
                        call.clash));
      }
    }
  }
};

source_error::source_error(const std::string& message) : error(std::runtime_error(message)) {}

model::model(const std::string& algorithm_file, const options& wanted)
    : state_(with_own_errors([&] { return std::make_unique<Model>(algorithm_file, wanted); })) {}

model::model(model&&) noexcept = default;
model& model::operator=(model&&) noexcept = default;
model::~model() = default;

Model& model::state() const {
  if (!state_) {
    throw error("a model was used after it had been moved from");
  }
  return *state_;
}

const std::vector<std::string>& model::warnings() const { return state().warnings.all; }

std::vector<std::string> model::sources() const { return state().modules.paths(); }

std::vector<std::string> model::invokes() const {
  Words names;
  std::ranges::transform(state().invokes, std::back_inserter(names), &Invoke::name);
  return names;
}

schedule model::invoke(std::string_view name) { return schedule(plan_named(state().plans, name)); }

/// Handles point to the plans, so those stay where they are.
void model::apply_recipe(const std::string& file) {
  Plans trial = state().plans;
  with_own_errors([&] { psy::apply_recipe(file, trial); });
  for (auto& [name, plan] : state().plans) {
    plan = std::move(trial.at(name));
  }
}

std::string model::algorithm() const { return state().algorithm; }

std::string model::layer() const {
  const Model& whole = state();
  Layer layer(whole.layer_name, whole.api, whole.is_distributed, whole.invokes);
  for (const Invoke& each : whole.invokes) {
    layer.add(whole.plans.at(each.name));
  }
  return layer.render(std::filesystem::path(whole.modules.algorithm().path).filename().native());
}

std::string schedule::view() const { return plan_->view(); }

schedule& schedule::fuse(const loop& first, const loop& last) {
  plan_->fuse(plan_->find(first), plan_->find(last), false);
  return *this;
}

schedule& schedule::fuse_shifted(const loop& first, const loop& last) {
  plan_->fuse(plan_->find(first), plan_->find(last), true);
  return *this;
}

schedule& schedule::reorder(const loop& moved, int number) {
  plan_->schedule.reorder(plan_->find(moved), plan_->find(number));
  return *this;
}

schedule& schedule::tile(const loop& which, int x, int y) {
  plan_->tile(plan_->find(which), x, y);
  return *this;
}

schedule& schedule::explicit_bounds(const loop& which) {
  plan_->explicit_bounds(plan_->find(which));
  return *this;
}

schedule& schedule::inline_kernels(const loop& which) {
  plan_->inline_kernels(plan_->find(which));
  return *this;
}

schedule& schedule::drop_temporaries(const loop& which) {
  plan_->drop_temporaries(plan_->find(which));
  return *this;
}

schedule& schedule::colour(const loop& which) {
  plan_->colour(plan_->find(which));
  return *this;
}

schedule& schedule::openmp(const loop& which) {
  plan_->openmp(plan_->find(which));
  return *this;
}

schedule& schedule::openacc(const loop& which) {
  plan_->openacc(plan_->find(which));
  return *this;
}

schedule& schedule::optimise() {
  plan_->optimise();
  return *this;
}

schedule& schedule::undo() {
  plan_->schedule.undo();
  return *this;
}

}  // namespace heddle::psy
