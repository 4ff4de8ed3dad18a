#include "language/distribution.hpp"

#include <algorithm>
#include <ranges>

#include "language/parser.hpp"

namespace heddle::flow {
namespace {

using Rule = distribution::rule;
using Template = Implementation::Template;

constexpr std::size_t most_dimensions = 7;
constexpr std::int64_t most_elements = std::int64_t{1} << 48U;

/// Their extents are not set.
std::vector<Shape::Dimension> read_formats(const Text& text) {
  Lexer words(text);
  std::vector<Shape::Dimension> all;
  do {
    Shape::Dimension& dimension = all.emplace_back();
    if (words.is_at("block") || words.is_at("cyclic")) {
      dimension.rule = words.take().text == "block" ? Rule::block : Rule::cyclic;
      dimension.width = dimension.rule == Rule::cyclic ? 1 : 0;
    } else if (!words.take("*")) {
      words.expected(
          "a declared template, or formats among block, block(n), cyclic, cyclic(n) and *");
    }
    if (dimension.rule != Rule::whole && words.take("(")) {
      dimension.width = take_extents(words).front();
      words.require(")");
    }
  } while (words.take(","));
  words.require_end();
  return all;
}

/// A template that distributes other dimensions than `nodes` has gets the gang in a line.
void choose_grid(Template& space, const Implementation& owner) {
  const auto is_spread = [](const Shape::Dimension& one) { return one.rule != Rule::whole; };
  const auto spread = static_cast<std::size_t>(std::ranges::count_if(space.dimensions, is_spread));
  if (spread == 0) {
    space.spot.fail("a template must distribute some dimension");
  }
  space.grid =
      spread == owner.nodes.size() ? owner.nodes : std::vector<std::int64_t>{owner.gang_size};
  space.grid.resize(spread, 1);
  auto nodes = space.grid.begin();
  for (const auto [extent, rule, width] : space.dimensions | std::views::filter(is_spread)) {
    if (rule == Rule::block && width > 0 && width < (extent + *nodes - 1) / *nodes) {
      space.spot.fail(fmt::format("{} blocks of {} do not cover {}", *nodes, width, extent));
    }
    ++nodes;
  }
}

Template read_template(const Element& element, const Implementation& owner) {
  element.allow({"name", "format", "size"});
  Lexer name(element.require("name"));
  Template made{.name = name.take_name("a name"),
                .dimensions = read_formats(element.require("format")),
                .spot = element.spot};
  name.require_end();
  if (std::ranges::count(owner.templates, made.name, &Template::name) > 0) {
    element.spot.fail(fmt::format("there is already a template '{}'", made.name));
  }
  Lexer size(element.require("size"));
  const std::vector<std::int64_t> extents = take_extents(size);
  size.require_end();
  if (extents.size() != made.dimensions.size()) {
    element.require("size").fail("the size and the format must have as many dimensions");
  }
  for (std::size_t d = 0; d < extents.size(); ++d) {
    made.dimensions[d].extent = extents[d];
  }
  choose_grid(made, owner);
  return made;
}

/// As in `[i][*]:(i)`. It gives each axis the template's dimension, as that is written.
void read_alignment(const Text& text, std::size_t dimensions, std::vector<Shape::Axis>& axes) {
  Lexer words(text);
  std::vector<std::string> subscripts;
  bool is_bracketed = false;  // As a whole, which is how the form was first published.
  while (words.take("[")) {
    is_bracketed = is_bracketed || (subscripts.empty() && words.take("["));
    subscripts.push_back(words.take("*") ? "*" : words.take_name("a subscript or '*'"));
    words.require("]");
  }
  if (subscripts.size() != axes.size()) {
    text.fail(
        fmt::format("expected {} subscripts in square brackets, one for each of the array's "
                    "dimensions",
                    axes.size()));
  }
  if (is_bracketed) {
    words.require("]");
  }
  words.require(":");
  words.require("(");
  for (std::size_t d = 0; d < dimensions; ++d) {
    if (d > 0 && !words.take(",")) {
      words.expected(
          fmt::format("{} subscripts, one for each of the template's dimensions", dimensions));
    }
    if (words.take("*")) {
      continue;
    }
    const auto own = std::ranges::find(subscripts, words.next().text);
    if (own == subscripts.end()) {
      words.expected("'*', or a subscript of the array that is not yet used");
    }
    words.take();
    *own = "*";
    Shape::Axis& axis = axes[static_cast<std::size_t>(own - subscripts.begin())];
    axis.dimension = static_cast<int>(d);
    axis.offset = words.take("+") ? take_number(words) : 0;
  }
  words.require(")");
  words.require_end();
}

/// The older form has formats in place of a name, and the template is as large as the array.
const Template& template_for(const Element& element, const std::string& array,
                             std::vector<Shape::Axis>& axes, Implementation& owner) {
  const auto declared =
      std::ranges::find(owner.templates, element.value("template"), &Template::name);
  if (declared != owner.templates.end()) {
    read_alignment(element.require("align"), declared->dimensions.size(), axes);
    return *declared;
  }
  Template made{.name = array + "_template",
                .dimensions = read_formats(element.require("template")),
                .spot = element.spot};
  read_alignment(element.require("align"), made.dimensions.size(), axes);
  for (int d = 0; d < std::ssize(made.dimensions); ++d) {
    const auto tied = std::ranges::find(axes, d, &Shape::Axis::dimension);
    made.dimensions[static_cast<std::size_t>(d)].extent =
        tied != axes.end() ? tied->extent + std::clamp<std::int64_t>(tied->offset, 0, most_elements)
                           : owner.gang_size;
  }
  choose_grid(made, owner);
  return owner.templates.emplace_back(std::move(made));
}

void align(Implementation::Distribution& array, const Template& space) {
  array.template_name = space.name;
  array.shape.grid.assign(space.grid.rbegin(), space.grid.rend());
  array.shape.dimensions.assign(space.dimensions.rbegin(), space.dimensions.rend());
  for (Shape::Axis& axis : array.shape.axes) {
    if (axis.dimension < 0) {
      continue;
    }
    const std::int64_t room = space.dimensions[static_cast<std::size_t>(axis.dimension)].extent;
    if (axis.offset < 0 || axis.offset > room - axis.extent) {
      array.spot.fail(
          fmt::format("the template '{}' has {} indices where this array needs {}, from {}",
                      space.name, room, axis.extent, axis.offset));
    }
    axis.dimension = static_cast<int>(space.dimensions.size()) - 1 - axis.dimension;
  }
}

void read_array(const Element& element, const std::vector<Parameter>& parameters,
                Implementation& into) {
  element.allow({"name", "template", "align"});
  Lexer words(element.require("name"));
  const std::string name = words.take_name("a parameter with its extents, as in m(32,32)");
  const auto parameter = std::ranges::find(parameters, name, &Parameter::name);
  if (parameter == parameters.end() || is_scalar(parameter->kind) ||
      (parameter->kind == Kind::own && into.language == Language::cxx)) {
    element.require("name").fail(fmt::format("the abstract component has no array '{}'", name));
  }
  auto& array = into.distributions[static_cast<std::size_t>(parameter - parameters.begin())];
  if (array) {
    element.spot.fail(fmt::format("'{}' is already distributed", name));
  }
  array = {.shape = {}, .template_name = {}, .spot = element.spot};
  words.require("(");
  for (const std::int64_t extent : take_extents(words)) {
    array->shape.axes.push_back({extent});
  }
  words.require(")");
  words.require_end();
  if (element.find("template") != nullptr || element.find("align") != nullptr) {
    align(*array, template_for(element, name, array->shape.axes, into));
  }
}

auto children_named(const Element* list, std::string_view name) {
  if (list != nullptr) {
    list->allow({}, {name});
  }
  return (list != nullptr ? std::span(list->children) : std::span<const Element>()) |
         std::views::filter([name](const Element& one) { return one.name == name; });
}

}  // namespace

std::vector<std::int64_t> take_extents(Lexer& words) {
  std::vector<std::int64_t> all;
  std::int64_t room = most_elements;
  do {
    const Spot spot = words.spot();
    all.push_back(take_number(words));
    if (all.back() < 1 || all.back() > room || all.size() > most_dimensions) {
      spot.fail("there may be up to 7 extents, each at least 1, with a product of at most 2^48");
    }
    room /= all.back();
  } while (words.take(","));
  return all;
}

void read_distributions(const Element& body, const std::vector<Parameter>& parameters,
                        Implementation& into) {
  for (const Element& element : children_named(body.child("templates"), "template")) {
    into.templates.push_back(read_template(element, into));
  }
  into.distributions.resize(parameters.size());
  for (const Element& element : children_named(body.child("distribute"), "param")) {
    read_array(element, parameters, into);
  }
  for (std::size_t at = 0; at < parameters.size(); ++at) {
    if (parameters[at].kind == Kind::array && !into.distributions[at]) {
      body.spot.fail(
          fmt::format("the array '{0}' has no shape; add <distribute><param "
                      "name=\"{0}(rows,columns)\"/></distribute>",
                      parameters[at].name));
    }
  }
}

}  // namespace heddle::flow
