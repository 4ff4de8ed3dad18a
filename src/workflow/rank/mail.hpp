#pragma once

#include <mpi.h>

#include <deque>
#include <heddle/detail/parcel.hpp>
#include <list>
#include <memory>
#include <optional>

namespace heddle::workflow {

/// Letters of one kind between ranks, which keep their order. It never waits. One thread at a time.
class Mail {
 public:
  using Letter = std::shared_ptr<const detail::parcel>;

  Mail(MPI_Comm communicator, int tag);

  void send(const Letter& letter, int rank);
  [[nodiscard]] Letter receive();
  /// Whether all that it has sent has left.
  [[nodiscard]] bool is_drained();

 private:
  struct Sending {
    Letter letter;
    MPI_Request request = MPI_REQUEST_NULL;
  };

  MPI_Comm communicator_;
  const int tag_;
  int own_rank_ = 0;
  std::deque<Letter> to_self_;
  std::list<Sending> sending_;
};

/// The next message with that tag from any rank. Null if none has come.
[[nodiscard]] Mail::Letter receive_any(MPI_Comm communicator, int tag);

}  // namespace heddle::workflow
