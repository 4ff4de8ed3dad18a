#include "ompss/opencl_source.hpp"

#include <algorithm>
#include <optional>
#include <sstream>

namespace heddle::directives::ompss {
namespace {

namespace fs = std::filesystem;

std::optional<fs::path> find_near(const fs::path& name, const fs::path& includer,
                                  const KernelSources& sources) {
  std::vector<fs::path> folders{includer.parent_path(), "."};
  folders.insert(folders.end(), sources.folders.begin(), sources.folders.end());
  for (const fs::path& folder : folders) {
    if (fs::is_regular_file(folder / name)) {
      return (folder / name).lexically_normal();
    }
  }
  return std::nullopt;
}

bool is_no_directive(std::string_view /*sentinel*/, std::string_view /*name*/) { return false; }

/// `open` has the files that are including it, whose guards would leave them out.
std::string with_includes(SourceFile& file, const KernelSources& sources,
                          std::vector<fs::path> open) {
  open.push_back(fs::weakly_canonical(file.path));
  const Tokens tokens = file.tokens();
  for (std::size_t at = 0; at + 2 < tokens.size(); ++at) {
    const bool is_include =
        tokens[at].starts_line && tokens[at].text == "#" && tokens[at + 1].text == "include";
    const auto path = is_include && tokens[at + 2].text.starts_with('"')
                          ? find_near(unquoted(tokens[at + 2].text), file.path, sources)
                          : std::nullopt;
    if (!path) {
      continue;
    }
    std::string text;
    if (std::ranges::count(open, fs::weakly_canonical(*path)) == 0) {
      SourceFile included(path->string(), read_file(*path), is_no_directive);
      text = with_includes(included, sources, open);
    }
    const Place place = file.place_of(tokens[at].begin);
    file.replace(span_of(tokens.subspan(at, 3)),
                 fmt::format("{}#line {} {}", text, place.line + 1, quoted_for_c(place.file)));
  }
  return file.render(true);
}

/// Returns the statement that adds an offset in bytes. A pointer that is itself const loses that.
std::string make_movable(SourceFile& file, Tokens parameter, std::string_view offset) {
  const auto is_qualifier = [](const Token& token) {
    return is_one_of(token.text, {"const", "restrict", "__restrict"});
  };
  const Tokens declarator(parameter.begin(), std::ranges::find(parameter, "[", &Token::text));
  const Token& name =
      *std::ranges::find_if(declarator.rbegin(), declarator.rend() - 1, &Token::is_word);
  const Token* own_qualifiers = &name;
  while (own_qualifiers != parameter.data() && is_qualifier(own_qualifiers[-1])) {
    --own_qualifiers;
    file.replace({own_qualifiers->begin, own_qualifiers->end},
                 own_qualifiers->text == "const" ? "" : own_qualifiers->text);
  }
  Tokens after(&name + 1, parameter.data() + parameter.size());
  const bool is_array = !after.empty() && after[0].text == "[";
  after = is_array ? after.subspan(std::min(find_partner(after) + 1, after.size())) : after;
  const std::string type =
      joined(Tokens(parameter.data(), own_qualifiers)) + (is_array ? "(*)" : "") + joined(after);
  const std::string_view space =
      mentions(type, "constant") || mentions(type, "__constant") ? "__constant" : "__global";
  return fmt::format(" {0} = ({1})(({2} char*){0} + {3});", name.text, type, space, offset);
}

/// False if the file does not define it.
bool add_offsets(SourceFile& file, const std::string& kernel, std::span<const Variable> declared) {
  bool is_defined = false;
  for (Tokens rest = file.tokens(); rest.size() > 2; rest = rest.subspan(1)) {
    if (rest[0].text != kernel || rest[1].text != "(") {
      continue;
    }
    const std::size_t end = 1 + find_partner(rest.subspan(1));
    const bool has_body = end + 1 < rest.size() && rest[end + 1].text == "{";
    if (!has_body) {
      file.replace({rest[0].begin, rest[0].end}, kernel + "_as_declared");
      continue;
    }
    const std::vector<Tokens> parameters = split_at_commas(rest.subspan(2, end - 2));
    if ((parameters.size() != declared.size() || std::ranges::any_of(parameters, &Tokens::empty)) &&
        !declared.empty()) {
      throw Fault(file.place_of(rest[0].begin),
                  fmt::format("'{}' has {} parameters here, and {} where it is declared as a task",
                              kernel, parameters.size(), declared.size()));
    }
    for (std::size_t at = 0; at < declared.size(); ++at) {
      if (declared[at].sort == Variable::Sort::pointer) {
        const std::string offset = fmt::format("heddle_offset_{}", at);
        file.insert(rest[end].begin, ", long " + offset);
        file.insert(rest[end + 1].end, make_movable(file, parameters[at], offset));
      }
    }
    is_defined = true;
  }
  return is_defined;
}

std::vector<fs::path> candidates_for(const Context& context, const Clauses& clauses) {
  const std::optional<Written> given = clauses.value("file");
  if (!given) {
    return context.kernel_sources.files;
  }
  const auto path =
      find_near(unquoted(given->text), clauses.directive->file->path, context.kernel_sources);
  if (!path) {
    given->fail(fmt::format("there is no file '{}' beside this one, or in the folders of -I",
                            unquoted(given->text)));
  }
  return {*path};
}

std::string as_definitions(const std::vector<std::string>& flags) {
  std::string lines;
  for (const std::string& flag : flags) {
    const std::size_t sign = flag.find('=');
    lines += fmt::format("#define {} {}\n", flag.substr(0, sign),
                         sign != std::string::npos ? flag.substr(sign + 1) : "1");
  }
  return lines;
}

}  // namespace

std::string unquoted(std::string_view argument) {
  if (argument.size() > 1 && argument.starts_with('"')) {
    return std::string(argument.substr(1, argument.size() - 2));
  }
  std::string bare(argument);
  std::erase(bare, ' ');
  return bare;
}

std::string embed_kernel(Context& context, const Clauses& clauses, const std::string& name,
                         std::span<const Variable> parameters) {
  for (const fs::path& path : candidates_for(context, clauses)) {
    SourceFile file(path.string(), read_file(path), is_no_directive);
    if (!add_offsets(file, name, parameters)) {
      continue;
    }
    const std::string variable = fmt::format("heddle_source_{}", context.preamble.lines.size());
    std::istringstream source(as_definitions(context.kernel_sources.definitions) +
                              with_includes(file, context.kernel_sources, {}));
    context.preamble.add("__extension__ static const char {}[] =", variable);
    for (std::string line; std::getline(source, line);) {
      context.preamble.add("    {}", quoted_for_c(line + "\n"));
    }
    context.preamble.lines.back() += ";";
    context.kernel_files.push_back(path);
    return variable;
  }
  clauses.directive->fail({},
                          fmt::format("found no definition of the OpenCL kernel '{}'; name its "
                                      "source with file(NAME.cl), or give that on the command line",
                                      name));
}

}  // namespace heddle::directives::ompss
