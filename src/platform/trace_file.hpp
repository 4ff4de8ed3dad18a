#pragma once

#include <sys/types.h>

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <utility>

namespace heddle::platform::trace {

/// Takes blocks from one thread at a time.
class File {
 public:
  /// If another process is tracing to `path`, this one's number is added to the name. Throws
  /// `heddle::error` if it cannot be created.
  explicit File(std::string path);
  ~File() { close(); }
  File(const File&) = delete;
  File& operator=(const File&) = delete;

  [[nodiscard]] bool is_open() const noexcept { return descriptor_ >= 0; }

  /// After a fault it warns, and closes the file.
  void write_block(std::uint32_t stream, std::span<const std::byte> events) noexcept;
  void close() noexcept;

 private:
  void create();
  void write(std::span<const std::byte> bytes) noexcept;

  std::string path_;
  int descriptor_ = -1;
  std::pair<dev_t, ino_t> identity_;  // The program may close the descriptor, and reuse its number.
  std::uint64_t room_ = 0;  // Writing past the process's limit on a file's size would end it.
};

}  // namespace heddle::platform::trace
