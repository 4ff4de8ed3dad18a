#include "executable.hpp"

#include <link.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <fstream>
#include <sstream>
#include <string_view>
#include <vector>

namespace heddle::tool {
namespace {

namespace fs = std::filesystem;
using FileHeader = ElfW(Ehdr);
using Segment = ElfW(Phdr);

/// Text that each runtime holds, and that survives `strip`.
constexpr std::array<std::string_view, 3> runtime_marks{"\nlibgomp: ", "@(#) LLVM OMP",
                                                        "@(#) Intel(R) OMP"};

template <class T>
std::vector<T> read_array(const fs::path& path, std::uint64_t offset, std::uint64_t count) {
  std::error_code ignored;
  std::vector<T> items(std::min<std::uint64_t>(count, fs::file_size(path, ignored) / sizeof(T)));
  std::ifstream file(path, std::ios::binary);
  file.seekg(static_cast<std::streamoff>(offset));
  file.read(reinterpret_cast<char*>(items.data()), std::ssize(items) * std::streamsize{sizeof(T)});
  items.resize(static_cast<std::size_t>(file.gcount()) / sizeof(T));
  return items;
}

std::optional<FileHeader> read_header(const fs::path& path) {
  const std::vector<FileHeader> headers = read_array<FileHeader>(path, 0, 1);
  if (headers.empty() || std::memcmp(headers[0].e_ident, ELFMAG, SELFMAG) != 0) {
    return std::nullopt;
  }
  return headers[0];
}

bool gains_privileges(const fs::path& path) {
  struct stat status{};
  stat(path.c_str(), &status);
  const bool changes_user = (status.st_mode & S_ISUID) != 0 && status.st_uid != getuid();
  const bool changes_group = (status.st_mode & S_ISGID) != 0 && status.st_gid != getgid();
  const bool has_capabilities = getxattr(path.c_str(), "security.capability", nullptr, 0) > 0;
  return changes_user || changes_group || (has_capabilities && getuid() != 0);
}

bool holds_runtime(const fs::path& path, const Segment& segment) {
  if (segment.p_type != PT_LOAD || segment.p_flags != PF_R) {
    return false;
  }
  const std::vector<char> bytes = read_array<char>(path, segment.p_offset, segment.p_filesz);
  return std::ranges::any_of(runtime_marks, [&](std::string_view mark) {
    return memmem(bytes.data(), bytes.size(), mark.data(), mark.size()) != nullptr;
  });
}

}  // namespace

std::optional<std::string> obstacle_to_redirection(const fs::path& program) {
  std::error_code ignored;
  const std::optional<FileHeader> header =
      fs::is_regular_file(program, ignored) ? read_header(program) : std::nullopt;
  if (!header || fs::equivalent(program, "/proc/self/exe", ignored)) {  // That has the marks too.
    return std::nullopt;
  }
  const FileHeader own = read_header("/proc/self/exe").value_or(*header);
  if (header->e_machine != own.e_machine || header->e_ident[EI_CLASS] != own.e_ident[EI_CLASS]) {
    return "it is built for another architecture";
  }
  if (gains_privileges(program)) {
    return "it gains privileges, so the loader ignores its environment";
  }
  const auto segments = read_array<Segment>(program, header->e_phoff, header->e_phnum);
  if (std::ranges::count(segments, PT_INTERP, &Segment::p_type) == 0) {
    return "it is statically linked";
  }
  const auto has_runtime = [&](const Segment& segment) { return holds_runtime(program, segment); };
  if (std::ranges::any_of(segments, has_runtime)) {
    return "an OpenMP runtime is statically linked into it";
  }
  return std::nullopt;
}

}  // namespace heddle::tool
