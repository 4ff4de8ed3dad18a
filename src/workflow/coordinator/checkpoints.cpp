#include "workflow/coordinator/checkpoints.hpp"

#include <algorithm>
#include <utility>

#include "files/draft.hpp"

namespace heddle::workflow {

Checkpoints::Checkpoints(const Setup& setup, const Plan& plan, const Folder& folder, Values& values,
                         JournalWriter& journal)
    : setup_(setup), plan_(plan), folder_(folder), values_(values), journal_(journal) {}

/// The interval counts from the last save, so that tasks get their turn however slow the disk is.
std::error_code Checkpoints::advance(platform::Instant now) {
  if (has_work() || saves_running_ > 0) {
    last_busy_ = now;
  } else if (has_news_ &&
             std::chrono::duration<double>(now - last_busy_).count() >= setup_.checkpoint_seconds) {
    has_news_ = false;
    last_busy_ = now;
    begin();
  }
  return is_open_ && awaited_.empty() && awaited_tasks_.empty() ? complete() : std::error_code();
}

void Checkpoints::begin() {
  if (!is_open_) {
    is_open_ = true;
    awaited_ = values_.unsaved;
    awaited_tasks_ = running_;
    doomed_ = std::exchange(values_.obsolete, {});
  }
  for (const Index value : values_.unsaved) {
    Values::Home& home = values_.home(value);
    if (!std::exchange(home.is_wanted, true) && home.is_written) {
      to_save_.push_back(value);
    }
  }
}

std::error_code Checkpoints::complete() {
  is_open_ = false;
  std::error_code fault = files::flush_to_disk(folder_.data());
  fault = fault ? fault : journal_.sync();
  const bool is_whole = !std::exchange(has_failed_, false) && !fault;
  for (const Index value : std::exchange(doomed_, {})) {
    if (std::error_code ignored; is_whole) {
      fs::remove_all(values_.file_of(value), ignored);
    } else {
      values_.obsolete.push_back(value);
    }
  }
  return fault;
}

void Checkpoints::note_end(Index task) {
  has_news_ = true;
  running_.erase(task);
  awaited_tasks_.erase(task);
}

void Checkpoints::note_written(Index value) {
  Values::Home& home = values_.home(value);
  home.is_written = true;
  if (home.is_wanted) {
    to_save_.push_back(value);
  }
}

/// Its holders may be busy for hours. Other ranks then fetch it, if it fits them.
std::vector<int> Checkpoints::savers_for(const Values::Home& home, const Pool& pool) const {
  if (home.is_in_file) {
    return pool.choose(1, {});
  }
  if (std::ranges::all_of(home.holders, [&](int rank) { return pool.is_idle(rank); })) {
    return home.holders;
  }
  const std::size_t count = std::min(home.holders.size(), static_cast<std::size_t>(pool.idle()));
  const bool fits = setup_.shapes[home.shape].bytes() / count <= values_.budget();
  return fits ? pool.choose(static_cast<int>(count), {}) : std::vector<int>();
}

std::optional<Order> Checkpoints::next_save(const Pool& pool) {
  const Index value = to_save_.front();
  const Values::Home& home = values_.home(value);
  Order order{.verb = Order::Verb::save, .subject = value, .gang = savers_for(home, pool)};
  if (order.gang.empty()) {
    return std::nullopt;
  }
  to_save_.pop_front();
  ++saves_running_;
  Operand& operand = order.operands.emplace_back();
  operand.target_file = values_.file_of(value);
  if (!home.is_in_file) {
    operand.source = value;
    operand.source_shape = home.shape;
    operand.holders = home.holders;
    operand.is_in_place = order.gang == home.holders;
  }
  return order;
}

void Checkpoints::finish_save(Index value, const Report& report) {
  --saves_running_;
  Values::Home& home = values_.home(value);
  home.is_wanted = false;
  const bool was_awaited = awaited_.erase(value) > 0;
  if (report.failure.empty()) {
    home.is_in_file = home.is_recorded = true;
    values_.unsaved.erase(value);
    journal_.add_saved(plan_.values[value].identity, report.digests.front());
  } else if (was_awaited) {
    has_failed_ = true;
  }
  values_.free_if_unused(value);
}

}  // namespace heddle::workflow
