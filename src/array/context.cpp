#include "array/context.hpp"

#include <algorithm>
#include <heddle/error.hpp>

#include "array/exchange.hpp"
#include "array/mpi.hpp"

namespace heddle::arrays {
namespace {

constexpr int tag_for_groups = 0;
constexpr int tag_for_meeting = 32767;  // The highest that every MPI allows.

int forget(MPI_Comm /*original*/, int /*key*/, void* context, void* /*unused*/) {
  delete static_cast<std::shared_ptr<Context>*>(context);
  return MPI_SUCCESS;
}

int attribute_key() {
  static const int key = [] {
    int made = 0;
    check(MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, forget, &made, nullptr), "make a key");
    return made;
  }();
  return key;
}

}  // namespace

std::shared_ptr<Context> Context::of(MPI_Comm original) {
  if (original == MPI_COMM_NULL) {
    throw error("a grid needs a communicator, but this rank gave MPI_COMM_NULL");
  }
  int is_inter = 0;
  check(MPI_Comm_test_inter(original, &is_inter), "examine a communicator");
  if (is_inter != 0) {
    throw error("a grid cannot use an inter-communicator; join it with MPI_Intercomm_merge");
  }
  std::shared_ptr<Context>* kept = nullptr;
  int is_kept = 0;
  check(MPI_Comm_get_attr(original, attribute_key(), static_cast<void*>(&kept), &is_kept),
        "examine a communicator");
  if (is_kept == 0) {
    kept = new std::shared_ptr(std::make_shared<Context>(original));
    check(MPI_Comm_set_attr(original, attribute_key(), kept), "mark a communicator");
  }
  return *kept;
}

Context::Context(MPI_Comm original) {
  MPI_Request duplicating = MPI_REQUEST_NULL;
  check(MPI_Comm_idup(original, &wire_, &duplicating), "duplicate a communicator");
  await(duplicating);
  MPI_Comm_set_errhandler(wire_, MPI_ERRORS_RETURN);
  MPI_Comm_rank(wire_, &rank_);
  MPI_Comm_size(wire_, &size_);
}

Context::~Context() {
  if (!has_mpi() || mpi_has_ended()) {
    return;
  }
  for (auto& [ranks, communicator] : groups_) {
    MPI_Comm_free(&communicator);
  }
  MPI_Comm_free(&wire_);
}

int Context::next_tag(int peer, Way way) {
  int& last = last_tags_[static_cast<int>(way)][peer];
  last = (last % (tag_for_meeting - 1)) + 1;
  return last;
}

/// A barrier by doubling. Unlike MPI_Comm_create_group it keeps exchanges moving, for which one of
/// these ranks may be waiting.
void Context::meet(const std::vector<int>& ranks) {
  const auto own = static_cast<std::size_t>(std::ranges::find(ranks, rank_) - ranks.begin());
  for (std::size_t distance = 1; distance < ranks.size(); distance *= 2) {
    const int ahead = ranks[(own + distance) % ranks.size()];
    const int behind = ranks[(own + ranks.size() - distance) % ranks.size()];
    MPI_Request sending = MPI_REQUEST_NULL;
    MPI_Request receiving = MPI_REQUEST_NULL;
    check(MPI_Isend(nullptr, 0, MPI_BYTE, ahead, tag_for_meeting, wire_, &sending), "send");
    check(MPI_Irecv(nullptr, 0, MPI_BYTE, behind, tag_for_meeting, wire_, &receiving), "receive");
    await(sending);
    await(receiving);
  }
}

MPI_Comm Context::group(const std::vector<int>& ranks) {
  if (const auto found = groups_.find(ranks); found != groups_.end()) {
    return found->second;
  }
  MPI_Group all = MPI_GROUP_NULL;
  MPI_Group some = MPI_GROUP_NULL;
  MPI_Comm_group(wire_, &all);
  MPI_Group_incl(all, static_cast<int>(ranks.size()), ranks.data(), &some);
  meet(ranks);
  MPI_Comm made = MPI_COMM_NULL;
  const int code = MPI_Comm_create_group(wire_, some, tag_for_groups, &made);
  MPI_Group_free(&some);
  MPI_Group_free(&all);
  check(code, "make a communicator for a grid");
  MPI_Comm_set_errhandler(made, MPI_ERRORS_RETURN);
  return groups_[ranks] = made;
}

}  // namespace heddle::arrays
