// Files that several nodes use at once. Messages here follow the file's name.
#pragma once

#include <mpi.h>

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <heddle/array/distributed_array.hpp>
#include <heddle/detail/config.hpp>
#include <span>
#include <string_view>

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

/// Whether a new file reaches the disk before it takes its name, and so outlasts a power cut.
enum class Durability : std::uint8_t { on_disk, cached };

/// A new file beside its target, which it replaces in one step or not at all. One node has it.
class HEDDLE_API Draft {
 public:
  /// Reserves `size` bytes, so that a full disk shows at once.
  Draft(const std::filesystem::path& target, std::int64_t size);
  ~Draft();
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;

  [[nodiscard]] const std::filesystem::path& path() const noexcept { return path_; }
  /// Its writers have closed it.
  void commit(Durability durability = Durability::on_disk);

 private:
  std::filesystem::path target_;
  std::filesystem::path path_;  // Empty once committed.
};

/// As `heddle::write_npy`. `kind` is NumPy's letter.
HEDDLE_API void write_npy(const std::filesystem::path& file, const detail::untyped_array& from,
                          char kind, Durability durability);

/// Throws `heddle::error` with the system's words for errno.
[[noreturn]] HEDDLE_API void throw_errno();

}  // namespace heddle::arrays
