// The forms that a report takes.
#pragma once

#include <iosfwd>
#include <string>
#include <vector>

#include "prediction.hpp"
#include "run.hpp"
#include "verdict.hpp"

namespace heddle::report {

struct Report {
  explicit Report(const Run& its_run);

  [[nodiscard]] double best_speedup() const noexcept;
  /// Those that ran, with the most work first.
  [[nodiscard]] std::vector<Id> kinds_by_work() const;
  /// What the reader must know before believing the figures.
  [[nodiscard]] std::vector<std::string> caveats() const;

  const Run& run;
  std::vector<Finding> findings;
  std::vector<Prediction> curve;
};

/// The part of the run that a timeline or a graph shows.
struct Window {
  Nanoseconds from = 0;
  Nanoseconds to = std::numeric_limits<Nanoseconds>::max();

  [[nodiscard]] bool shows(Nanoseconds start, Nanoseconds length) const noexcept {
    return start <= to && start + length >= from;
  }
  [[nodiscard]] bool shows(const Run& run, const Task& task) const noexcept {
    if (task.first_strand == none) {
      return false;
    }
    const Strand& last = run.strands[task.last_strand];
    return run.strands[task.first_strand].start <= to && last.start + last.length >= from;
  }
};

/// What follows the number of workers, such as " of 2 ranks".
std::string ranks_text(const Run& run);
std::string summary_text(const Report& report);
std::string summary_json(const Report& report);

/// `sources` is the folder with the page's files.
void write_page(std::ostream& out, const Report& report, Window window,
                const std::filesystem::path& sources);
/// What the page's scripts draw, as JSON. Its size is bounded, however long the run.
std::string page_data(const Report& report, Window window);

void write_perfetto(std::ostream& out, const Run& run, Window window);
void write_dot(std::ostream& out, const Run& run, Window window);

}  // namespace heddle::report
