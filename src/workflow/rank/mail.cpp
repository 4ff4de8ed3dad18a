#include "workflow/rank/mail.hpp"

namespace heddle::workflow {

Mail::Mail(MPI_Comm communicator, int tag) : communicator_(communicator), tag_(tag) {
  MPI_Comm_rank(communicator, &own_rank_);
}

void Mail::send(const Letter& letter, int rank) {
  if (rank == own_rank_) {
    to_self_.push_back(letter);
    return;
  }
  MPI_Isend(letter->data(), static_cast<int>(letter->size()), MPI_BYTE, rank, tag_, communicator_,
            &sending_.emplace_back(Sending{letter}).request);
}

Mail::Letter Mail::receive() {
  if (!to_self_.empty()) {
    Letter letter = std::move(to_self_.front());
    to_self_.pop_front();
    return letter;
  }
  return receive_any(communicator_, tag_);
}

Mail::Letter receive_any(MPI_Comm communicator, int tag) {
  int has_come = 0;
  MPI_Message message = MPI_MESSAGE_NULL;
  MPI_Status status;
  // A probe that finds nothing lets MPI make progress, but does not look again.
  for (int look = 0; look < 2 && has_come == 0; ++look) {
    MPI_Improbe(MPI_ANY_SOURCE, tag, communicator, &has_come, &message, &status);
  }
  if (has_come == 0) {
    return nullptr;
  }
  int bytes = 0;
  MPI_Get_count(&status, MPI_BYTE, &bytes);
  const auto letter = std::make_shared<detail::parcel>(static_cast<std::size_t>(bytes));
  MPI_Mrecv(letter->data(), bytes, MPI_BYTE, &message, MPI_STATUS_IGNORE);
  return letter;
}

bool Mail::is_drained() {
  sending_.remove_if([](Sending& one) {
    int has_left = 0;
    MPI_Test(&one.request, &has_left, MPI_STATUS_IGNORE);
    return has_left != 0;
  });
  return sending_.empty();
}

}  // namespace heddle::workflow
