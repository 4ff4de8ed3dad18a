#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <set>
#include <tuple>
#include <utility>
#include <vector>

#include "policy/job.hpp"

namespace heddle::policy {

/// Who is looking for a job.
struct Taker {
  detail::processor_set kinds = detail::any_processor;
  const Client* client = nullptr;  // Null for any.
  std::function<bool(const Job&)> accepts;
};

/// Jobs in turn. They are filed by scope and by the kinds that can run them, so that nobody reads
/// through the jobs of others. None of that may change while a job is here.
class ReadyQueue {
 public:
  void insert(Job& job) { files_[key_of(job)].insert(&job); }
  void erase(Job& job);

  /// Null if none suits.
  [[nodiscard]] Job* first(const Taker& taker) const;
  /// Up to `count` that suit from the front of each file.
  [[nodiscard]] std::vector<Job*> front(const Taker& taker, std::size_t count) const;
  void append_all(std::vector<Job*>& jobs) const;

 private:
  struct InTurn {
    bool operator()(const Job* first, const Job* second) const noexcept {
      return std::tie(second->priority, first->rank, first->arrival) <
             std::tie(first->priority, second->rank, second->arrival);
    }
  };
  using Key = std::pair<const Client*, detail::processor_set>;

  static bool suits(const Key& key, const Taker& taker) noexcept;
  static Key key_of(const Job& job) noexcept { return {job.client, job.usable}; }

  std::map<Key, std::set<Job*, InTurn>> files_;  // None is empty.
};

}  // namespace heddle::policy
