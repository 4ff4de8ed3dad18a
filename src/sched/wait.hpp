#pragma once

#include "sched/source.hpp"

namespace heddle::sched {

/// What a member of a team may work on while it waits, besides the tasks that it awaits.
struct Reach {
  const Team* team = nullptr;
  const Group* group = nullptr;  // Whatever was cut loose within it.
  bool whole_team = false;
};

/// The wait of a task: for the work of a source that it owns, for other work of its team, or both.
class Wait {
 public:
  explicit Wait(const Source* source, Reach reach = {}) : source_(source), reach_(reach) {}
  Wait(const Wait&) = delete;
  Wait& operator=(const Wait&) = delete;

  [[nodiscard]] const Source* source() const noexcept { return source_; }
  [[nodiscard]] const Group* group() const noexcept { return reach_.group; }
  [[nodiscard]] const Team* team() const noexcept { return reach_.team; }

  /// Whether the waiter may help with `other`: only if it is awaited, or descends from what is.
  [[nodiscard]] bool admits(const Source& other) const noexcept;

  /// Whether `worker` may hold such work. It may also say yes for others.
  [[nodiscard]] bool may_involve(const Worker& worker) const noexcept;

  /// True when the wait is over, or the waiter has work in its own source.
  [[nodiscard]] virtual bool can_go_on() noexcept = 0;

  /// Arranges for the waiter to be unparked when can_go_on() turns true, other than by an offer.
  virtual void ask_to_be_woken() noexcept = 0;

 protected:
  ~Wait() = default;

  [[nodiscard]] virtual bool needs(const void* /*task*/) const noexcept { return true; }

 private:
  const Source* source_;
  Reach reach_;
};

}  // namespace heddle::sched
