#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <unordered_map>
#include <vector>

#include "cluster/arena.hpp"
#include "cluster/protocol.hpp"

namespace heddle::cluster {

/// A serving rank's buffers, and the sequence of the orders for each.
///
/// Rank 0 sends an order as soon as those before it are on their way. So a step waits here for the
/// earlier transfers that write its buffers, and if it writes, for those that read them too.
class Store {
 public:
  struct Use {
    BufferId buffer = 0;
    bool writes = false;
  };

  struct Step;
  using Action = std::function<void(Step&)>;

  struct Step {
    Action action;
    std::vector<Use> uses{};
    std::size_t blockers = 0;
    std::vector<Step*> followers{};
  };

  /// It is zero. Ends the job if there is no memory.
  void allocate(const Allocation& wanted);
  /// Nothing may use it any more.
  void release(BufferId buffer) noexcept;
  [[nodiscard]] std::span<std::byte> memory_of(BufferId buffer) const;

  /// Calls `action` in its turn, perhaps at once. Later steps wait until it has called finish().
  void add(std::vector<Use> uses, Action action);
  void finish(Step& step);

  /// For a task, which nothing here waits for: rank 0 sends no conflicting order until it has
  /// ended.
  void when_ready(std::span<const Operand> operands, std::function<void()> action);

 private:
  struct Buffer {
    Arena::Memory memory;
    std::size_t bytes = 0;
    std::vector<std::pair<Step*, bool>> steps{};  // Unfinished, and whether each writes.
  };

  void follow_earlier(Step& step, Use use);
  void start_ready();

  Arena arena_;
  std::unordered_map<BufferId, Buffer> buffers_;
  std::vector<Step*> ready_;
  bool is_starting_ = false;
};

}  // namespace heddle::cluster
