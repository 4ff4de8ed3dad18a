// What the files declare.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "language/syntax.hpp"
#include "language/xml.hpp"

namespace heddle::flow {

using workflow::Digest;
using workflow::Kind;
using workflow::Mode;
using workflow::Shape;

struct Parameter {
  std::string name;
  std::string type;
  Kind kind = Kind::integer;
  Mode mode = Mode::in;
  bool is_collection = false;
  Spot spot{};
};

enum class Language : std::uint8_t { xmp, cxx, c };

struct Implementation {
  /// Its lists are as they are written, with the fastest dimension first.
  struct Template {
    std::string name;
    std::vector<Shape::Dimension> dimensions;
    std::vector<std::int64_t> grid{};
    Spot spot{};
  };

  /// Of one parameter.
  struct Distribution {
    Shape shape;
    std::string template_name;  // Empty if every rank has all of it.
    Spot spot;
  };

  std::string name;
  Spot spot;
  Language language = Language::xmp;
  std::vector<std::int64_t> nodes{1};
  int gang_size = 1;
  Spot nodes_spot{};
  std::vector<Template> templates{};
  std::vector<std::optional<Distribution>> distributions{};
  Text header{};
  Text source{};
  Text footer{};

  std::vector<std::string> compile_flags{};
  std::vector<std::string> link_flags{};
  std::vector<fs::path> folders{};  // Where its types' headers are.
};

/// An abstract component with its implementations, a graph component, or the application.
struct Component {
  std::string name;
  Spot spot;
  std::vector<Parameter> parameters{};
  std::vector<Implementation> implementations{};
  std::optional<Program> graph{};

  const Implementation* chosen = nullptr;  // Null if none fits the ranks.
  Digest text = 0;                         // Of all that its results may depend on.
};

// These throw Fault.
[[nodiscard]] std::vector<Parameter> read_parameters(const Element& root, bool takes_collections);
[[nodiscard]] Implementation read_implementation(const Element& root,
                                                 const std::vector<Parameter>& parameters);

}  // namespace heddle::flow
