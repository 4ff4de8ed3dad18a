#include "toolchain.hpp"

#include <sstream>

#include "files/programs.hpp"
#include "installation.hpp"

namespace heddle::directives {
namespace {

namespace fs = std::filesystem;

void append(Command& command, const Command& more) {
  command.insert(command.end(), more.begin(), more.end());
}

fs::path includes() { return files::installed(installation::includes_from_here); }
fs::path libraries() { return files::installed(installation::libraries_from_here); }

/// `-Xlinker` is the one spelling that GCC, Clang and nvcc share.
Command library_folder(const fs::path& folder) {
  return {"-L" + folder.string(), "-Xlinker", "-rpath=" + folder.string()};
}

/// The parser takes CUDA as C++, so it must be told what nvcc knows by itself.
constexpr std::string_view cuda_prelude = R"(#include <cuda_runtime.h>
#include <device_launch_parameters.h>
#define __CUDACC__ 1
#define __NVCC__ 1
)";

}  // namespace

Toolchain::Toolchain(const CommandLine& line, fs::path scratch)
    : line_(line), scratch_(std::move(scratch)) {
  for (const std::string& name :
       {is_nvcc() ? line.compiler : "nvcc", std::string("/usr/local/cuda/bin/nvcc")}) {
    if (const std::optional<fs::path> found = cuda_ ? std::nullopt : real_program(name)) {
      cuda_ = found->parent_path().parent_path();
    }
  }
  if (line.dialect == Dialect::xmp && !fs::exists(libraries() / "libheddle-xmp.so")) {
    throw std::runtime_error("--xmp needs MPI; install heddle-mpi, or build Heddle with MPI");
  }
}

bool Toolchain::is_nvcc() const {
  return fs::path(line_.compiler).filename().string().starts_with("nvcc");
}

std::string Toolchain::nvcc() const {
  if (!cuda_) {
    throw std::runtime_error("a .cu file needs nvcc, which is not on the PATH");
  }
  return is_nvcc() ? line_.compiler : (*cuda_ / "bin/nvcc").string();
}

Command Toolchain::dialect_flags() const {
  Command flags;
  const auto add_folder = [&](const fs::path& folder) {
    if (folder.lexically_normal() / "" != "/usr/include/") {  // It would break #include_next.
      append(flags, {"-isystem", folder});
    }
  };
  add_folder(includes());
  if (line_.dialect == Dialect::ompss) {
    add_folder(includes() / "heddle/dialects/ompss");
    append(flags, {"-D_OMPSS=1", "-D_OMPSS_2=1", "-include", "heddle/dialects/ompss/nanos.h"});
    if (cuda_) {
      add_folder(*cuda_ / "include");
    }
  } else if (line_.dialect == Dialect::xmp) {
    add_folder(includes() / "heddle/dialects/xmp");
    std::ranges::for_each(words_of(installation::mpi_folders), add_folder);
    append(flags, {"-D_XCALABLEMP=1", "-DOMPI_SKIP_MPICXX", "-DMPICH_SKIP_MPICXX", "-include",
                   "heddle/detail/xmp.h"});
  }
  return flags;
}

Command Toolchain::compile_flags(bool for_nvcc, bool needs_openmp) const {
  Command flags = dialect_flags();
  const std::string host = for_nvcc ? "-Xcompiler=" : "";
  if (line_.dialect == Dialect::ompss || needs_openmp) {
    flags.push_back(host + "-fopenmp");
  } else if (line_.dialect == Dialect::xmp) {
    flags.push_back(host + "-fopenmp-simd");
  }
  return flags;
}

Command Toolchain::link_flags() const {
  Command flags;
  if (line_.dialect != Dialect::none) {  // First, since the prefix may have GCC's libgomp too.
    append(flags, library_folder(libraries() / "heddle/openmp"));
    flags.emplace_back("-l:libgomp.so.1");
  }
  append(flags, library_folder(libraries()));
  if (line_.dialect == Dialect::xmp) {
    flags.emplace_back("-lheddle-xmp");
    for (const std::string& library : words_of(installation::mpi_libraries)) {
      append(flags, {library, "-Xlinker", "-rpath=" + fs::path(library).parent_path().string()});
    }
  }
  flags.emplace_back("-lheddle");
  if (line_.dialect == Dialect::ompss && cuda_ && fs::exists(*cuda_ / "lib64/libcudart_static.a")) {
    append(flags, library_folder(*cuda_ / "lib64"));
    if (!is_nvcc()) {  // The linker takes nothing from it unless the program has kernels.
      append(flags, {"-lcudart_static", "-lstdc++", "-ldl", "-lrt", "-lpthread"});
    }
  }
  return flags;
}

/// A wrapper such as mpicc adds folders of its own, and GCC has omp.h.
std::vector<fs::path> Toolchain::compilers_folders(Language language) const {
  const fs::path log = scratch_ / "folders";
  const bool asks_host = is_nvcc() || language == Language::cuda;
  run({asks_host ? "c++" : line_.compiler, "-E", "-v", "-x", language == Language::c ? "c" : "c++",
       "/dev/null"},
      log);
  std::vector<fs::path> folders;
  std::istringstream lines(read_file(log));
  for (std::string line; std::getline(lines, line);) {
    if (std::error_code ignored;
        line.starts_with(" /") && fs::is_directory(line.substr(1), ignored)) {
      folders.emplace_back(line.substr(1));
    }
  }
  return folders;
}

Reading Toolchain::reading_of(const Argument& source) const {
  Reading reading{.path = source.name,
                  .language = source.language,
                  .flags = line_.parser_flags(source.language)};
  append(reading.flags, {"-x", source.language == Language::c ? "c" : "c++", "-resource-dir",
                         std::string(installation::clang_resources)});
  if (line_.dialect == Dialect::ompss || line_.has({"-fopenmp"})) {
    reading.flags.emplace_back("-D_OPENMP=201511");
  }
  if (source.language == Language::cuda) {
    static_cast<void>(nvcc());
    write_file(scratch_ / "cuda.h", cuda_prelude);
    append(reading.flags, {"-isystem", *cuda_ / "include", "-isystem", *cuda_ / "include/cccl",
                           "-include", scratch_ / "cuda.h"});
  }
  append(reading.flags, dialect_flags());
  reading.system_folders = compilers_folders(source.language);
  for (const fs::path& folder : reading.system_folders) {
    append(reading.flags, {"-idirafter", folder});
  }
  Command others = words_of(installation::mpi_folders);
  append(others, {"/usr/include", "/usr/lib", std::string(installation::clang_resources),
                  includes() / "heddle", scratch_});
  if (cuda_ && *cuda_ != "/usr") {
    others.push_back(*cuda_);
  }
  reading.system_folders.insert(reading.system_folders.end(), others.begin(), others.end());
  std::ranges::transform(reading.system_folders, reading.system_folders.begin(),
                         [](const fs::path& one) { return fs::weakly_canonical(one); });
  return reading;
}

}  // namespace heddle::directives
