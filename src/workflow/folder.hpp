// Where a run keeps what. No name in it comes from the user's files, but for a log's label.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "files/files.hpp"
#include "workflow/digest.hpp"

namespace heddle::workflow {

namespace fs = std::filesystem;

/// What a report needs of one job.
struct JobFolder {
  /// A copy, from when the job was over.
  [[nodiscard]] fs::path journal() const { return root / "journal"; }
  [[nodiscard]] fs::path cores() const { return root / "cores"; }
  /// What the rank asks for. The recorder may add to the name, after the number.
  [[nodiscard]] fs::path trace(int rank) const { return root / (std::to_string(rank) + ".trace"); }
  /// Those that exist, by rank.
  [[nodiscard]] std::map<int, fs::path> traces() const;

  fs::path root;
};

struct Folder {
  [[nodiscard]] fs::path state() const { return root / ".heddle"; }
  [[nodiscard]] fs::path journal() const { return state() / "journal"; }
  [[nodiscard]] fs::path setup() const { return state() / "setup"; }
  [[nodiscard]] fs::path plan() const { return state() / "plan"; }
  /// The launcher holds the first alone, and the ranks share the second.
  [[nodiscard]] fs::path launchers_lock() const { return state() / "launcher.lock"; }
  [[nodiscard]] fs::path ranks_lock() const { return state() / "ranks.lock"; }
  [[nodiscard]] fs::path data() const { return state() / "data"; }
  [[nodiscard]] fs::path jobs() const { return state() / "jobs"; }
  [[nodiscard]] JobFolder job(std::size_t number) const {
    return {jobs() / std::to_string(number)};
  }
  [[nodiscard]] fs::path logs() const { return root / "logs"; }

  /// A .npy file, or a folder for a user's type.
  [[nodiscard]] fs::path value(Digest identity) const { return data() / in_hex(identity); }
  [[nodiscard]] fs::path log(std::string_view label, int member) const;

  fs::path root;
};

/// In a value's folder, the name that the user's functions get. They may add to it.
inline constexpr std::string_view exported_name = "value";

/// A value's one file, or those in its folder, in order.
[[nodiscard]] std::vector<fs::path> files_of(const fs::path& value);
[[nodiscard]] Digest digest_of_value(const fs::path& value);

}  // namespace heddle::workflow
