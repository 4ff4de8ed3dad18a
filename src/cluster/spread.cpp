#include "cluster/spread.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <heddle/cluster.hpp>
#include <heddle/error.hpp>
#include <heddle/spread.hpp>
#include <string>
#include <vector>

#include "devices/runtime.hpp"
#include "platform/address.hpp"
#include "platform/launch.hpp"
#include "sched/observation.hpp"

namespace heddle {
namespace detail {
namespace {

using devices::Runtime;

constinit std::atomic<std::size_t> bytes_on_this_node{0};

/// Null unless this process sends tasks to other nodes. Elsewhere a spread is ordinary memory.
Runtime* leading_runtime() noexcept {
  Runtime* const runtime = Runtime::started();
  const bool leads = runtime != nullptr && runtime->remote_kinds() != 0;
  return leads && !sched::observers.keep_tasks_at_home() ? runtime : nullptr;
}

void require_room(std::size_t node, std::size_t bytes, std::size_t room) {
  if (bytes > room) {
    throw error("a spread needs " + std::to_string(bytes) + " bytes on node " +
                std::to_string(node) + ", which has room for " + std::to_string(room) +
                "; use more nodes, or raise HEDDLE_NODE_MEMORY");
  }
}

/// By piece. Throws unless each node has room.
std::vector<std::size_t> choose_homes(std::size_t pieces, std::size_t piece_bytes,
                                      const std::function<int(std::size_t)>& home_of) {
  Runtime* const runtime = leading_runtime();
  std::vector<std::size_t> bytes(runtime != nullptr ? static_cast<std::size_t>(node_count()) : 1);
  std::vector<std::size_t> homes;
  for (std::size_t piece = 0; piece < pieces; ++piece) {
    const std::ptrdiff_t given = home_of ? home_of(piece) : static_cast<std::ptrdiff_t>(piece);
    if (given < 0) {
      throw error("piece " + std::to_string(piece) + " of a spread has the negative home " +
                  std::to_string(given));
    }
    homes.push_back(static_cast<std::size_t>(given) % bytes.size());
    bytes[homes.back()] += piece_bytes;
  }
  const std::size_t own_memory = platform::node_memory();
  require_room(0, bytes[0], own_memory - std::min(own_memory, bytes_on_this_node.load()));
  for (std::size_t node = 1; node < bytes.size(); ++node) {
    const Runtime::Lock lock(*runtime);
    require_room(node, bytes[node], lock->directory.room_for_homes(lock->nodes.space_of(node)));
  }
  return homes;
}

void give_up_pages(const data::Region& piece) {
  madvise(platform::pointer_to(piece.base), piece.width, MADV_DONTNEED);
}

}  // namespace

spread_memory::spread_memory(std::size_t piece_count, std::size_t piece_length,
                             std::size_t element_bytes,
                             const std::function<int(std::size_t)>& home_of)
    : pieces(piece_count), length(piece_length) {
  constexpr double most_pieces = 1 << 26;
  constexpr double most_bytes = 0x1p46;
  const auto count = static_cast<double>(pieces);
  if (count > most_pieces ||
      count * static_cast<double>(length) * static_cast<double>(element_bytes) > most_bytes) {
    throw error("a spread may have 2^26 pieces and 64 TiB in all, and not " +
                std::to_string(pieces) + " pieces of " + std::to_string(length) + " elements");
  }
  if (pieces == 0 || length == 0) {
    return;
  }
  piece_bytes_ = length * element_bytes;
  pitch_ = round_up(piece_bytes_, static_cast<std::size_t>(getpagesize()));
  const std::vector<std::size_t> homes = choose_homes(pieces, piece_bytes_, home_of);
  void* const start = mmap(nullptr, pieces * pitch_, PROT_READ | PROT_WRITE,
                           MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (start == MAP_FAILED) {
    throw error("cannot reserve " + std::to_string(pieces * pitch_) +
                " bytes of addresses for a spread; see ulimit -v and vm.overcommit_memory");
  }
  start_ = static_cast<std::byte*>(start);
  bytes_here_ = piece_bytes_ * static_cast<std::size_t>(std::ranges::count(homes, 0));
  bytes_on_this_node += bytes_here_;
  if (Runtime* const runtime = leading_runtime()) {
    madvise(start, pieces * pitch_, MADV_NOHUGEPAGE);  // One would hold other nodes' pieces too.
    runtime->set_has_left_data(has_left_data_, true);
    const Runtime::Lock lock(*runtime);
    lock->directory.homes.vacate = give_up_pages;
    for (std::size_t piece = 0; piece < pieces; ++piece) {
      lock->directory.add_piece(region_of(piece), lock->nodes.space_of(homes[piece]));
    }
  }
}

spread_memory::~spread_memory() {
  if (Runtime* const runtime = leading_runtime(); runtime != nullptr && has_left_data_) {
    runtime->set_has_left_data(has_left_data_, false);
    Runtime::Lock lock(*runtime);
    for (std::size_t piece = 0; piece < pieces; ++piece) {
      lock.await(lock->directory.remove_piece(region_of(piece)));
    }
    for (std::size_t node = 1; node < lock->nodes.count(); ++node) {
      lock->directory.empty_pool(lock->nodes.space_of(node));
    }
  }
  if (start_ != nullptr) {
    munmap(start_, pieces * pitch_);
    bytes_on_this_node -= bytes_here_;
  }
}

region spread_memory::region_of(std::size_t piece) const noexcept {
  return {.base = platform::address_of(start_) + (piece * pitch_), .width = piece_bytes_};
}

void* spread_memory::find(std::size_t piece, std::size_t elements) const {
  if (piece >= pieces) {
    throw error("a spread of " + std::to_string(pieces) + " pieces has no piece " +
                std::to_string(piece));
  }
  if (elements > length) {
    throw error("a tile of " + std::to_string(elements) + " elements does not fit in a piece of " +
                std::to_string(length));
  }
  return platform::pointer_to(region_of(piece).base);
}

}  // namespace detail

bool cluster::has_pieces_here() noexcept { return detail::bytes_on_this_node > 0; }

}  // namespace heddle
