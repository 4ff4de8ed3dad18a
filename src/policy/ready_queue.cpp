#include "policy/ready_queue.hpp"

#include <algorithm>

namespace heddle::policy {

void ReadyQueue::erase(Job& job) {
  const auto file = files_.find(key_of(job));
  file->second.erase(&job);
  if (file->second.empty()) {
    files_.erase(file);
  }
}

Job* ReadyQueue::first(const Taker& taker) const {
  const std::vector<Job*> heads = front(taker, 1);
  return heads.empty() ? nullptr : std::ranges::min(heads, InTurn{});
}

std::vector<Job*> ReadyQueue::front(const Taker& taker, std::size_t count) const {
  std::vector<Job*> found;
  for (const auto& [key, jobs] : files_) {
    const auto [client, usable] = key;
    if ((usable & detail::only(taker.kind)) == 0 ||
        (taker.client != nullptr && taker.client != client)) {
      continue;
    }
    const std::size_t enough = found.size() + count;
    for (auto next = jobs.begin(); next != jobs.end() && found.size() < enough; ++next) {
      if (taker.accepts(**next)) {
        found.push_back(*next);
      }
    }
  }
  return found;
}

void ReadyQueue::append_all(std::vector<Job*>& jobs) const {
  for (const auto& [key, file] : files_) {
    jobs.insert(jobs.end(), file.begin(), file.end());
  }
}

}  // namespace heddle::policy
