#include "fortran/modules.hpp"

#include "faults.hpp"
#include "files/files.hpp"
#include "fortran/text.hpp"

namespace heddle::psy {
namespace {

namespace fs = std::filesystem;

constexpr std::uintmax_t most_source_bytes = std::uintmax_t{16} << 20U;

bool is_fortran(const fs::path& file) {
  return is_one_of(in_lower_case(file.extension().native()),
                   {".f90", ".f95", ".f03", ".f08", ".f18", ".x90"});
}

std::optional<Meaning> declared_in(const Scope& scope, Word name) {
  Meaning meaning{.owner = &scope, .name = name};
  const auto procedure = std::ranges::find(scope.procedures, name, &Scope::name);
  if (const auto type = scope.types.find(name); type != scope.types.end()) {
    meaning.type = &type->second;
  } else if (scope.interfaces.contains(name)) {
    return meaning;
  } else if (const auto variable = scope.variables.find(name); variable != scope.variables.end()) {
    meaning.variable = &variable->second;
  } else if (procedure != scope.procedures.end()) {
    meaning.procedure = &*procedure;
  } else if (!scope.has_dummy(name) && scope.result != name) {
    return std::nullopt;
  }
  return meaning;
}

/// It refuses what Flang would report as faults of syntax.
std::string text_of(const fs::path& path) {
  if (fs::file_size(path) > most_source_bytes) {
    throw Fault(path.native() + ":1", "a file may have at most 16 MiB");
  }
  std::string bytes = files::read_whole(path);
  if (bytes.find('\0') != std::string::npos) {
    throw Fault(path.native() + ":1", "a Fortran compiler cannot read this; save it as UTF-8");
  }
  if (bytes.find('\r') != std::string::npos && bytes.find('\n') == std::string::npos) {
    throw Fault(path.native() + ":1", "its lines end in CR alone; save it with LF or CRLF");
  }
  return bytes;
}

bool tests_compilers_macro(std::string_view line, const Words& definitions) {
  const auto words = split(line, " \t\r#()!&|<>=");
  const auto is_compilers = [&](std::string_view word) {
    return word.starts_with('_') && std::ranges::none_of(definitions, [&](std::string_view given) {
             return given.substr(0, given.find('=')) == word;
           });
  };
  return line.starts_with('#') && !words.empty() &&
         (words[0].starts_with("if") || words[0] == "elif") &&
         std::ranges::any_of(words, is_compilers);
}

std::map<std::size_t, bool> doubtful_lines_in(std::string_view text, const Words& definitions) {
  std::map<std::size_t, bool> found;
  for (std::size_t number = 1; !text.empty(); ++number) {
    const std::string_view line = trimmed(take_line(text));
    if (line.starts_with("!$ ") || line.starts_with("!$&") ||
        tests_compilers_macro(line, definitions)) {
      found[number] = line.starts_with('#');
    }
  }
  return found;
}

}  // namespace

bool is_infrastructure(Word module) {
  return is_one_of(
      module, {"argument_mod", "early_kernel_mod", "field_mod", "gocean_mod", "grid_mod",
               "halo_mod", "kernel_mod", "kind_params_mod", "lfric", "parallel_mod", "region_mod"});
}

Modules::Modules(const fs::path& algorithm, options wanted)
    : options_(std::move(wanted)), algorithm_(&parsed(algorithm)) {
  for (const std::string& directory : options_.kernel_directories) {
    list_files(directory, true);
  }
  list_files(algorithm.has_parent_path() ? algorithm.parent_path() : ".", false);
  for (const std::string& directory : options_.include_directories) {
    if (fs::is_directory(directory)) {
      list_files(directory, false);
    }
  }
  for (const Scope& unit : algorithm_->units) {
    if (unit.is_module) {
      modules_.emplace(unit.name, &unit);
    }
  }
}

void Modules::list_files(const fs::path& directory, bool is_recursive) {
  directories_.push_back(directory);
  auto& listing = listings_.emplace_back();
  fs::recursive_directory_iterator entry(directory, fs::directory_options::skip_permission_denied);
  for (; entry != fs::recursive_directory_iterator(); ++entry) {
    const fs::path& path = entry->path();
    const bool is_hidden = path.filename().native().starts_with('.');
    if (!is_recursive || is_hidden) {
      entry.disable_recursion_pending();
    }
    if (std::error_code fault; !is_hidden && is_fortran(path) && entry->is_regular_file(fault)) {
      listing.emplace(in_lower_case(path.stem().native()), path.lexically_normal());
    }
  }
}

void Modules::search_contents() {
  if (std::exchange(has_searched_contents_, true)) {
    return;
  }
  for (auto& listing : listings_) {
    for (const auto& [stem, path] : std::multimap(listing)) {
      const std::string text = in_lower_case(files::as_text(files::read_whole(path)));
      for (const std::string_view line : split(text, "\n;")) {
        const auto words = split(line.substr(0, line.find('!')), " \t");
        if (words.size() == 2 && words[0] == "module" && words[1] != stem) {
          listing.emplace(words[1], path);
        }
      }
    }
  }
  std::erase_if(modules_, [](const auto& each) { return each.second == nullptr; });
}

std::string Modules::line_for_compiler(const Scope& procedure) const {
  const File& file = *procedure.file;
  const std::size_t first = file.tree.position_of(procedure.node->text.front()).true_line;
  const std::size_t last = file.tree.position_of(procedure.node->text.back()).true_line;
  for (const auto& [line, is_for_whole_file] : doubtful_lines_.at(&file)) {
    if (is_for_whole_file || (line > first && line < last)) {
      return fmt::format("{}:{}", file.path, line);
    }
  }
  return {};
}

std::vector<std::string> Modules::paths() const {
  Words all;
  for (const auto& [canonical, file] : files_) {
    all.push_back(file->path);
  }
  return all;
}

std::string Modules::search_path() const { return listed(directories_); }

const File& Modules::parsed(const fs::path& path) {
  std::unique_ptr<File>& file = files_[fs::canonical(path)];
  if (!file) {
    const std::string text = text_of(path);
    file = std::make_unique<File>(path, options_.include_directories, options_.definitions);
    doubtful_lines_[file.get()] = doubtful_lines_in(text, options_.definitions);
  }
  return *file;
}

const Scope* Modules::module_named(Word name) {
  if (const auto known = modules_.find(name); known != modules_.end()) {
    return known->second;
  }
  const Scope* found = nullptr;
  for (const auto& listing : listings_) {
    auto [file, past] = listing.equal_range(std::string(name));
    for (; file != past && !is_infrastructure(name); ++file) {
      const std::list<Scope>& units = parsed(file->second).units;
      const auto unit = std::ranges::find(units, name, &Scope::name);
      if (unit == units.end() || !unit->is_module || &*unit == found) {
        continue;
      }
      if (found != nullptr) {
        throw Fault(
            *unit, unit->header,
            fmt::format("the module {} is also in {}; give -d a directory that has only one", name,
                        found->file->path));
      }
      found = &*unit;
    }
    if (found != nullptr) {
      break;
    }
  }
  return modules_[std::string(name)] = found;
}

Lookup Modules::look_up(const Scope& scope, Word name) {
  Lookup found;
  Visited visited;
  for (const Scope* inner = &scope; inner != nullptr; inner = inner->host) {
    if (look_in(*inner, name, found, visited)) {
      break;
    }
  }
  return found;
}

/// Modules that name it come first, so that the others need not be parsed.
bool Modules::look_in(const Scope& scope, Word name, Lookup& found, Visited& visited) {
  if (!visited.emplace(&scope, name).second) {
    return false;
  }
  found.meaning = declared_in(scope, name);
  if (found.meaning) {
    return true;
  }
  for (const UseStatement& use : scope.uses) {
    if (const auto named = use.names.find(name); named != use.names.end()) {
      if (!look_through(use, named->second, found, visited)) {
        found.named_in = {std::string(use.module), std::string(named->second)};
      }
      return true;
    }
  }
  return std::ranges::any_of(scope.uses, [&](const UseStatement& use) {
    const bool is_renamed =
        std::ranges::any_of(use.names, [&](const auto& each) { return each.second == name; });
    return !use.is_limited && !is_renamed && look_through(use, name, found, visited);
  });
}

bool Modules::look_through(const UseStatement& use, Word name, Lookup& found, Visited& visited) {
  const Scope* module = module_named(use.module);
  if (module == nullptr && std::ranges::count(found.may_be_in, use.module) == 0) {
    found.may_be_in.push_back(use.module);
  }
  return module != nullptr && module->is_public(name) && look_in(*module, name, found, visited);
}

}  // namespace heddle::psy
