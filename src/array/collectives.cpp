// They are MPI's non-blocking ones, so that a rank that waits can move exchanges, and can sleep.
#include <algorithm>
#include <heddle/array/node_grid.hpp>
#include <heddle/error.hpp>
#include <map>

#include "array/exchange.hpp"
#include "array/grid.hpp"
#include "array/mpi.hpp"
#include "array/text.hpp"

namespace heddle {
namespace {

/// It keeps counts within an int, and bounds MPI's own buffers.
constexpr std::size_t most_bytes_in_a_call = std::size_t{1} << 24;

// The Turn guards it, and the static objects below.
const detail::combiner* combiner_in_use = nullptr;

// NOLINTNEXTLINE(readability-non-const-parameter): MPI gives the signature.
void apply_combiner(void* earlier, void* later, int* count, MPI_Datatype* /*type*/) noexcept {
  combiner_in_use->combine(combiner_in_use->op, static_cast<const std::byte*>(earlier),
                           static_cast<std::byte*>(later), static_cast<std::size_t>(*count));
}

MPI_Op combining() {
  static MPI_Op op = MPI_OP_NULL;
  if (op == MPI_OP_NULL) {
    arrays::check(MPI_Op_create(apply_combiner, /*commute=*/0, &op), "make an operator");
  }
  return op;
}

MPI_Datatype type_of_size(std::size_t bytes) {
  static auto& types = *new std::map<std::size_t, MPI_Datatype>;  // Static objects may reduce.
  const auto [place, is_new] = types.try_emplace(bytes);
  if (is_new) {
    MPI_Type_contiguous(static_cast<int>(bytes), MPI_BYTE, &place->second);
    MPI_Type_commit(&place->second);
  }
  return place->second;
}

/// `start` gets a part of the bytes, as a pointer and a count of elements, and a request to set.
void in_parts(std::span<std::byte> bytes, std::size_t element_size, const auto& start) {
  const std::size_t most = std::max<std::size_t>(most_bytes_in_a_call / element_size, 1);
  while (!bytes.empty()) {
    const std::size_t count = std::min(bytes.size() / element_size, most);
    MPI_Request request = MPI_REQUEST_NULL;
    arrays::check(start(bytes.data(), static_cast<int>(count), &request), "start a collective");
    arrays::await(request);
    bytes = bytes.subspan(count * element_size);
  }
}

}  // namespace

void node_grid::barrier() const {
  if (is_member()) {
    const arrays::Turn turn;
    MPI_Request request = MPI_REQUEST_NULL;
    arrays::check(MPI_Ibarrier(grid_->communicator(), &request), "start a barrier");
    arrays::await(request);
  }
}

void node_grid::reduce_bytes(std::span<std::byte> bytes, const detail::combiner& combiner) const {
  if (!is_member() || size() == 1) {
    return;
  }
  const arrays::Turn turn;
  combiner_in_use = &combiner;
  in_parts(bytes, combiner.element_size, [&](std::byte* part, int count, MPI_Request* request) {
    return MPI_Iallreduce(MPI_IN_PLACE, part, count, type_of_size(combiner.element_size),
                          combining(), grid_->communicator(), request);
  });
}

void node_grid::broadcast_bytes(std::span<std::byte> bytes, int root) const {
  if (root < 0 || root >= size()) {
    throw error("a grid of " + arrays::counted(size(), "node") + " has no node " +
                arrays::text_of(root) + " to broadcast from");
  }
  if (!is_member() || size() == 1) {
    return;
  }
  const arrays::Turn turn;
  in_parts(bytes, 1, [&](std::byte* part, int count, MPI_Request* request) {
    return MPI_Ibcast(part, count, MPI_BYTE, root, grid_->communicator(), request);
  });
}

}  // namespace heddle
