#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <iosfwd>
#include <string_view>
#include <system_error>

namespace heddle::files {

/// Whether a new file reaches the disk before it takes its name, and so outlasts a power cut.
enum class Durability : std::uint8_t { on_disk, cached };

/// A new file beside its target, which it replaces in one step or not at all. A link keeps pointing
/// at it, and it keeps the old permissions. A device or a pipe is written as it is.
class Draft {
 public:
  explicit Draft(std::filesystem::path target);
  ~Draft();
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;

  /// Where to write.
  [[nodiscard]] const std::filesystem::path& path() const noexcept { return path_; }
  /// So that a full disk shows at once.
  void reserve(std::int64_t bytes) const;
  void write(const std::function<void(std::ostream&)>& fill) const;
  void write(std::string_view contents) const;

  /// Its writers have closed it.
  void publish(Durability durability);

 private:
  void create();

  const std::filesystem::path target_;
  std::filesystem::path path_;
  std::filesystem::path final_;  // Behind any links. Empty if there is nothing to rename.
};

/// It takes the name in one step, or not at all.
void write_whole(const std::filesystem::path& file, std::string_view contents);

/// A file's bytes, or a folder's names.
[[nodiscard]] std::error_code flush_to_disk(const std::filesystem::path& path);

}  // namespace heddle::files
