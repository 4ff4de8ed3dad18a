#include "run/history.hpp"

#include "workflow/journal.hpp"

namespace heddle::flow {

namespace fs = std::filesystem;

std::vector<workflow::JobFolder> jobs_of(const workflow::Folder& folder) {
  std::vector jobs{folder.job(0)};
  while (fs::exists(jobs.back().journal())) {
    jobs.push_back(folder.job(jobs.size()));
  }
  return jobs;
}

void close_job(const workflow::Folder& folder) {
  const std::vector<workflow::JobFolder> jobs = jobs_of(folder);
  const auto is_copied = [&] {
    return jobs.size() > 1 && workflow::digest_of_file(jobs[jobs.size() - 2].journal(), 0) ==
                                  workflow::digest_of_file(folder.journal(), 0);
  };
  if (workflow::JournalReader(folder.journal()).catch_up().starts.empty() || is_copied()) {
    return;
  }
  std::error_code ignored;
  fs::create_directories(jobs.back().root, ignored);
  fs::copy_file(folder.journal(), jobs.back().journal(), ignored);
}

}  // namespace heddle::flow
