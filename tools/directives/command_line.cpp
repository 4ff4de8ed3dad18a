#include "command_line.hpp"

#include <algorithm>
#include <array>
#include <iomanip>
#include <sstream>
#include <utility>

#include "operations.hpp"

namespace heddle::directives {
namespace {

namespace fs = std::filesystem;
using Role = Argument::Role;

/// These may also have their value in the same word.
constexpr std::array<std::string_view, 16> joinable_options{
    "-isystem", "-iquote", "-idirafter", "-isysroot", "-include", "-imacros", "-MF", "-MT",
    "-MQ",      "-I",      "-D",         "-U",        "-L",       "-l",       "-o",  "-x"};

bool takes_next_word(std::string_view option) {
  return option.starts_with("-X") ||
         is_one_of(option, {"-u",        "-T",     "-z",        "-e",       "-B",
                            "-std",      "--std",  "-arch",     "-gencode", "-code",
                            "-ccbin",    "-rdc",   "-cudart",   "-target",  "--param",
                            "--sysroot", "-mllvm", "-dumpbase", "-dumpdir", "--compiler-options"});
}

/// GCC's and CMake's `@FILE`. One that cannot be read is a plain argument.
void expand(const std::string& word, std::vector<std::string>& all, int depth) {
  if (!word.starts_with('@') || !fs::is_regular_file(word.substr(1)) || depth > 16) {
    all.push_back(word);
    return;
  }
  std::istringstream contents(read_file(word.substr(1)));
  for (std::string inner; contents >> std::quoted(inner);) {
    expand(inner, all, depth + 1);
  }
}

Argument option_at(std::span<const std::string> words) {
  const std::string& word = words.front();
  const auto* joinable = std::ranges::find_if(
      joinable_options, [&](std::string_view one) { return word.starts_with(one); });
  const bool is_joinable = joinable != joinable_options.end();
  if (is_joinable && word != *joinable) {
    return {Role::option, std::string(*joinable), word.substr(joinable->size()), {word}};
  }
  if (!is_joinable && (!takes_next_word(word) || word.find('=') != std::string::npos)) {
    return {Role::option, word, std::nullopt, {word}};
  }
  if (words.size() == 1) {
    throw std::runtime_error(fmt::format("{} needs a value", word));
  }
  return {Role::option, word, words[1], {word, words[1]}};
}

bool is_fortran(const fs::path& file) {
  return is_one_of(in_lower_case(file.extension().string()),
                   {".f", ".for", ".f90", ".f95", ".f03", ".f08"});
}

void refuse_directives_in_fortran(const fs::path& file) {
  std::istringstream lines(in_lower_case(read_file(file)));
  std::size_t number = 1;
  for (std::string line; std::getline(lines, line); ++number) {
    const std::size_t start = std::min(line.find_first_not_of(" \t"), line.size());
    if (start < line.size() && is_one_of(line.substr(start, 1), {"!", "c", "*"}) &&
        is_one_of(line.substr(start + 1, 4), {"$xmp", "$omp", "$oss", "$acc"})) {
      throw Fault({file.string(), number, start + 1},
                  "directives in Fortran are not supported, only those in C and C++");
    }
  }
}

}  // namespace

CommandLine::CommandLine(const std::string& driver, std::span<const std::string> given)
    : compiler(driver) {
  std::vector<std::string> words;
  std::ranges::for_each(given, [&](const std::string& word) { expand(word, words, 0); });
  std::string forced_language;
  for (std::span<const std::string> rest = words; !rest.empty();) {
    std::size_t taken = 1;
    if (take_own(rest.front())) {
    } else if (rest.front().starts_with('-') && rest.front() != "-") {
      const Argument& option = arguments.emplace_back(option_at(rest));
      forced_language = option.name == "-x" ? *option.value : forced_language;
      taken = option.words.size();
    } else {
      add_input(rest.front(), driver == "cc" ? Language::c : Language::cpp, forced_language);
    }
    rest = rest.subspan(taken);
  }
  if (has({"-fopenacc", "-acc", "-xacc"})) {
    throw std::runtime_error("OpenACC is not supported");
  }
  for (const Argument& input : arguments) {
    if (input.role == Role::other_input && dialect != Dialect::none && is_fortran(input.name)) {
      refuse_directives_in_fortran(input.name);
    }
  }
}

bool CommandLine::take_own(const std::string& word) {
  if (is_one_of(word, {"--ompss", "--ompss-2", "--xmp"})) {
    const Dialect wanted = word == "--xmp" ? Dialect::xmp : Dialect::ompss;
    if (std::exchange(dialect, wanted) ==
        (wanted == Dialect::xmp ? Dialect::ompss : Dialect::xmp)) {
      throw std::runtime_error("give only one of --ompss and --xmp");
    }
  } else if (word.starts_with("--compiler=")) {
    compiler = word.substr(word.find('=') + 1);
  } else if (word == "--keep" || word.starts_with("--keep=")) {
    keep_in = word.size() > 7 ? word.substr(7) : ".";
  } else if (word == "--verbose" || word == "--help") {
    (word == "--help" ? wants_help : is_verbose) = true;
  } else {
    return is_one_of(
        word, {"--cuda", "--opencl"});  // OmpSs's own compiler needs these, and this does not.
  }
  return true;
}

/// `usual` is the language of a .c file.
void CommandLine::add_input(const std::string& path, Language usual, const std::string& forced) {
  const std::string kind =
      forced.empty() || forced == "none" ? fs::path(path).extension().string() : forced;
  Argument input{Role::source, path, std::nullopt, {path}, kind == "c" ? Language::c : usual};
  if (kind == ".cl") {
    opencl_sources.emplace_back(path);
    return;
  }
  if (is_one_of(kind, {".cu", "cu", "cuda"})) {
    input.language = Language::cuda;
  } else if (is_one_of(kind, {".cpp", ".cc", ".cxx", ".c++", ".cp", ".C", ".CPP", "c++"})) {
    input.language = Language::cpp;
  } else if (kind != ".c" && kind != "c") {
    input.role = Role::other_input;
  }
  arguments.push_back(input);
}

bool CommandLine::has(std::initializer_list<std::string_view> options) const {
  return std::ranges::any_of(arguments, [&](const Argument& one) {
    return one.role == Role::option && is_one_of(one.name, options);
  });
}

std::vector<std::string> CommandLine::values_of(std::string_view option) const {
  std::vector<std::string> all;
  for (const Argument& argument : arguments) {
    if (argument.name == option && argument.value) {
      all.push_back(*argument.value);
    }
  }
  return all;
}

bool CommandLine::has_inputs() const {
  return std::ranges::any_of(arguments,
                             [](const Argument& one) { return one.role != Role::option; });
}

std::vector<std::string> CommandLine::parser_flags(Language language) const {
  std::vector<std::string> flags;
  for (const Argument& option : arguments) {
    const std::string& name = option.name;
    const auto starts_with_any = [&](std::initializer_list<std::string_view> starts) {
      return std::ranges::any_of(starts,
                                 [&](std::string_view start) { return name.starts_with(start); });
    };
    if (starts_with_any({"-std", "--std"}) && name != "-stdlib=libstdc++") {
      const std::string standard = option.value.value_or(name.substr(name.find('=') + 1));
      if (name.starts_with("-stdlib") ||
          (standard.find("++") != std::string::npos) == (language != Language::c)) {
        flags.push_back(name.starts_with("-stdlib") ? name : "-std=" + standard);
      }
    } else if (option.role == Role::option &&
               starts_with_any({"-I", "-D", "-U", "-i", "-O", "-ansi", "-pthread",
                                "-march=", "-mavx", "-msse", "-mfma", "-Wp,-D", "--sysroot",
                                "-funsigned-char", "-fms-extensions"})) {
      flags.insert(flags.end(), option.words.begin(), option.words.end());
    }
  }
  return flags;
}

}  // namespace heddle::directives
