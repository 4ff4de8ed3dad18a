// Finds modules' files, parses each once, and follows names through `use` statements.
#pragma once

#include <filesystem>
#include <heddle/psy.hpp>
#include <memory>

#include "fortran/syntax.hpp"

namespace heddle::psy {

/// Where a name is declared. At most one of the last three is set: none for an interface.
struct Meaning {
  const Scope* owner = nullptr;
  Word name{};
  const Variable* variable = nullptr;
  const Scope* procedure = nullptr;
  const DerivedType* type = nullptr;
};

struct Import {
  std::string module;
  std::string name;

  friend auto operator<=>(const Import&, const Import&) = default;
};

struct Lookup {
  std::optional<Meaning> meaning;
  /// Without a meaning: the missing module that a `use` takes it from by name,
  std::optional<Import> named_in;
  /// or else the missing modules that are used whole.
  std::vector<Word> may_be_in;
};

class Modules {
 public:
  Modules(const std::filesystem::path& algorithm, options wanted);

  [[nodiscard]] const File& algorithm() const noexcept { return *algorithm_; }
  [[nodiscard]] Lookup look_up(const Scope& scope, Word name);

  /// The place of a `!$` line in the procedure, or of an `#if` in its file on a macro that a
  /// compiler may predefine and that the options do not. Otherwise it is empty.
  [[nodiscard]] std::string line_for_compiler(const Scope& procedure) const;

  /// From now on, a module may be in a file of any name. That means reading them all.
  void search_contents();
  /// Of the files that it has parsed.
  [[nodiscard]] std::vector<std::string> paths() const;
  /// In words.
  [[nodiscard]] std::string search_path() const;

 private:
  using Visited = std::set<std::pair<const Scope*, Word>>;

  void list_files(const std::filesystem::path& directory, bool is_recursive);
  const File& parsed(const std::filesystem::path& path);
  [[nodiscard]] const Scope* module_named(Word name);
  bool look_in(const Scope& scope, Word name, Lookup& found, Visited& visited);
  bool look_through(const UseStatement& use, Word name, Lookup& found, Visited& visited);

  const options options_;
  std::vector<std::string> directories_;
  /// For each directory in the order of the search, its files by the modules that they may hold.
  std::vector<std::multimap<std::string, std::filesystem::path>> listings_;
  bool has_searched_contents_ = false;
  std::map<std::filesystem::path, std::unique_ptr<File>> files_;
  std::map<const File*, std::map<std::size_t, bool>> doubtful_lines_;  // Whether each is an `#if`.
  const File* algorithm_;
  std::map<std::string, const Scope*, std::less<>> modules_;  // Null for one that is missing.
};

/// The field library's modules, which the generator knows without reading them.
[[nodiscard]] bool is_infrastructure(Word module);

}  // namespace heddle::psy
