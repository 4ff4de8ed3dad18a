#pragma once

#include <deque>
#include <map>
#include <string>
#include <vector>

#include "language/component.hpp"
#include "language/findings.hpp"

namespace heddle::flow {

/// The application, and what it uses of the folders of components. Only those are read in full,
/// since users keep many workflows' files together, some with placeholders in them.
class Catalog {
 public:
  /// With no ranks, any gang fits.
  Catalog(Definitions& definitions, std::optional<int> ranks, Findings& findings)
      : definitions_(definitions), ranks_(ranks), findings_(findings) {}

  /// Links each call to its component. Throws Fault if the application itself cannot be read.
  [[nodiscard]] const Component& load(const fs::path& application,
                                      const std::vector<fs::path>& folders);

 private:
  struct Listed {
    std::vector<const Element*> declarations;  // Its abstract, or a graph with its own parameters.
    std::vector<const Element*> implementations;
    std::optional<Component> component;
    bool is_faulty = false;
  };

  void add_folder(const fs::path& folder);
  void add(Source source);
  void link(Block& block, const Program& program);
  void link(Statement& call, const Program& program);
  [[nodiscard]] const Component* resolve(const Statement& call);
  void read_component(const Listed& listed, Component& into);
  void read_graph(const Element& root, Component& into);
  void add_implementation(const Element& root, Component& into);
  void choose_implementation(Component& component);
  [[nodiscard]] const fs::path* find_file(const std::string& name, const Spot& user) const;
  void read_libraries(const Text& names, Implementation& into) const;

  Definitions& definitions_;
  const std::optional<int> ranks_;
  Findings& findings_;

  std::deque<Source> sources_;
  std::deque<Element> roots_;
  std::vector<Fault> unreadable_;
  std::map<fs::path, fs::path> files_;  // As they were found, by their canonical paths.
  std::map<std::string, Listed> listed_;
  Component application_;
  bool lacks_some_ = false;
};

}  // namespace heddle::flow
