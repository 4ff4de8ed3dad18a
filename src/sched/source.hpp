#pragma once

#include <atomic>
#include <cstdint>
#include <memory>

namespace heddle::sched {

class TaskFrame;
class Worker;

/// Work that one task shares with other workers: a scope's graph, or an adaptive task.
///
/// Its owner opens it, and closes it once all its work is finished. Sources therefore nest
/// strictly, and the ancestors of an open source are open. A worker that holds a reference may
/// still call a closed source, and finds nothing to do.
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

  /// Makes sure that idle workers will look at this source.
  void offer() noexcept;

  [[nodiscard]] Worker& owner() const noexcept { return *owner_; }

  /// The task of `ancestor` under which this open source was opened, or null if there is none.
  [[nodiscard]] const void* task_within(const Source& ancestor) const noexcept;

  /// Whether `worker` has helped here. It may also say yes for others.
  [[nodiscard]] bool was_helped_by(const Worker& worker) const noexcept;

  void release() noexcept;

 protected:
  Source() = default;
  virtual ~Source() = default;

  /// Gives the owner the first reference. `enclosing` is the task frame nearest below, if any.
  void open(Worker& owner, const TaskFrame* enclosing) noexcept;

  /// Called when the last reference is gone.
  virtual void dispose() noexcept = 0;

 private:
  friend class OfferList;

  Worker* owner_ = nullptr;
  const Source* parent_ = nullptr;
  const void* parent_task_ = nullptr;
  std::uint32_t depth_ = 0;

  std::atomic<std::uint32_t> references_{0};
  std::atomic<std::uint64_t> helpers_{0};  // One bit for each worker id, modulo 64.

  // These change under the owner's lock.
  std::atomic<bool> listed_{false};  // In the owner's OfferList.
  bool closed_ = false;              // A late offer must not list it again.
};

using SourceRef = std::unique_ptr<Source, Source::Releaser>;

/// The wait of a task for the work of a source that it owns.
class Wait {
 public:
  explicit Wait(const Source& source) : source_(source) {}
  Wait(const Wait&) = delete;
  Wait& operator=(const Wait&) = delete;

  [[nodiscard]] const Source& source() const noexcept { return source_; }

  /// Whether the waiter may help with `other`: only if it descends from a task that is awaited.
  [[nodiscard]] bool admits(const Source& other) const noexcept {
    const void* task = other.task_within(source_);
    return task != nullptr && needs(task);
  }

  /// True when the wait is over, or the waiter has work in its own source.
  [[nodiscard]] virtual bool can_go_on() noexcept = 0;

  /// Arranges for the waiter to be unparked when can_go_on() turns true, other than by an offer.
  virtual void ask_to_be_woken() noexcept = 0;

 protected:
  ~Wait() = default;

  [[nodiscard]] virtual bool needs(const void* /*task*/) const noexcept { return true; }

 private:
  const Source& source_;
};

}  // namespace heddle::sched
