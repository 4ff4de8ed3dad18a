#pragma once

#include <mpi.h>

#include <cstdint>
#include <map>
#include <memory>
#include <unordered_map>
#include <vector>

namespace heddle::arrays {

enum class Way : std::uint8_t { out, in };

/// Heddle's private duplicate of a communicator, which all the grids made from that one share.
/// Callers hold the Turn.
class Context {
 public:
  /// Collective the first time.
  static std::shared_ptr<Context> of(MPI_Comm original);

  /// Of this process alone. It needs no MPI, and no Turn.
  Context() = default;
  explicit Context(MPI_Comm original);
  ~Context();
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;

  [[nodiscard]] int rank() const noexcept { return rank_; }
  [[nodiscard]] int size() const noexcept { return size_; }

  [[nodiscard]] bool has_mpi() const noexcept { return wire_ != MPI_COMM_NULL; }

  /// For messages between two ranks.
  [[nodiscard]] MPI_Comm wire() const noexcept { return wire_; }
  /// Both ends count their messages, so those of two exchanges on their way never mix.
  [[nodiscard]] int next_tag(int peer, Way way);

  /// A communicator of these ranks. The first time, it is collective among them.
  [[nodiscard]] MPI_Comm group(const std::vector<int>& ranks);

 private:
  void meet(const std::vector<int>& ranks);

  MPI_Comm wire_ = MPI_COMM_NULL;
  int rank_ = 0;
  int size_ = 1;
  std::unordered_map<int, int> last_tags_[2];  // By way, and then by peer.
  std::map<std::vector<int>, MPI_Comm> groups_;
};

}  // namespace heddle::arrays
