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

bool ReadyQueue::suits(const Key& key, const Taker& taker) noexcept {
  const auto [client, usable] = key;
  return (usable & taker.kinds) != 0 && (taker.client == nullptr || taker.client == client);
}

Job* ReadyQueue::first(const Taker& taker) const {
  const auto accepts = [&](const Job* job) { return taker.accepts(*job); };
  Job* best = nullptr;
  for (const auto& [key, jobs] : files_) {
    const auto head = suits(key, taker) ? std::ranges::find_if(jobs, accepts) : jobs.end();
    if (head != jobs.end() && (best == nullptr || InTurn{}(*head, best))) {
      best = *head;
    }
  }
  return best;
}

std::vector<Job*> ReadyQueue::front(const Taker& taker, std::size_t count) const {
  std::vector<Job*> found;
  for (const auto& [key, jobs] : files_) {
    if (!suits(key, taker)) {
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
