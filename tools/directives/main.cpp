// `heddle cc` and `heddle c++`. It is a program of its own, so that only these load libclang.
#include <algorithm>

#include "toolchain.hpp"
#include "translation.hpp"

namespace heddle::directives {
namespace {

namespace fs = std::filesystem;
using Role = Argument::Role;

/// For nvcc, from a command line that was written for the host's compiler.
Command as_for_nvcc(const Argument& option) {
  const std::string& name = option.name;
  if (is_one_of(name,
                {"-o", "-x", "-c", "-l", "-L", "-shared", "-rdynamic", "-Xlinker", "-ansi"}) ||
      name.starts_with("-Wl,") ||
      (name.starts_with("-std=") && name.find("++") == std::string::npos) ||
      name.find("pedantic") != std::string::npos) {
    return {};
  }
  if (name.starts_with("-std=")) {
    return {"-std=c++" + name.substr(name.find("++") + 2)};
  }
  if (is_one_of(name, {"-iquote", "-idirafter"})) {
    return {"-I", *option.value};
  }
  const bool is_for_host =
      name.starts_with("-f") || name.starts_with("-W") ||
      (name.starts_with("-m") && !name.starts_with("-maxrreg")) ||
      is_one_of(name, {"-pthread", "-pipe", "-Ofast", "-Os", "-Og", "-O"}) ||
      (name.starts_with("-g") && name != "-g" && !name.starts_with("-gencode"));
  return is_for_host ? Command{"-Xcompiler=" + name} : option.words;
}

bool is_only_for_nvcc(const Argument& option) {
  return std::ranges::any_of(
      std::array{"-arch", "-gencode", "-code", "-Xptxas", "-lineinfo", "-maxrregcount",
                 "--use_fast_math", "--expt"},
      [&](std::string_view start) { return option.name.starts_with(start); });
}

class Driver {
 public:
  explicit Driver(const CommandLine& line) : line_(line), toolchain_(line, scratch_.path()) {}

  int build() {
    if (!line_.has_inputs()) {
      return line_.opencl_sources.empty() ? execute(host_command({})) : make_empty_objects();
    }
    translate_sources();
    int status = 0;
    for (const Argument& source : line_.arguments) {
      if (status == 0 && needs_own_nvcc(source)) {
        status = execute(nvcc_command(source));
      }
    }
    const auto is_hosts = [&](const Argument& one) {
      return one.role != Role::option && !needs_own_nvcc(one);
    };
    if (status == 0 && (line_.links() || std::ranges::any_of(line_.arguments, is_hosts))) {
      Command added = compile_flags(toolchain_.is_nvcc());
      std::ranges::copy(line_.links() ? toolchain_.link_flags() : Command(),
                        std::back_inserter(added));
      status = execute(host_command(added));
    }
    std::ranges::for_each(translations_, [&](const auto& entry) {
      correct_dependences_of(*entry.first, entry.second);
    });
    return status;
  }

 private:
  [[nodiscard]] bool needs_own_nvcc(const Argument& argument) const {
    return argument.role == Role::source && argument.language == Language::cuda &&
           !toolchain_.is_nvcc();
  }

  /// Without a dialect, only a file that seems to have directives is worth parsing.
  [[nodiscard]] bool needs_translation(const Argument& source) const {
    if (source.role != Role::source || !line_.compiles() ||
        (source.name == "-" && line_.dialect == Dialect::none)) {
      return false;
    }
    if (!fs::is_regular_file(source.name)) {
      if (source.name == "-") {
        throw std::runtime_error("directives cannot be read from standard input; give a file");
      }
      return false;  // The compiler says what is wrong.
    }
    const auto is_foreign = [](std::string_view sentinel, std::string_view /*name*/) {
      return is_one_of(sentinel, {"oss", "xmp", "acc"});
    };
    return line_.dialect != Dialect::none ||
           !SourceFile(source.name, read_file(source.name), is_foreign).directives.empty();
  }

  [[nodiscard]] fs::path folder_for(const Argument& source) const {
    return scratch_.path() / std::to_string(&source - line_.arguments.data());
  }

  void translate_sources() {
    Faults faults;
    for (const Argument& source : line_.arguments) {
      if (needs_translation(source)) {
        faults.attempt([&] {
          translations_[&source] =
              translate(line_, toolchain_.reading_of(source), folder_for(source));
        });
      }
    }
    faults.throw_if_any();
  }

  [[nodiscard]] std::string path_of(const Argument& source) const {
    return translations_.contains(&source) ? translations_.at(&source).path : source.name;
  }

  [[nodiscard]] Command compile_flags(bool for_nvcc) const {
    if (std::ranges::none_of(line_.arguments,
                             [&](const Argument& one) {
                               return one.role == Role::source &&
                                      (for_nvcc || !needs_own_nvcc(one));
                             }) &&
        line_.links()) {
      return {};
    }
    const bool needs_openmp = std::ranges::any_of(
        translations_, [](const auto& entry) { return entry.second.needs_openmp; });
    Command flags = toolchain_.compile_flags(for_nvcc, needs_openmp);
    for (const auto& [source, translation] : translations_) {
      if (translation.path == source->name) {
        continue;
      }
      // Debuggers look for the user's file, and so do the includes that the parser has skipped.
      const fs::path home =
          fs::path(source->name).has_parent_path() ? fs::path(source->name).parent_path() : ".";
      const std::string mapping =
          fmt::format("-fdebug-prefix-map={}={}", folder_for(*source).string(), home.string());
      if (!for_nvcc) {
        flags.push_back(mapping);
      }
      flags.insert(flags.end(), {for_nvcc ? "-I" : "-idirafter", home});
    }
    return flags;
  }

  [[nodiscard]] fs::path object_for(const Argument& source) const {
    const std::vector<std::string> outputs = line_.values_of("-o");
    if (line_.links()) {
      return folder_for(source).replace_extension(".o");
    }
    return outputs.empty() ? fs::path(source.name).filename().replace_extension(".o")
                           : fs::path(outputs.back());
  }

  [[nodiscard]] Command nvcc_command(const Argument& source) const {
    Command command{toolchain_.nvcc()};
    for (const Argument& option : line_.arguments) {
      std::ranges::copy(option.role == Role::option ? as_for_nvcc(option) : Command(),
                        std::back_inserter(command));
    }
    std::ranges::copy(compile_flags(true), std::back_inserter(command));
    command.insert(command.end(), {"-x", "cu", path_of(source)});
    if (line_.compiles()) {
      command.insert(command.end(), {"-c", "-o", object_for(source)});
    } else if (line_.has({"-o"})) {
      command.insert(command.end(), {"-o", object_for(source)});
    }
    return command;
  }

  [[nodiscard]] Command host_command(const Command& added) const {
    Command command{line_.compiler};
    for (const Argument& argument : line_.arguments) {
      if (argument.role == Role::source && (!needs_own_nvcc(argument) || line_.links())) {
        command.push_back(needs_own_nvcc(argument) ? object_for(argument).string()
                                                   : path_of(argument));
      } else if (argument.role != Role::source &&
                 (toolchain_.is_nvcc() || !is_only_for_nvcc(argument))) {
        std::ranges::copy(argument.words, std::back_inserter(command));
      }
    }
    if (line_.has({"-x"}) && line_.links() && !toolchain_.is_nvcc()) {
      command.insert(command.end(), {"-x", "none"});
    }
    std::ranges::copy(added, std::back_inserter(command));
    return command;
  }

  /// A Makefile may compile each .cl file, though its kernels are embedded where they are declared.
  int make_empty_objects() {
    const fs::path empty =
        scratch_.path() / line_.opencl_sources.front().filename().replace_extension(".c");
    write_file(empty, "typedef int heddle_nothing;\n");
    return execute(host_command({empty}));
  }

  /// The compiler names the file after its output, or after the source.
  void correct_dependences_of(const Argument& source, const Translation& translation) const {
    const std::string stem = fs::path(source.name).stem().string();
    std::vector<std::string> candidates = line_.values_of("-MF");
    for (const Argument& option : line_.arguments) {
      if (option.name.starts_with("-Wp,-MD,") || option.name.starts_with("-Wp,-MMD,")) {
        candidates.push_back(option.name.substr(option.name.find(',', 4) + 1));
      }
    }
    if (candidates.empty() && line_.has({"-MD", "-MMD"})) {
      candidates = {stem + ".d", "a-" + stem + ".d"};
      for (const std::string& output : line_.values_of("-o")) {
        candidates = {fs::path(output).replace_extension(".d"),
                      fmt::format("{}-{}.d", output, stem)};
      }
    }
    for (const std::string& file : candidates) {
      if (fs::is_regular_file(file) &&
          read_file(file).find(scratch_.path().filename().string()) != std::string::npos) {
        correct_dependences(file, translation);
      }
    }
  }

  [[nodiscard]] int execute(const Command& command) const {
    if (line_.is_verbose) {
      fmt::print(stderr, "{}\n", fmt::join(command, " "));
    }
    return run(command);
  }

  const CommandLine& line_;
  const ScratchFolder scratch_;
  const Toolchain toolchain_;
  std::map<const Argument*, Translation> translations_;
};

}  // namespace
}  // namespace heddle::directives

int main(int argc, char** argv) {
  using namespace heddle::directives;
  const std::vector<std::string> words(argv + std::min(argc, 2), argv + argc);
  const std::string driver = argc > 1 ? argv[1] : "cc";
  try {
    const CommandLine line(driver, words);
    if (line.wants_help || words.empty()) {
      fmt::print(line.wants_help ? stdout : stderr, usage, driver);
      return line.wants_help ? 0 : 2;
    }
    return Driver(line).build();
  } catch (const Fault& fault) {
    fmt::print(stderr, "{}\n", fault.what());
  } catch (const std::exception& fault) {
    fmt::print(stderr, "heddle {}: {}\n", driver, fault.what());
  }
  return 1;
}
