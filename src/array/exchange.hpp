// Carries out a plan of messages. Callers hold the Turn.
#pragma once

#include <mpi.h>

#include <cstddef>
#include <exception>
#include <heddle/array/transfer.hpp>
#include <map>
#include <memory>
#include <vector>

#include "array/context.hpp"
#include "array/memory.hpp"
#include "array/selection.hpp"

namespace heddle::arrays {

/// All that goes one way between this rank and another: selections, one after the other.
class Message {
 public:
  void add(Selection part);

  [[nodiscard]] std::size_t bytes() const noexcept { return bytes_; }
  /// Where it is in the storage, or null if it is not in one piece.
  [[nodiscard]] std::byte* in_place(std::byte* stored) const noexcept;

  void pack(const std::byte* stored, std::size_t skip, std::span<std::byte> packed) const;
  void unpack(std::byte* stored, std::size_t skip, std::span<const std::byte> packed) const;

 private:
  void for_each_part(std::size_t skip, auto packed, const auto& visit) const;

  std::vector<Selection> parts_;
  std::size_t bytes_ = 0;
};

/// One rank's share of a halo exchange or a redistribution.
struct Plan {
  /// It ignores an empty one.
  void add(Way way, int peer, Selection part);

  std::map<int, Message> messages[2];  // By way, and then by the peer's rank, its own included.
  box settled;                         // For `transfer::settled`; if empty, nothing is.
};

/// Messages go in chunks, a few at a time. So packing overlaps sending, and the buffers stay small.
class Exchange : public std::enable_shared_from_this<Exchange> {
 public:
  /// Who moves it: every wait in this layer, or only its owner, who then needs no Turn.
  enum class Mover : std::uint8_t { any_wait, owner };

  Exchange(std::shared_ptr<Context> context, Plan plan, Bytes from, Bytes to,
           Mover mover = Mover::any_wait);

  /// Again, only after it has ended. What a rank copies within one array is done on return.
  void start();
  /// The same, for a caller to wait for. Without MPI it ends at once.
  [[nodiscard]] transfer launch();
  // These move every exchange that is on its way, since other ranks may be waiting for any of them.
  [[nodiscard]] bool test();
  void wait();

  [[nodiscard]] const box& settled() const noexcept { return plan_.settled; }

  // These two return whether anything moved.
  bool advance() noexcept;
  static bool advance_all();

  /// Throws if it has failed.
  [[nodiscard]] bool has_ended() const;

 private:
  struct Stream {
    const Message* message = nullptr;
    int peer = 0;
    Way way = Way::out;
    std::byte* in_place = nullptr;
    int tag = 0;
    std::size_t posted = 0;
  };

  /// Room for one chunk on its way.
  struct Slot {
    std::size_t stream;
    std::unique_ptr<std::byte[]> buffer;
    std::size_t skip = 0;
    std::size_t bytes = 0;
  };

  void add_stream(Way way, int peer, const Message& message);
  void post(std::size_t index);
  void land(const Slot& slot, const MPI_Status& status);
  bool advance_messages();
  bool advance_own_copy();

  const std::shared_ptr<Context> context_;
  const Plan plan_;
  const Bytes from_;
  const Bytes to_;
  const Mover mover_;

  std::vector<Stream> streams_;
  std::vector<Slot> slots_;
  std::vector<MPI_Request> requests_;  // By slot.
  std::vector<int> finished_;          // For MPI_Testsome, as is the next.
  std::vector<MPI_Status> statuses_;

  std::size_t chunks_on_their_way_ = 0;
  std::size_t own_bytes_left_ = 0;
  std::exception_ptr failure_;
};

/// Waits for one of MPI's requests, and moves the exchanges meanwhile.
void await(MPI_Request& request);

}  // namespace heddle::arrays
