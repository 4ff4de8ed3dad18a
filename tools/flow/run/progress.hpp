#pragma once

#include <unordered_map>

#include "platform/clock.hpp"
#include "run/resumption.hpp"

namespace heddle::flow {

/// Follows a job by its journal. A terminal gets one line that changes, and a file ever fewer.
class Progress {
 public:
  Progress(const Graph& graph, const Plan& plan, const Folder& folder);
  ~Progress() { clear(); }
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;

  void show_if_due();
  /// Before anything else is printed.
  void clear();

 private:
  [[nodiscard]] std::string line(platform::Duration elapsed);

  const Graph& graph_;
  const Plan& plan_;
  workflow::JournalReader reader_;
  const bool is_terminal_;
  const platform::Instant start_ = platform::Clock::now();
  platform::Instant due_;
  bool is_shown_ = false;
};

}  // namespace heddle::flow
