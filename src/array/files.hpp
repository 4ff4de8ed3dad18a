// Files that several nodes use at once. Messages here follow the file's name.
#pragma once

#include <mpi.h>

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <heddle/array/distributed_array.hpp>
#include <heddle/detail/config.hpp>
#include <heddle/error.hpp>
#include <span>
#include <string_view>

#include "files/draft.hpp"

namespace heddle::arrays {

/// One node's handle. Opening it is not collective, so a failure on one node cannot hang the rest.
class SharedFile {
 public:
  enum class Use : std::uint8_t { reading, writing };

  SharedFile(const std::filesystem::path& path, Use use);
  ~SharedFile();
  SharedFile(const SharedFile&) = delete;
  SharedFile& operator=(const SharedFile&) = delete;

  // At most INT_MAX bytes.
  void read(std::int64_t offset, std::span<std::byte> bytes);
  void write(std::int64_t offset, std::span<const std::byte> bytes);
  void flush();

 private:
  int descriptor_ = -1;
  MPI_File file_ = MPI_FILE_NULL;
};

/// A file that the nodes fill together. One of them has the draft.
class SharedDraft : public files::Draft {
 public:
  SharedDraft(const std::filesystem::path& target, std::int64_t bytes) : Draft(target) {
    if (!is_regular_file(path())) {
      throw error("it exists, and is not an ordinary file");
    }
    reserve(bytes);
  }
};

/// As `heddle::write_npy`. `kind` is NumPy's letter.
HEDDLE_API void write_npy(const std::filesystem::path& file, const detail::untyped_array& from,
                          char kind, files::Durability durability);

/// Throws `heddle::error` with the system's words for errno.
[[noreturn]] HEDDLE_API void throw_errno();

}  // namespace heddle::arrays
