// The network, on MPI. Letters and blocks each have a communicator of their own.
#include <mpi.h>

#include <cstdlib>
#include <utility>

#include "cluster/network.hpp"

namespace heddle::cluster {
namespace {

class Mpi final : public Network {
 public:
  std::optional<std::string> join(void (*before_end)()) override {
    if (has_ended()) {
      return "it was called after MPI_Finalize";
    }
    int has_started = 0;
    int level = 0;
    MPI_Initialized(&has_started);
    if (has_started == 0) {
      MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &level);
    } else {
      MPI_Query_thread(&level);
    }
    if (has_started != 0 && level < MPI_THREAD_MULTIPLE) {
      return "a program that starts MPI itself must ask MPI_Init_thread for MPI_THREAD_MULTIPLE, "
             "and one with distributed arrays cannot also be a cluster";
    }
    if (level < MPI_THREAD_SERIALIZED) {
      return "this MPI does not provide MPI_THREAD_SERIALIZED";
    }
    make_communicators();
    watch_for_end(before_end);
    return std::nullopt;
  }

  void leave() override {
    for (std::vector<void*> done; is_busy();) {
      poll(done);
    }
    MPI_Comm_free(&letters_);
    MPI_Comm_free(&blocks_);
  }

  void end() override {
    if (!has_ended()) {
      MPI_Finalize();
    }
  }

  [[noreturn]] void abort(int status) override {
    MPI_Abort(MPI_COMM_WORLD, status);
    std::abort();
  }

  void post(int receiver, Parcel contents) override {
    const Parcel& kept = pending_.emplace_back(Pending{.letter = std::move(contents)}).letter;
    MPI_Isend(kept.data(), length_of(kept), MPI_BYTE, receiver, 0, letters_,
              &requests_.emplace_back());
  }

  std::optional<Letter> next_letter() override {
    int has_come = 0;
    MPI_Message message = MPI_MESSAGE_NULL;
    MPI_Status status;
    // Open MPI looks before it makes progress, so the first probe may miss what is there.
    for (int probes = 0; probes < 2 && has_come == 0; ++probes) {
      MPI_Improbe(MPI_ANY_SOURCE, 0, letters_, &has_come, &message, &status);
    }
    if (has_come == 0) {
      return std::nullopt;
    }
    int length = 0;
    MPI_Get_count(&status, MPI_BYTE, &length);
    Letter letter{.sender = status.MPI_SOURCE,
                  .contents = Parcel(static_cast<std::size_t>(length))};
    MPI_Mrecv(letter.contents.data(), length, MPI_BYTE, &message, MPI_STATUS_IGNORE);
    return letter;
  }

  void send(int receiver, int tag, std::span<const std::byte> block, void* token) override {
    pending_.push_back({.token = token});
    MPI_Isend(block.data(), length_of(block), MPI_BYTE, receiver, tag, blocks_,
              &requests_.emplace_back());
  }

  void receive(int sender, int tag, std::span<std::byte> block, void* token) override {
    pending_.push_back({.token = token});
    MPI_Irecv(block.data(), length_of(block), MPI_BYTE, sender, tag, blocks_,
              &requests_.emplace_back());
  }

  void poll(std::vector<void*>& done) override {
    if (requests_.empty()) {
      return;
    }
    int count = 0;
    indices_.resize(requests_.size());
    MPI_Testsome(static_cast<int>(requests_.size()), requests_.data(), &count, indices_.data(),
                 MPI_STATUSES_IGNORE);
    for (std::size_t index = 0; count > 0 && index < requests_.size();) {
      if (requests_[index] != MPI_REQUEST_NULL) {
        ++index;
        continue;
      }
      if (pending_[index].token != nullptr) {
        done.push_back(pending_[index].token);
      }
      std::swap(requests_[index], requests_.back());
      std::swap(pending_[index], pending_.back());
      requests_.pop_back();
      pending_.pop_back();
    }
  }

  [[nodiscard]] bool is_busy() const noexcept override { return !requests_.empty(); }

 private:
  struct Pending {
    void* token = nullptr;  // Null for a letter.
    Parcel letter{};
  };

  static int length_of(std::span<const std::byte> bytes) { return static_cast<int>(bytes.size()); }

  static bool has_ended() {
    int has_ended = 0;
    MPI_Finalized(&has_ended);
    return has_ended != 0;
  }

  void make_communicators() {
    for (MPI_Comm* made : {&letters_, &blocks_}) {
      MPI_Comm_dup(MPI_COMM_WORLD, made);
      MPI_Comm_set_errhandler(*made, MPI_ERRORS_ARE_FATAL);
    }
    MPI_Comm_rank(letters_, &rank);
    MPI_Comm_size(letters_, &size);
    int* highest_tag = nullptr;
    int is_known = 0;
    MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_TAG_UB, static_cast<void*>(&highest_tag), &is_known);
    tags = static_cast<std::size_t>(*highest_tag);
  }

  /// MPI_Finalize begins by deleting the attributes of MPI_COMM_SELF.
  void watch_for_end(void (*before_end)()) {
    before_end_ = before_end;
    const auto call = [](MPI_Comm /*self*/, int /*key*/, void* network, void* /*unused*/) {
      static_cast<Mpi*>(network)->before_end_();
      return MPI_SUCCESS;
    };
    int key = 0;
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, call, &key, nullptr);
    MPI_Comm_set_attr(MPI_COMM_SELF, key, this);
  }

  MPI_Comm letters_ = MPI_COMM_NULL;
  MPI_Comm blocks_ = MPI_COMM_NULL;
  void (*before_end_)() = nullptr;
  std::vector<MPI_Request> requests_;
  std::vector<Pending> pending_;  // By request.
  std::vector<int> indices_;
};

}  // namespace
}  // namespace heddle::cluster

heddle::cluster::Network* heddle_network() {
  static auto* const network = new heddle::cluster::Mpi;  // It outlasts static destructors.
  return network;
}
