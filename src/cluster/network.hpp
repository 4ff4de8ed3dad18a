// All that the MPI plugin provides. One thread at a time calls it, and no call waits unless it says
// so. A failure after the start ends the job.
#pragma once

#include <cstddef>
#include <heddle/detail/config.hpp>
#include <heddle/detail/parcel.hpp>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace heddle::cluster {

using Parcel = detail::parcel;

struct Letter {
  int sender = 0;
  Parcel contents;
};

class Network {
 public:
  /// Waits for every rank, and returns what is wrong if they cannot join. `before_end` is called if
  /// the program ends MPI itself.
  [[nodiscard]] virtual std::optional<std::string> join(void (*before_end)()) = 0;
  /// Waits for the letters that it has posted.
  virtual void leave() = 0;
  /// Ends MPI, if nobody else has.
  virtual void end() = 0;
  [[noreturn]] virtual void abort(int status) = 0;

  /// Letters from one rank to another keep their order.
  virtual void post(int receiver, Parcel contents) = 0;
  [[nodiscard]] virtual std::optional<Letter> next_letter() = 0;

  /// A block is under 2 GiB. Those with one tag are matched in order.
  virtual void send(int receiver, int tag, std::span<const std::byte> block, void* token) = 0;
  virtual void receive(int sender, int tag, std::span<std::byte> block, void* token) = 0;
  /// Appends the tokens of the blocks that are done.
  virtual void poll(std::vector<void*>& done) = 0;
  /// Whether some letter or block of this rank's is on its way.
  [[nodiscard]] virtual bool is_busy() const noexcept = 0;

  int rank = 0;
  int size = 1;
  std::size_t tags = 0;

 protected:
  ~Network() = default;
};

}  // namespace heddle::cluster

/// The plugin's one export. It is installed with the library, and matches only that version.
extern "C" HEDDLE_API heddle::cluster::Network* heddle_network();
