#include "translation.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "ompss/kernels.hpp"
#include "ompss/translate.hpp"
#include "xmp/assignments.hpp"
#include "xmp/translate.hpp"

namespace heddle::directives {
namespace {

namespace fs = std::filesystem;

bool is_directive_for(Dialect dialect, std::string_view sentinel, std::string_view name) {
  return is_one_of(sentinel, {"oss", "xmp", "acc"}) ||
         (sentinel == "omp" && dialect == Dialect::ompss && !ompss::is_left_to_openmp(name));
}

void check_sentinel(const Directive& directive, Dialect dialect) {
  if (directive.sentinel == "acc") {
    directive.fail({}, "OpenACC is not supported");
  }
  if (dialect != (directive.sentinel == "xmp" ? Dialect::xmp : Dialect::ompss)) {
    directive.fail({}, fmt::format("this directive needs {}",
                                   directive.sentinel == "xmp" ? "--xmp" : "--ompss"));
  }
}

/// A directive that a macro makes is not in the text, so it would be lost.
void refuse_pragma_operators(const SourceFile& file, Dialect dialect, Faults& faults) {
  const Tokens tokens = file.tokens();
  for (std::size_t at = 0; at + 3 < tokens.size(); ++at) {
    if (tokens[at + 1].text != "(" || !tokens[at].is_word() || tokens[at].text == "HEDDLE_PROBE") {
      continue;
    }
    const std::string& literal = tokens[at + 2].text;
    const bool is_operator = tokens[at].text == "_Pragma" && literal.starts_with('"');
    const std::vector<Token> words =
        is_operator ? tokenise(literal.substr(1)) : std::vector{tokens[at + 2], tokens[at + 3]};
    const bool is_for_tasks =
        words.size() > 1 && (words[1].text.starts_with("task") || words[1].text == "target");
    if (words.size() > 1 && words[1].is_word() &&
        is_directive_for(dialect, words[0].text, words[1].text) &&
        (is_for_tasks || (is_operator && words[0].text != "omp") || words[0].text == "xmp")) {
      faults.add(
          file.place_of(tokens[at].begin)
              .say("error",
                   "a directive inside _Pragma or a macro is not supported; write it as #pragma"));
    }
  }
}

/// The parser is Clang, so a condition on the compiler may hide from it what the user's would see.
void guard_skipped_directives(SourceFile& file) {
  for (const Directive& directive : file.directives) {
    if (!directive.is_active && directive.sentinel == "omp" && !directive.name.starts_with("ta")) {
      file.keep_as_written(directive);
    } else if (!directive.is_active) {
      file.replace(
          {directive.begin, directive.end},
          "#error \"heddle has not translated this directive, since Clang would skip it\"");
    }
  }
}

/// A changed header has a copy, so every file on the way to it needs one too.
class Copies {
 public:
  Copies(const Unit& unit, Translation& translation)
      : unit_(unit), stem_(fs::path(unit.reading.path).stem().string()) {
    const std::vector<Inclusion> inclusions = unit.inclusions();
    std::ranges::for_each(unit.files(),
                          [&](SourceFile* file) { file->is_changed() ? add(file) : void(); });
    for (std::size_t known = 0; std::exchange(known, names_.size()) != names_.size();) {
      std::ranges::for_each(inclusions, [&](const Inclusion& one) {
        names_.contains(one.of) ? add(one.from) : void();
      });
    }
    for (const auto& [file, name] : names_) {
      const auto includes_it = [&, wanted = file](const Inclusion& one) {
        return one.of == wanted;
      };
      if (file != &unit.main_file() && std::ranges::none_of(inclusions, includes_it)) {
        throw Fault(
            {file->path, 1, 1},
            "this file has directives or uses them, so a source must #include it; -include cannot");
      }
    }
    for (const auto& [from, name, included] : inclusions) {
      const bool is_quoted = from->text()[name.begin] != '<';
      if (names_.contains(included)) {
        from->replace(name, fmt::format("\"{}\"", names_.at(included)));
      } else if (names_.contains(from) && is_quoted) {
        const fs::path path = fs::absolute(included->path);
        const std::string whole = fs::canonical(path.parent_path()) / path.filename();
        translation.aliases[whole] = included->path;
        from->replace(name, fmt::format("\"{}\"", whole));
      }
    }
  }

  [[nodiscard]] bool is_empty() const { return names_.empty(); }

  /// The source keeps its name, from which the compiler derives others.
  void write_for_compiler(const fs::path& folder, Translation& translation) const {
    fs::create_directories(folder);
    for (const auto& [file, name] : names_) {
      const bool is_main = file == &unit_.main_file();
      const fs::path copy = folder / (is_main ? fs::path(file->path).filename() : fs::path(name));
      write_file(copy, file->render(true));
      translation.aliases[copy] = file->path;
      translation.path = is_main ? copy.string() : translation.path;
    }
  }

  void write_for_reader(const fs::path& folder) const {
    fs::create_directories(folder);
    for (const auto& [file, name] : names_) {
      write_file(folder / name, file->render(false));
    }
  }

 private:
  void add(SourceFile* file) {
    const fs::path path(file->path);
    names_.try_emplace(
        file, file == &unit_.main_file()
                  ? fmt::format("{}.heddle{}", stem_, path.extension().string())
                  : fmt::format("{}.heddle.{}.{}", stem_, names_.size(), path.filename().string()));
  }

  const Unit& unit_;
  std::string stem_;
  std::map<SourceFile*, std::string> names_;
};

std::string escaped_for_make(std::string_view path) {
  std::string text;
  for (const char letter : path) {
    text += letter == ' ' || letter == '#' ? "\\" : letter == '$' ? "$" : "";
    text += letter;
  }
  return text;
}

ompss::KernelSources kernel_sources_in(const CommandLine& line) {
  const std::vector<std::string> folders = line.values_of("-I");
  return {line.opencl_sources, {folders.begin(), folders.end()}, line.values_of("-D")};
}

}  // namespace

Translation translate(const CommandLine& line, Reading reading, const fs::path& folder) {
  const Dialect dialect = line.dialect;
  reading.is_directive = [=](std::string_view sentinel, std::string_view name) {
    return is_directive_for(dialect, sentinel, name);
  };
  reading.hide_foreign_syntax = [language = reading.language](SourceFile& file) {
    language == Language::cuda ? ompss::hide_launches(file) : xmp::hide_assignments(file);
  };
  Unit unit(std::move(reading));
  Translation translation{.path = unit.reading.path};
  Faults faults;
  std::ranges::for_each(unit.directives, [&](const Directive* one) {
    faults.attempt([&] { check_sentinel(*one, dialect); });
  });
  std::ranges::for_each(unit.files(), [&](const SourceFile* file) {
    refuse_pragma_operators(*file, dialect, faults);
  });
  faults.throw_if_any();
  if (!unit.directives.empty() || unit.has_coarrays()) {
    unit.require_no_errors();
  }
  if (dialect == Dialect::ompss) {
    translation.kernel_files = ompss::translate(unit, kernel_sources_in(line));
  } else if (dialect == Dialect::xmp) {
    translation.needs_openmp = xmp::translate(unit);
  }
  std::ranges::for_each(unit.files(), [](SourceFile* file) { guard_skipped_directives(*file); });
  const Copies copies(unit, translation);
  copies.write_for_compiler(folder, translation);
  if (line.keep_in) {
    copies.write_for_reader(*line.keep_in);
  }
  return translation;
}

void correct_dependences(const fs::path& file, const Translation& translation) {
  std::string rules = read_file(file);
  for (const auto& [seen, own] : translation.aliases) {
    const std::string wrong = escaped_for_make(seen);
    const std::string right = escaped_for_make(own);
    for (std::size_t at = rules.find(wrong); at != std::string::npos;
         at = rules.find(wrong, at + right.size())) {
      rules.replace(at, wrong.size(), right);
    }
  }
  std::size_t end = rules.find('\n');
  while (end != std::string::npos && end > 0 && rules[end - 1] == '\\') {
    end = rules.find('\n', end + 1);
  }
  for (const fs::path& kernel : translation.kernel_files) {
    rules.insert(std::min(end, rules.size()), " " + escaped_for_make(kernel.string()));
  }
  write_file(file, rules);
}

}  // namespace heddle::directives
