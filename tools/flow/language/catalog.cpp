#include "language/catalog.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <iomanip>
#include <set>
#include <sstream>

#include "language/parser.hpp"

namespace heddle::flow {
namespace {

using workflow::digest_of;

/// Blanks part them, and double quotes keep them together. No shell sees them.
std::vector<std::string> flags_in(std::istream& catalog) {
  std::string line;
  while (std::getline(catalog, line) && trimmed(line).starts_with('#')) {
  }
  std::istringstream words(line);
  std::vector<std::string> flags;
  for (std::string word; words >> std::quoted(word);) {
    flags.push_back(word);
  }
  return flags;
}

/// Blanks and line ends aside.
Digest digest_of_element(const Element& element, Digest digest) {
  for (const auto& [name, text] : element.attributes) {
    digest = name == "description" ? digest : digest_of(text.letters(), digest_of(name, digest));
  }
  for (const Element& child : element.children) {
    digest = child.name == "description" ? digest : digest_of_element(child, digest);
  }
  return digest_of(trimmed(element.code.letters()), digest_of(element.name, digest));
}

/// They hold for the application's own file too, so it is first read as it stands.
void read_defaults(const Source& application, Definitions& definitions) {
  Definitions no_definitions;
  const Element root = parse_xml(application, no_definitions);
  std::set<std::string> names;
  for (const Element& child : root.children) {
    if (child.name != "default") {
      continue;
    }
    child.allow({"name", "value"});
    const std::string name = trimmed(child.require("name").letters());
    if (!is_identifier(name) || !names.insert(name).second) {
      child.spot.fail(fmt::format(
          "a <default> needs a name as in C that no other has, and not '{}'", shown(name)));
    }
    definitions.add_default(name, trimmed(child.require("value").letters()));
  }
}

}  // namespace

void Catalog::add_folder(const fs::path& folder) {
  std::set<fs::path> found;
  for (auto entry =
           fs::recursive_directory_iterator(folder, fs::directory_options::skip_permission_denied);
       entry != fs::recursive_directory_iterator(); ++entry) {
    if (std::error_code ignored; entry->path().filename().native().starts_with('.')) {
      entry.disable_recursion_pending();
    } else if (entry->is_regular_file(ignored) && entry->path().extension() != ".log") {
      found.insert(entry->path());
    }
  }
  for (const fs::path& file : found) {
    try {
      if (files_.emplace(fs::canonical(file), file).second && file.extension() == ".query") {
        add(Source::read(file));
      }
    } catch (const Fault& fault) {
      unreadable_.push_back(fault);
    }
  }
}

void Catalog::add(Source source) {
  const Element& root =
      roots_.emplace_back(parse_xml(sources_.emplace_back(std::move(source)), definitions_));
  if (root.name == "application") {
    return;
  }
  const std::string type = root.value("type");
  if (root.name != "component" || (type != "abstract" && type != "impl" && type != "graph")) {
    root.spot.fail(
        "expected an <application>, or a <component> whose type is abstract, impl or graph");
  }
  if (type == "impl" || (type == "graph" && root.find("abstract") != nullptr)) {
    listed_[trimmed(root.require("abstract").letters())].implementations.push_back(&root);
  } else {
    listed_[trimmed(root.require("name").letters())].declarations.push_back(&root);
  }
}

const Component& Catalog::load(const fs::path& application, const std::vector<fs::path>& folders) {
  const Source& source = sources_.emplace_back(Source::read(application));
  read_defaults(source, definitions_);
  const Element& root = roots_.emplace_back(parse_xml(source, definitions_));
  if (root.name != "application") {
    root.spot.fail(fmt::format("expected an <application>, and found <{}>", shown(root.name)));
  }
  root.allow({"name"}, {"default", "params", "graph"});
  const std::map<std::string, std::string> overrides = definitions_.take_assigned();
  for (const fs::path& folder : folders) {
    add_folder(folder);
  }
  application_ = {root.value("name"), root.spot, read_parameters(root, true)};
  read_graph(root, application_);
  for (const auto& [name, value] : overrides) {
    if (!override_assignment(*application_.graph, name, value)) {
      root.spot.fail(fmt::format("-D {0}: the graph has no plain assignment to '{0}'", name));
    }
  }
  for (const Fault& fault : unreadable_) {  // What is missing may be in one of them.
    findings_.add(fault, lacks_some_ ? Findings::Gravity::error : Findings::Gravity::warning);
  }
  return application_;
}

void Catalog::read_graph(const Element& root, Component& into) {
  if (root.child("graph") == nullptr) {
    root.spot.fail(fmt::format("<{}> needs a <graph>", root.name));
  }
  Program& program = into.graph.emplace();
  for (const Parameter& parameter : into.parameters) {
    program.number_of(parameter.name);  // So a parameter's number is that of its name.
  }
  parse_graph(root.child("graph")->code, program);
  for (const Parameter& parameter : into.parameters) {
    if (program.names[program.number_of(parameter.name)].is_assigned) {
      parameter.spot.fail(
          fmt::format("'{}' is a parameter, so the graph cannot assign it", parameter.name));
    }
  }
  link(program.body, program);
}

void Catalog::link(Block& block, const Program& program) {
  for (Statement& statement : block) {
    if (statement.kind == Statement::Kind::compute) {
      findings_.attempt([&] { link(statement, program); });
    }
    for (Block& inner : statement.blocks) {
      link(inner, program);
    }
  }
}

void Catalog::link(Statement& call, const Program& program) {
  const Component* const component = resolve(call);
  if (component == nullptr) {
    return;
  }
  if (component->parameters.size() != call.expressions.size()) {
    call.spot.fail(fmt::format("'{}' takes {} arguments, and not {}; see {}", call.callee,
                               component->parameters.size(), call.expressions.size(),
                               component->spot.file_and_line()));
  }
  for (std::size_t at = 0; at < call.expressions.size(); ++at) {
    const Expression& argument = call.expressions[at];
    if (writes(component->parameters[at].mode) && (argument.kind != Expression::Kind::reference ||
                                                   program.names[argument.name].is_assigned)) {
      argument.spot.fail(
          fmt::format("'{}' is an output of '{}', so it needs a datum, and not a "
                      "literal or a control value",
                      component->parameters[at].name, call.callee));
    }
  }
  call.component = component;
}

/// Null if its files have faults, which have been reported.
const Component* Catalog::resolve(const Statement& call) {
  Listed& listed = listed_[call.callee];
  if (listed.declarations.empty()) {
    lacks_some_ = true;
    call.spot.fail(
        fmt::format("unknown component '{}': no *.query file in the folders of "
                    "components declares it{}",
                    shown(call.callee), listed.implementations.empty() ? "" : " as abstract"));
  }
  if (!listed.component) {
    listed.is_faulty =
        !findings_.attempt([&] { read_component(listed, listed.component.emplace()); });
  }
  return listed.is_faulty ? nullptr : &*listed.component;
}

void Catalog::read_component(const Listed& listed, Component& into) {
  const Element& root = *listed.declarations.front();
  into.name = root.value("name");
  into.spot = root.spot;
  if (listed.declarations.size() > 1) {
    listed.declarations[1]->spot.fail(
        fmt::format("'{}' is already declared at {}", shown(into.name), root.spot.file_and_line()));
  }
  std::vector<const Element*> bodies = listed.implementations;
  if (root.value("type") == "graph") {
    bodies.push_back(&root);
  } else {
    root.allow({"type", "name"}, {"params"});
  }
  const auto graph =
      std::ranges::find(bodies, "graph", [](const Element* one) { return one->value("type"); });
  into.parameters = read_parameters(root, graph != bodies.end());
  if (graph != bodies.end()) {
    (*graph)->allow({"type", "name", "abstract"}, {"params", "graph"});
    if (bodies.size() > 1) {
      (*graph)->spot.fail("a component that is a graph can have no other implementation");
    }
    read_graph(**graph, into);
    return;
  }
  if (bodies.empty()) {
    lacks_some_ = true;
    findings_.error(root.spot, "body",
                    [&] { return fmt::format("'{}' has no implementation", shown(into.name)); });
  }
  into.text = digest_of_element(root, 0);
  for (const Element* body : bodies) {
    findings_.attempt([&] { add_implementation(*body, into); });
  }
  choose_implementation(into);
}

void Catalog::add_implementation(const Element& root, Component& into) {
  Implementation made = read_implementation(root, into.parameters);
  if (const Text* const libraries = root.child("impl")->find("libs")) {
    read_libraries(*libraries, made);
  }
  for (const Parameter& parameter : into.parameters) {
    const std::string header =
        parameter.type + (made.language == Language::cxx ? ".type.hh" : ".xmptype.h");
    const fs::path* const found =
        parameter.kind == Kind::own ? find_file(header, root.spot) : nullptr;
    if (found != nullptr) {
      made.folders.push_back(found->parent_path());
    } else if (parameter.kind == Kind::own) {
      parameter.spot.fail(
          fmt::format("unknown type '{}': it is not integer, real, string, Matrix "
                      "or vector, and the folders of components have no {}",
                      parameter.type, header));
    }
  }
  const std::string flags = fmt::format("{} {}", made.compile_flags, made.link_flags);
  into.text += digest_of_element(root, digest_of(flags));  // A sum, since their order is nothing.
  into.implementations.push_back(std::move(made));
}

/// The one with the largest gang that fits.
void Catalog::choose_implementation(Component& component) {
  auto& all = component.implementations;
  std::ranges::sort(all, {},
                    [](const Implementation& one) { return std::pair(-one.gang_size, one.name); });
  const auto fitting = std::ranges::find_if(
      all, [&](const Implementation& one) { return !ranks_ || one.gang_size <= *ranks_; });
  if (fitting != all.end()) {
    component.chosen = &*fitting;
  } else if (!all.empty()) {
    findings_.error(all.back().nodes_spot, "gang", [&] {
      return fmt::format("'{}' needs a gang of {} ranks, and --ranks is {}", shown(component.name),
                         all.back().gang_size, *ranks_);
    });
  }
}

/// Only among the files that were found, so a name cannot reach outside. One beside its user wins.
const fs::path* Catalog::find_file(const std::string& name, const Spot& user) const {
  const fs::path* found = nullptr;
  for (const auto& [canonical, file] : files_) {
    if (file.filename() == name &&
        (found == nullptr || file.parent_path() == user.source->path.parent_path())) {
      found = &file;
    }
  }
  return found;
}

void Catalog::read_libraries(const Text& names, Implementation& into) const {
  std::string list = names.letters();
  std::ranges::replace(list, ',', ' ');
  std::istringstream words(list);
  for (std::string name; words >> name;) {
    const fs::path* file = find_file(name, into.spot);
    file = file != nullptr ? file : find_file(name + ".txt", into.spot);
    if (file == nullptr) {
      names.fail(
          fmt::format("the folders of components have no catalog {0} or {0}.txt, with a line "
                      "of compile flags and a line of link flags",
                      shown(name)));
    }
    std::istringstream catalog(Source::read(*file).text);
    std::ranges::copy(flags_in(catalog), std::back_inserter(into.compile_flags));
    std::ranges::copy(flags_in(catalog), std::back_inserter(into.link_flags));
    if (catalog.fail()) {  // A catalog of one line needs it for both.
      into.link_flags.insert(into.link_flags.end(), into.compile_flags.begin(),
                             into.compile_flags.end());
    }
  }
}

}  // namespace heddle::flow
