#include "language/component.hpp"

#include <algorithm>

#include "language/distribution.hpp"
#include "language/parser.hpp"

namespace heddle::flow {
namespace {

constexpr std::int64_t largest_gang = 1'000'000;

template <class Meaning>
Meaning one_of(const Text& text, const std::map<std::string, Meaning>& meanings,
               std::string_view expected) {
  std::string word = trimmed(text.letters());
  std::ranges::transform(word, word.begin(), [](unsigned char one) { return std::tolower(one); });
  if (!meanings.contains(word)) {
    text.fail(fmt::format("expected {}, and not '{}'", expected, shown(text.letters())));
  }
  return meanings.at(word);
}

/// It becomes a name in C, and perhaps a file's.
std::string identifier_in(const Element& element, const std::string& attribute) {
  const Text& text = element.require(attribute);
  if (!is_identifier(element.value(attribute))) {
    text.fail(fmt::format("a parameter's {} may have only letters, digits and '_', unlike '{}'",
                          attribute, shown(text.letters())));
  }
  return element.value(attribute);
}

Kind kind_of(const std::string& type) {
  const std::map<std::string, Kind> built_in{{"integer", Kind::integer},
                                             {"real", Kind::real},
                                             {"string", Kind::string},
                                             {"Matrix", Kind::array},
                                             {"vector", Kind::array}};
  return built_in.contains(type) ? built_in.at(type) : Kind::own;
}

Parameter read_parameter(const Element& element) {
  element.allow({"name", "type", "mode", "collection"});
  Parameter made{.name = identifier_in(element, "name"),
                 .type = identifier_in(element, "type"),
                 .spot = element.spot};
  made.kind = kind_of(made.type);
  made.mode = one_of<Mode>(element.require("mode"),
                           {{"in", Mode::in}, {"out", Mode::out}, {"inout", Mode::inout}},
                           "in, out or inout");
  if (const Text* const collection = element.find("collection")) {
    made.is_collection = one_of<bool>(
        *collection, {{"yes", true}, {"true", true}, {"no", false}, {"false", false}}, "yes or no");
  }
  return made;
}

void read_nodes(const Text& text, Implementation& into) {
  Lexer words(text);
  into.nodes_spot = words.spot();
  if (!words.take("CPU")) {
    words.expected("CPU:(a) or CPU:(a,b)");
  }
  words.require(":");
  words.require("(");
  into.nodes = take_extents(words);
  words.require(")");
  words.require_end();
  for (const std::int64_t extent : into.nodes) {
    if (extent > largest_gang / into.gang_size) {
      text.fail(fmt::format("a gang may have at most {} ranks", largest_gang));
    }
    into.gang_size *= static_cast<int>(extent);
  }
}

}  // namespace

std::vector<Parameter> read_parameters(const Element& root, bool takes_collections) {
  std::vector<Parameter> all;
  const Element* const list = root.child("params");
  if (list == nullptr) {
    return all;
  }
  list->allow({}, {"param"});
  for (const Element& element : list->children) {
    if (element.name != "param") {
      continue;
    }
    Parameter parameter = read_parameter(element);
    if (std::ranges::count(all, parameter.name, &Parameter::name) > 0) {
      element.spot.fail(fmt::format("there is already a parameter '{}'", parameter.name));
    }
    if (parameter.is_collection && !takes_collections) {
      element.spot.fail("only an application or a graph component can take a collection");
    }
    all.push_back(std::move(parameter));
  }
  return all;
}

Implementation read_implementation(const Element& root, const std::vector<Parameter>& parameters) {
  root.allow({"type", "name", "abstract"}, {"impl"});
  const Element* const body = root.child("impl");
  if (body == nullptr || body->child("source") == nullptr) {
    root.spot.fail("an implementation needs an <impl> with a <source>");
  }
  body->allow({"lang", "nodes", "libs"}, {"templates", "distribute", "header", "source", "footer"});
  Implementation made{.name = root.value("name"), .spot = root.spot, .nodes_spot = body->spot};
  made.language = one_of<Language>(body->require("lang"),
                                   {{"xmp", Language::xmp},
                                    {"cxx", Language::cxx},
                                    {"c++", Language::cxx},
                                    {"c", Language::c},
                                    {"mpi", Language::c}},
                                   "the language XMP, CXX or MPI");
  if (const Text* const nodes = body->find("nodes")) {
    read_nodes(*nodes, made);
  }
  read_distributions(*body, parameters, made);
  for (const auto& [name, text] :
       {std::pair("header", &made.header), {"source", &made.source}, {"footer", &made.footer}}) {
    *text = body->child(name) != nullptr ? body->child(name)->code : Text(body->spot);
  }
  return made;
}

}  // namespace heddle::flow
