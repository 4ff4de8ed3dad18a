#include "run/wrapper.hpp"

#include <algorithm>
#include <set>

namespace heddle::flow {
namespace {

using Distribution = Implementation::Distribution;

/// Components refer to it by this name.
constexpr std::string_view default_nodes = "_XMP_default_nodes";

std::string format_of(const Shape::Dimension& dimension) {
  if (dimension.rule == distribution::rule::whole) {
    return "*";
  }
  const std::string rule = dimension.rule == distribution::rule::block ? "block" : "cyclic";
  return dimension.width > 0 ? fmt::format("{}({})", rule, dimension.width) : rule;
}

class Wrapper {
 public:
  explicit Wrapper(const Component& component)
      : parameters_(component.parameters), own_(*component.chosen) {}

  std::string write() {
    add(own_.spot, "#include <heddle_component.h>");
    include_types();
    if (own_.language == Language::xmp) {
      add(own_.spot, "#include <xmp.h>");
      declare_templates();
      declare_arrays();
    }
    add(own_.header);
    // There, YML's `real` hides the standard library's.
    const bool is_cxx = own_.language == Language::cxx;
    text_ += is_cxx ? "namespace yml {\n" : "";
    add(own_.spot, "static void heddle_run(struct heddle_flow_argument* heddle_arguments) {");
    for (std::size_t at = 0; at < parameters_.size(); ++at) {
      declare_variable(at);
    }
    text_ += "{\n";
    add(own_.source);
    add(own_.source.spot_at(own_.source.letters().size()), is_cxx ? "}}}" : "}}");
    add(own_.footer);
    describe_component();
    return text_;
  }

 private:
  /// The compiler runs in the file's folder, so a move of that folder changes nothing here.
  void mark(Spot spot) {
    std::string name = shown(spot.source->path.filename().native());
    std::ranges::replace_if(name, [](char one) { return one == '"' || one == '\\'; }, '_');
    text_ += fmt::format("#line {} \"{}\"\n", spot.place().line, name);
  }

  void add(Spot origin, const std::string& line) {
    mark(origin);
    text_ += line + '\n';
  }

  void add(const Text& code) {
    mark(code.spot_at(0));
    text_ += std::string(code.spot_at(0).place().column - 1, ' ') + code.letters() + "\n\n";
  }

  void include_types() {
    std::set<std::string> types;
    for (const Parameter& parameter : parameters_) {
      if (!types.insert(parameter.type).second) {
        continue;
      }
      if (parameter.kind == Kind::array && own_.language != Language::cxx) {
        add(own_.spot, fmt::format("typedef double XMP_{0}, *{0};", parameter.type));
      } else if (parameter.kind == Kind::own) {
        add(own_.spot, fmt::format("#include \"{}{}\"", parameter.type,
                                   own_.language == Language::cxx ? ".type.hh" : ".xmptype.h"));
        add(own_.spot, fmt::format("HEDDLE_FLOW_TYPE({});", parameter.type));
      }
    }
  }

  void declare_templates() {
    add(own_.nodes_spot,
        fmt::format("#pragma xmp nodes {}({})", default_nodes, fmt::join(own_.nodes, ",")));
    for (const auto& [name, dimensions, grid, spot] : own_.templates) {
      const std::string nodes =
          grid == own_.nodes ? std::string(default_nodes) : "heddle_nodes_of_" + name;
      if (grid != own_.nodes) {
        add(spot, fmt::format("#pragma xmp nodes {}({})", nodes, fmt::join(grid, ",")));
      }
      std::vector<std::string> bounds;
      std::vector<std::string> formats;
      for (const Shape::Dimension& dimension : dimensions) {
        bounds.push_back(fmt::format("0:{}", dimension.extent - 1));
        formats.push_back(format_of(dimension));
      }
      add(spot, fmt::format("#pragma xmp template {}({})", name, fmt::join(bounds, ",")));
      add(spot, fmt::format("#pragma xmp distribute {}({}) onto {}", name, fmt::join(formats, ","),
                            nodes));
    }
  }

  [[nodiscard]] bool is_aligned(std::size_t at) const {
    return own_.language == Language::xmp && own_.distributions[at] &&
           !own_.distributions[at]->template_name.empty();
  }

  [[nodiscard]] static std::string element_of(const Parameter& parameter) {
    return parameter.kind == Kind::array ? "double" : "XMP_" + parameter.type;
  }

  void declare_arrays() {
    for (std::size_t at = 0; at < parameters_.size(); ++at) {
      if (!is_aligned(at)) {
        continue;
      }
      const auto& [shape, template_name, spot] = *own_.distributions[at];
      std::string subscripts;
      std::vector<std::string> targets(shape.dimensions.size(), "*");
      for (std::size_t d = 0; d < shape.axes.size(); ++d) {
        const auto [extent, dimension, offset] = shape.axes[d];
        subscripts += dimension < 0 ? "[*]" : fmt::format("[heddle_{}]", d);
        if (dimension >= 0) {
          targets[static_cast<std::size_t>(dimension)] =
              fmt::format("heddle_{}{}", d, offset != 0 ? fmt::format("+{}", offset) : "");
        }
      }
      const std::string& name = parameters_[at].name;
      add(spot, fmt::format("static {} {}[{}];", element_of(parameters_[at]), name,
                            fmt::join(shape.extents(), "][")));
      add(spot, fmt::format("#pragma xmp align {}{} with {}[{}]", name, subscripts, template_name,
                            fmt::join(targets, "][")));
    }
  }

  /// This rank's elements, under their positions.
  [[nodiscard]] std::string local_array(std::size_t at) const {
    const Parameter& parameter = parameters_[at];
    std::string rows;
    const Shape shape = own_.distributions[at] ? own_.distributions[at]->shape : Shape();
    for (std::size_t d = 1; d < shape.axes.size(); ++d) {
      rows += shape.axes[d].dimension < 0 || own_.gang_size == 1
                  ? fmt::format("[{}]", shape.axes[d].extent)
                  : fmt::format("[heddle_count({0}, {1}) + !heddle_count({0}, {1})]",
                                parameter.name, d);
    }
    return fmt::format("{0} (*{1}){2} = (__typeof__({1}))heddle_arguments[{3}].data;",
                       element_of(parameter), parameter.name, rows, at);
  }

  [[nodiscard]] std::string variable_for(std::size_t at) const {
    const Parameter& parameter = parameters_[at];
    const bool is_cxx = own_.language == Language::cxx;
    if (parameter.kind == Kind::string) {
      return fmt::format("{} {} = (char*)heddle_arguments[{}].data;",
                         is_cxx ? "std::string" : "char*", parameter.name, at);
    }
    if (is_scalar(parameter.kind)) {
      return fmt::format("{} {} = heddle_arguments[{}].{};",
                         parameter.kind == Kind::real ? "double" : "int", parameter.name, at,
                         parameter.type);
    }
    if (parameter.kind == Kind::own && is_cxx) {
      return fmt::format("auto& {} = *(yml::{}*)heddle_arguments[{}].data;", parameter.name,
                         parameter.type, at);
    }
    return is_aligned(at) ? "" : local_array(at);
  }

  void declare_variable(std::size_t at) {
    const Parameter& parameter = parameters_[at];
    std::string line = fmt::format("enum {{ heddle_number_of_{} = {} }}; {}", parameter.name, at,
                                   variable_for(at));
    if (is_scalar(parameter.kind) && writes(parameter.mode)) {
      line += fmt::format(" HEDDLE_FLOW_KEEP({}, {}, {});", parameter.type, parameter.name, at);
    }
    add(parameter.spot, line);
  }

  void describe_component() {
    std::string types;
    for (const Parameter& parameter : parameters_) {
      types +=
          parameter.kind == Kind::own ? fmt::format("&heddle_type_{}, ", parameter.type) : "NULL, ";
    }
    add(own_.spot,
        fmt::format("static const struct heddle_flow_type* const heddle_types[] = {{{}NULL}};",
                    types));
    add(own_.spot,
        "struct heddle_flow_component heddle_flow_this_component = {heddle_run, heddle_types};");
  }

  const std::vector<Parameter>& parameters_;
  const Implementation& own_;
  std::string text_;
};

}  // namespace

std::string wrap(const Component& component) { return Wrapper(component).write(); }

}  // namespace heddle::flow
