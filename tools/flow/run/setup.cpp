#include "run/setup.hpp"

#include <algorithm>
#include <charconv>

#include "files/programs.hpp"
#include "installation.hpp"

namespace heddle::flow {
namespace {

/// By component. The empty name stands for the others.
std::map<std::string, double> time_limits_in(const std::vector<std::string>& given,
                                             const std::vector<const Component*>& components) {
  std::map<std::string, double> limits{{"", 0}};
  for (const std::string& one : given) {
    const std::size_t sign = one.rfind('=');
    const std::string name = sign != std::string::npos ? one.substr(0, sign) : "";
    const char* const end = one.data() + one.size();
    double& seconds = limits[name] = 0;
    if (std::from_chars(one.data() + (sign + 1), end, seconds).ptr != end || !(seconds > 0)) {
      throw std::invalid_argument(fmt::format(
          "--task-timeout needs SECONDS or COMPONENT=SECONDS, and not '{}'", shown(one)));
    }
    if (!name.empty() && std::ranges::count(components, name, &Component::name) == 0) {
      throw std::invalid_argument(fmt::format("--task-timeout: no task calls '{}'", shown(name)));
    }
  }
  return limits;
}

/// Equal shapes get one number, by which the coordinator knows that no data need move.
Index number_of(const Shape& shape, std::vector<Shape>& shapes) {
  const auto number = static_cast<Index>(std::ranges::find(shapes, shape) - shapes.begin());
  if (number == shapes.size()) {
    shapes.push_back(shape);
  }
  return number;
}

/// On one rank, every layout is the whole array.
Shape shape_for(const Implementation& own, std::size_t parameter) {
  Shape shape = own.distributions[parameter]->shape;
  if (own.gang_size == 1) {
    shape.grid.clear();
    shape.dimensions.clear();
    std::ranges::for_each(shape.axes, [](Shape::Axis& axis) { axis = {axis.extent}; });
  }
  return shape;
}

}  // namespace

workflow::Setup setup_for(const Workflow& workflow, const RunOptions& options) {
  const fs::path libraries = files::installed(directives::installation::libraries_from_here);
  workflow::Setup setup{.attempt = {},
                        .ranks = options.ranks,
                        .exchanges_files = options.exchange == "files",
                        .memory = options.memory,
                        .checkpoint_seconds = options.checkpoint,
                        .shapes = {},
                        .routines = {},
                        .openmp_folder = libraries / "heddle/openmp"};
  const std::vector<const Component*> components = workflow.components();
  const std::map<std::string, double> limits = time_limits_in(options.time_limits, components);
  for (const Component* component : components) {
    const Implementation& own = *component->chosen;
    workflow::Routine& routine = setup.routines.emplace_back();
    routine.is_xmp = own.language == Language::xmp;
    routine.gang_size = own.gang_size;
    routine.time_limit = limits.at(limits.contains(component->name) ? component->name : "");
    for (std::size_t at = 0; at < component->parameters.size(); ++at) {
      const Parameter& parameter = component->parameters[at];
      routine.parameters.push_back(
          {parameter.name, parameter.kind, parameter.mode,
           own.distributions[at] ? number_of(shape_for(own, at), setup.shapes) : none});
    }
  }
  return setup;
}

}  // namespace heddle::flow
