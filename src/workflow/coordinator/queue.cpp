#include "workflow/coordinator/queue.hpp"

namespace heddle::workflow {
namespace {

/// Each rank may start about this many smaller tasks while a larger one is ready.
constexpr int overtakings_for_each_rank = 2;
/// How far down a line it looks, among equally urgent tasks, for one whose data is at hand.
constexpr int candidates = 16;

}  // namespace

void Queue::add(Index task, int priority, int gang_size) {
  lines_[gang_size].tasks.emplace(-priority, task);
}

/// That of the line that has been overtaken most, or zero if none has been too often.
int Queue::starved_size(const Pool& pool) const {
  int starved = 0;
  int most = overtakings_for_each_rank * pool.size();
  for (const auto& [size, line] : lines_) {
    if (line.times_overtaken >= most) {
      most = line.times_overtaken;
      starved = size;
    }
  }
  return starved;
}

/// Whether the starved gang must anyway wait for tasks that have already run four times as long.
bool Queue::is_harmless(Index task, int starved, const Pool& pool, platform::Instant now) const {
  const std::optional<platform::Duration> time = advice_.usual_time(task);
  return time && pool.size() - pool.busy_since(now - (4 * *time)) < starved;
}

std::optional<Index> Queue::take(const Pool& pool, platform::Instant now) {
  const int starved = starved_size(pool);
  if (starved > 0 && starved <= pool.idle()) {
    return take_from(starved);
  }
  std::optional<std::pair<Entry, int>> best;
  for (const auto& [size, line] : lines_) {
    const std::pair head(*line.tasks.begin(), size);
    if (size <= pool.idle() && (!best || head < *best) &&
        (starved == 0 || is_harmless(head.first.second, starved, pool, now))) {
      best = head;
    }
  }
  return best ? std::optional(take_from(best->second)) : std::nullopt;
}

Index Queue::take_from(int gang_size) {
  for (auto larger = lines_.upper_bound(gang_size); larger != lines_.end(); ++larger) {
    ++larger->second.times_overtaken;
  }
  Line& line = lines_.at(gang_size);
  line.times_overtaken = 0;
  Entry best = *line.tasks.begin();
  std::size_t most_bytes = 0;
  auto next = line.tasks.begin();
  for (int seen = 0; seen < candidates && next != line.tasks.end() && next->first == best.first;
       ++seen, ++next) {
    if (const std::size_t bytes = advice_.bytes_at_hand(next->second); bytes > most_bytes) {
      most_bytes = bytes;
      best = *next;
    }
  }
  line.tasks.erase(best);
  if (line.tasks.empty()) {
    lines_.erase(gang_size);
  }
  return best.second;
}

}  // namespace heddle::workflow
