// What a run has achieved, as facts that are each true alone. docs/workflows.md has the format.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <system_error>
#include <unordered_map>
#include <vector>

#include "workflow/digest.hpp"

namespace heddle::workflow {

struct Journal {
  static constexpr int version = 1;

  struct Component {
    Digest text = 0;      // Of its signature and all its implementations.
    Digest included = 0;  // Of the user's headers and libraries in the one that ran.
  };

  // Times are in nanoseconds, since the job began.

  struct Start {
    std::int64_t time = 0;
    std::vector<int> ranks;
  };

  struct End {
    std::int64_t time = 0;
    std::int64_t computing = 0;
    Digest arguments = 0;
    std::vector<std::string> scalars;  // Those that it writes, in order.
  };

  std::map<std::string, Component> components;
  std::unordered_map<Digest, Start> starts;  // By the task's identity, as is the next.
  std::unordered_map<Digest, End> ends;
  std::unordered_map<Digest, Digest> saved;           // By the value's identity, that of its bytes.
  std::set<std::pair<std::int64_t, Digest>> running;  // Each with its start.
  std::size_t damaged_lines = 0;
};

/// Follows a journal as it grows.
class JournalReader {
 public:
  explicit JournalReader(std::filesystem::path file) : file_(std::move(file)) {}

  /// Throws std::runtime_error if it is no journal, or is from a later release.
  const Journal& catch_up();

 private:
  void check_heading(const std::string& line) const;

  std::filesystem::path file_;
  std::streamoff read_ = 0;
  Journal journal_;
};

class JournalWriter {
 public:
  /// Appends to the file, which it makes if it must.
  explicit JournalWriter(const std::filesystem::path& file);
  ~JournalWriter();
  JournalWriter(const JournalWriter&) = delete;
  JournalWriter& operator=(const JournalWriter&) = delete;

  void add(const std::string& name, const Journal::Component& component);
  void add(Digest task, const Journal::Start& start);
  void add(Digest task, const Journal::End& end);
  void add_saved(Digest value, Digest bytes);

  /// What it cannot write, it keeps for the next call.
  [[nodiscard]] std::error_code flush();
  /// The same, and waits for the disk.
  [[nodiscard]] std::error_code sync();

 private:
  int descriptor_;
  std::string unwritten_;
};

}  // namespace heddle::workflow
