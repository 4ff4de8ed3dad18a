// The cache has, for each key, the source, a list of the user's files that it included, and a
// library for each digest that those files have had. The key covers all else that goes into it.
#include "run/compiler.hpp"

#include <algorithm>
#include <fstream>
#include <sstream>

#include "files/draft.hpp"
#include "files/programs.hpp"
#include "installation.hpp"
#include "platform/cpus.hpp"
#include "run/wrapper.hpp"
#include "workflow/folder.hpp"

namespace heddle::flow {
namespace {

namespace installation = directives::installation;
using workflow::in_hex;

void append(Command& command, const Command& more) {
  command.insert(command.end(), more.begin(), more.end());
}

Digest stamp_of(const fs::path& file, Digest digest) {
  std::error_code absent;
  const auto time = fs::last_write_time(file, absent).time_since_epoch().count();
  return workflow::digest_of(static_cast<std::uint64_t>(time),
                             workflow::digest_of(file.native(), digest));
}

/// The first rule of a Makefile, less its target.
std::vector<fs::path> prerequisites_in(const fs::path& makefile) {
  std::vector<std::string> words(1);
  std::ifstream stream(makefile);
  for (char letter = 0; stream.get(letter) && letter != '\n';) {
    const bool is_escaped = (letter == '\\' || letter == '$') && stream.get(letter);
    if (letter == '\n' || (letter == ' ' && !is_escaped)) {
      words.emplace_back();
    } else {
      words.back() += letter;
    }
  }
  std::erase(words, "");
  return {words.begin() + (words.empty() ? 0 : 1), words.end()};
}

/// The linker escapes no spaces, but gives each file an empty rule on a line of its own.
std::vector<fs::path> linkers_inputs_in(const fs::path& makefile) {
  std::vector<fs::path> files;
  std::ifstream stream(makefile);
  for (std::string line; std::getline(stream, line);) {
    if (line.ends_with(':')) {
      files.emplace_back(line.substr(0, line.size() - 1));
    }
  }
  return files;
}

class Build {
 public:
  Build(const Component& its_component, const fs::path& cache)
      : component(its_component),
        own_(*component.chosen),
        folder_(fs::absolute(own_.spot.source->path).parent_path()),
        text_(wrap(component)),
        cache_(cache) {
    Digest key = workflow::digest_of(text_, workflow::digest_of(installation::version));
    for (const std::string& word : command()) {
      key = workflow::digest_of(word, key);
    }
    for (const fs::path& tool :
         {files::installed("compile"), files::installed("flow-rank"),
          headers() / "heddle_component.h", directives::real_program(driver()).value_or("")}) {
      key = stamp_of(tool, key);
    }
    key_ = in_hex(key);
  }

  [[nodiscard]] std::optional<Library> find() const try {
    const Library library = library_for(files::read_whole(cache_ / (key_ + ".list")));
    return fs::exists(library.file) ? std::optional(library) : std::nullopt;
  } catch (const std::system_error&) {
    return std::nullopt;
  }

  pid_t start(Children& children, const Command& cxx_flags) const {
    const fs::path source = cache_ / (key_ + (own_.language == Language::cxx ? ".cpp" : ".c"));
    files::write_whole(source, text_);
    Command words = command();
    words.insert(words.begin() + 2, source);
    append(words, own_.language == Language::cxx ? cxx_flags : Command());
    append(words, {"-o", draft("so"), "-MMD", "-MF", draft("d"), "-Xlinker",
                   "--dependency-file=" + draft("ld")});
    return children.start(words, folder_);
  }

  [[nodiscard]] Library finish() const {
    std::string list;
    for (const fs::path& header : prerequisites_in(draft("d"))) {
      list += header.stem() != key_ ? header.native() + '\n' : "";
    }
    for (const fs::path& part : linkers_inputs_in(draft("ld"))) {
      if (is_users(part)) {
        list += part.native() + '\n';
      }
    }
    const Library library = library_for(list);
    fs::rename(draft("so"), library.file);
    files::write_whole(cache_ / (key_ + ".list"), list);
    return library;
  }

  void remove_drafts() const {
    for (const char* extension : {"so", "d", "ld"}) {
      fs::remove(draft(extension));
    }
  }

  const Component& component;

 private:
  [[nodiscard]] static fs::path headers() {
    return files::installed(installation::includes_from_here) / "heddle/dialects/yml";
  }
  [[nodiscard]] std::string driver() const { return own_.language == Language::cxx ? "c++" : "cc"; }
  [[nodiscard]] std::string draft(std::string_view extension) const {
    return cache_ / fmt::format("{}.{}.{}.partial", key_, getpid(), extension);
  }

  /// A library that the catalog leads to, and that is not the system's.
  [[nodiscard]] bool is_users(const fs::path& library) const {
    const auto leads_there = [&](const std::string& flag) {
      const fs::path named = flag.substr(flag.starts_with("-L") ? 2 : 0);
      std::error_code absent;
      return !named.empty() &&
             (fs::equivalent(folder_ / named, folder_ / library, absent) ||
              fs::equivalent(folder_ / named, (folder_ / library).parent_path(), absent));
    };
    return !library.native().starts_with("/usr/lib") &&
           std::ranges::any_of(own_.link_flags, leads_there);
  }

  [[nodiscard]] Library library_for(const std::string& list) const {
    Digest included = 0;
    std::istringstream lines(list);
    for (std::string file; std::getline(lines, file);) {
      included = workflow::digest_of_file(folder_ / file, included);
    }
    return {cache_ / fmt::format("{}-{}.so", key_, in_hex(included)), included};
  }

  [[nodiscard]] Command compile_flags() const {
    Command flags{"-O2",
                  "-g",
                  "-fPIC",
                  "-isystem",
                  headers(),
                  "-iquote",
                  ".",
                  "-DOMPI_SKIP_MPICXX",
                  "-DMPICH_SKIP_MPICXX"};
    if (own_.language == Language::xmp) {
      flags.emplace_back("--xmp");
    }
    if (text_.find("pragma omp") != std::string::npos || text_.find("omp.h") != std::string::npos) {
      flags.emplace_back("-fopenmp");
    }
    append(flags,
           own_.language == Language::cxx ? Command{"-std=c++20"} : Command{"-Werror=return-type"});
    if (own_.language == Language::cxx) {  // A grid model's equal bits depend on them.
      append(flags, {HEDDLE_KERNEL_FLAGS});
    }
    for (const std::string& folder : directives::words_of(installation::mpi_folders)) {
      append(flags, {"-isystem", folder});
    }
    for (const fs::path& folder : own_.folders) {
      append(flags, {"-iquote", fs::relative(folder, folder_)});
    }
    return flags;
  }

  /// Its own names win over the process's, and any that is missing is an error now.
  [[nodiscard]] Command link_flags() const {
    const fs::path libraries = files::installed(installation::libraries_from_here);
    Command flags{"-shared", "-Wl,-Bsymbolic,-z,defs,--as-needed", "-lheddle-array", "-lm"};
    for (const std::string from_the_rank : {"gang", "index", "set_string"}) {
      flags.push_back("-Wl,--ignore-unresolved-symbol,heddle_flow_" + from_the_rank);
    }
    if (fs::exists(libraries / "libheddle-grid.so")) {
      flags.emplace_back("-lheddle-grid");
    }
    append(flags, directives::words_of(installation::mpi_libraries));
    append(flags, {"-Xlinker", "-rpath=" + (libraries / "heddle/openmp").native()});
    for (const std::string& flag : own_.link_flags) {
      if (flag.starts_with("-L") && flag.size() > 2) {
        append(flags, {"-Xlinker", "-rpath=" + (folder_ / flag.substr(2)).native()});
      }
    }
    return flags;
  }

  [[nodiscard]] Command command() const {
    Command words{files::installed("compile"), driver()};
    for (const Command& part :
         {compile_flags(), own_.compile_flags, own_.link_flags, link_flags()}) {
      append(words, part);
    }
    return words;
  }

  const Implementation& own_;
  const fs::path folder_;
  const std::string text_;
  const fs::path cache_;
  std::string key_;
};

/// GCC would give all the components in a process one copy of each inline variable of one name.
/// Clang does not, and refuses the flag.
Command flags_for_own_statics(Children& children) {
  const std::string flag = "-fno-gnu-unique";
  const bool is_known = directives::real_program("c++") &&
                        children.run({"c++", flag, "-E", "-xc++", "/dev/null"}).status == 0;
  return is_known ? Command{flag} : Command();
}

std::string failure_of(const Build& build, const Graph& graph, const std::string& output,
                       const fs::path& log) {
  const auto call = std::ranges::find(graph.calls, &build.component, [](const Graph::Call& one) {
    return one.statement->component;
  });
  return output +
         build.component.chosen->spot.place().say(
             "error", fmt::format("'{}' does not compile, so {} cannot run; its log is {}",
                                  shown(build.component.name),
                                  graph.describe(static_cast<Index>(call - graph.calls.begin())),
                                  log.native()));
}

}  // namespace

Libraries compile(const Workflow& workflow, const fs::path& cache, const fs::path& logs,
                  Children& children) {
  Libraries libraries;
  std::deque<Build> missing;
  for (const Component* component : workflow.components()) {
    Build build(*component, cache);
    if (const std::optional<Library> library = build.find()) {
      libraries[component] = *library;
    } else {
      missing.push_back(std::move(build));
    }
  }
  const Command cxx_flags = missing.empty() ? Command() : flags_for_own_statics(children);
  directives::Faults faults;
  std::map<pid_t, const Build*> running;
  for (auto next = missing.begin(); next != missing.end() || !running.empty();) {
    if (next != missing.end() && std::ssize(running) < platform::default_worker_count()) {
      fmt::print(stderr, "Compiling {}\n", shown(next->component.name));
      running[next->start(children, cxx_flags)] = &*next;
      ++next;
    } else if (const auto ending = children.await(std::chrono::seconds(1))) {
      const Build& build = *running.extract(ending->process).mapped();
      const fs::path log =
          logs / fmt::format("compiling_{}.log", plain_label(build.component.name));
      if (!ending->output.empty() || ending->status != 0) {
        std::ofstream(log) << ending->output;
      }
      if (ending->status == 0) {
        fmt::print(stderr, "{}", ending->output);
        libraries[&build.component] = build.finish();
      } else {
        faults.add(failure_of(build, workflow.graph, ending->output, log));
      }
      build.remove_drafts();
    }
  }
  faults.throw_if_any();
  return libraries;
}

std::string plain_label(std::string_view text) {
  std::string label;
  for (const char letter : text.substr(0, 120)) {
    if (std::isalnum(static_cast<unsigned char>(letter)) != 0) {
      label += letter;
    } else if (!label.empty() && !label.ends_with('_')) {
      label += '_';
    }
  }
  return label.substr(0, label.size() - (label.ends_with('_') ? 1 : 0));
}

}  // namespace heddle::flow
