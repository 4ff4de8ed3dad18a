#pragma once

#include <atomic>
#include <cstdint>
#include <memory>

namespace heddle::sched {

class Group;
class TaskFrame;
class Team;
class Worker;

/// Work that one task shares with other workers: a scope's graph, or an adaptive task.
///
/// Its owner opens it, and closes it once all its work is finished, so the ancestors of an open
/// source are open. One that is to outlive its task is first cut loose from them. A worker that
/// holds a reference may still call a closed source, and finds nothing to do.
class Source {
 public:
  struct Releaser {
    void operator()(Source* source) const noexcept { source->release(); }
  };

  Source(const Source&) = delete;
  Source& operator=(const Source&) = delete;

  /// Any thread, perhaps under the owner's lock. Whoever makes it true must then call offer().
  [[nodiscard]] virtual bool has_work() const noexcept = 0;

  /// Works for as long as there is something to do. False if the helper did nothing.
  virtual bool help(Worker& helper) noexcept = 0;

  /// The user's code that it runs, if that is the same for all its work.
  [[nodiscard]] virtual std::uintptr_t code() const noexcept { return 0; }

  /// Makes sure that idle workers will look at this source.
  void offer() noexcept;

  [[nodiscard]] Worker& owner() const noexcept { return *owner_; }

  /// The task of `ancestor` under which this open source was opened, or null if there is none.
  [[nodiscard]] const void* task_within(const Source& ancestor) const noexcept;

  /// Whether `worker` has helped here. It may also say yes for others.
  [[nodiscard]] bool was_helped_by(const Worker& worker) const noexcept;

  /// The innermost team whose work it descends from, if any.
  [[nodiscard]] const Team* team() const noexcept { return team_; }
  /// Whether only that team's members may help.
  [[nodiscard]] bool is_for_members() const noexcept { return for_members_; }
  /// The group that this open source, or an ancestor, was cut loose into.
  [[nodiscard]] const Group* loose_within() const noexcept;

  /// The caller has a reference already.
  void retain() noexcept { references_.fetch_add(1, std::memory_order_relaxed); }
  void release() noexcept;

 protected:
  Source() = default;
  virtual ~Source() = default;

  /// Gives the owner the first reference. `enclosing` is the task frame nearest below, if any.
  void open(Worker& owner, const TaskFrame* enclosing) noexcept;

  /// The same for work that only the members of `team` may do.
  void open_for(const Team& team, Worker& owner, const TaskFrame* enclosing) noexcept;

  /// For a team itself, which is the ancestor of its members' work and has none of its own.
  void mark_as_root_of(const Team& team) noexcept { team_ = &team; }

  /// The owner. Afterwards the source's ancestors may close. `group` may be null.
  void cut_loose(const Group* group) noexcept;

  /// Called when the last reference is gone.
  virtual void dispose() noexcept = 0;

 private:
  friend class OfferList;

  Worker* owner_ = nullptr;
  // Ancestors are read under the lock of a descendant's owner, and cut_loose() allows for that.
  std::atomic<const Source*> parent_{nullptr};
  std::atomic<const Group*> group_{nullptr};
  const void* parent_task_ = nullptr;
  const Team* team_ = nullptr;
  std::uint32_t depth_ = 0;
  bool for_members_ = false;

  std::atomic<std::uint32_t> references_{0};
  std::atomic<std::uint64_t> helpers_{0};  // One bit for each worker id, modulo 64.

  // These change under the owner's lock.
  std::atomic<bool> listed_{false};  // In the owner's OfferList.
  bool closed_ = false;              // A late offer must not list it again.
};

using SourceRef = std::unique_ptr<Source, Source::Releaser>;

}  // namespace heddle::sched
