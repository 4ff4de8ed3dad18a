#include "array/sections.hpp"

#include <algorithm>
#include <cstring>
#include <heddle/error.hpp>
#include <map>
#include <optional>

#include "array/listed.hpp"
#include "array/mpi.hpp"
#include "array/text.hpp"

namespace heddle::arrays {
namespace {

/// For each dimension of a section, some positions along it. It stands for every combination.
using Picks = std::vector<std::vector<std::int64_t>>;

std::vector<std::int64_t> shape_of(const Section& section) {
  std::vector<std::int64_t> shape;
  for (const Slice& slice : section.slices) {
    if (!slice.is_dropped) {
      shape.push_back(slice.count);
    }
  }
  return shape;
}

Picks all_of_shape(const Section& from, const Section& to) {
  const std::vector<std::int64_t> shape = shape_of(to);
  if (!shape_of(from).empty() && shape_of(from) != shape) {
    throw error("cannot assign " + joined(shape_of(from), " x ") + " elements to " +
                (shape.empty() ? "one" : joined(shape, " x ")));
  }
  Picks all;
  for (const std::int64_t count : shape) {
    all.emplace_back(static_cast<std::size_t>(count));
    std::ranges::generate(all.back(), [next = std::int64_t{0}]() mutable { return next++; });
  }
  return all;
}

std::size_t count_of(const std::optional<Picks>& picks) {
  std::size_t count = picks ? 1 : 0;
  for (const auto& positions : picks.value_or(Picks{})) {
    count *= positions.size();
  }
  return count;
}

/// A section as one rank has it.
class Part {
 public:
  Part(const Section& section, int rank) : section_(section) {
    if (section.array == nullptr) {
      for (const std::int64_t extent : section.extents) {
        owned_.emplace_back(interval(0, extent));
      }
      held_ = owned_;
      return;
    }
    const Array& array = Array::of(*section.array);
    node_ = array.spread().grid().node_of(rank);
    held_ = held_by(array.spread(), array.widths, node_);
    for (std::size_t d = 0; d < held_.size(); ++d) {
      owned_.push_back(array.spread().owned(node_, d));
    }
  }

  /// Whether `taker` gets elements from this rank, and not from a replica.
  [[nodiscard]] bool supplies(int own_rank, int taker) const {
    if (section_.array == nullptr) {
      return taker == own_rank;
    }
    return node_ >= 0 && Array::of(*section_.array).spread().supplies(node_, taker);
  }

  /// Those of the picks that it owns. Empty if a dropped index is another rank's.
  [[nodiscard]] std::optional<Picks> narrowed(std::optional<Picks> picks) const {
    std::size_t next = 0;
    for (std::size_t d = 0; d < owned_.size() && picks; ++d) {
      const Slice& slice = section_.slices[d];
      const auto is_foreign = [&](std::int64_t position) {
        return !owned_[d].contains(slice.first + (position * slice.step));
      };
      if (!slice.is_dropped) {
        std::erase_if((*picks)[next++], is_foreign);
      } else if (is_foreign(0)) {
        picks.reset();
      }
    }
    return picks;
  }

  /// Calls `visit(offset, bytes)` for the runs of its storage that hold the picks, in their order.
  void for_each_run(const Picks& picks, const auto& visit) const {
    const Storage storage(held_, order::row_major, section_.element_size);
    const auto offset_of = [&](std::size_t d, std::int64_t position) {
      const Slice& slice = section_.slices[d];
      return held_[d].count_below(slice.first + (position * slice.step)) * storage.axes[d].stride;
    };
    std::int64_t start = 0;
    Picks offsets;
    for (std::size_t d = 0; d < held_.size(); ++d) {
      if (section_.slices[d].is_dropped) {
        start += offset_of(d, 0);
        continue;
      }
      offsets.push_back(picks[offsets.size()]);
      std::ranges::for_each(offsets.back(), [&](std::int64_t& at) { at = offset_of(d, at); });
    }
    while (offsets.size() < picks.size()) {  // One element stands for all.
      offsets.emplace_back(picks[offsets.size()].size(), 0);
    }
    walk(offsets, start, [&](std::int64_t first, std::size_t count) {
      visit(static_cast<std::size_t>(first) * section_.element_size, count * section_.element_size);
    });
  }

  /// These two are for the caller's own rank, and return where they have ended.
  std::byte* pack(const Picks& picks, std::byte* packed) const {
    for_each_run(picks, [&](std::size_t offset, std::size_t bytes) {
      packed = std::copy_n(memory() + offset, bytes, packed);
    });
    return packed;
  }
  const std::byte* unpack(const Picks& picks, const std::byte* packed) const {
    for_each_run(picks, [&](std::size_t offset, std::size_t bytes) {
      std::memcpy(memory() + offset, std::exchange(packed, packed + bytes), bytes);
    });
    return packed;
  }

 private:
  [[nodiscard]] std::byte* memory() const noexcept {
    return section_.array != nullptr ? section_.array->bytes().data() : section_.data;
  }

  static void walk(std::span<const std::vector<std::int64_t>> offsets, std::int64_t start,
                   const auto& visit) {
    if (offsets.empty()) {
      visit(start, 1);
      return;
    }
    const std::vector<std::int64_t>& line = offsets.front();
    for (std::size_t at = 0; at < line.size();) {
      const std::size_t first = at++;
      if (offsets.size() > 1) {
        walk(offsets.subspan(1), start + line[first], visit);
        continue;
      }
      while (at < line.size() && line[at] == line[at - 1] + 1) {
        ++at;
      }
      visit(start + line[first], at - first);
    }
  }

  const Section& section_;
  int node_ = 0;
  Region owned_;
  Region held_;
};

box box_of(const Section& section) {
  box part;
  for (const Slice& slice : section.slices) {
    part.emplace_back(slice.first, slice.first + slice.count);
  }
  return part;
}

/// Such a copy needs no lists of positions, and no buffers of its own size.
bool is_redistribution(const Section& from, const Section& to, const Grid& party) {
  const auto is_plain = [&](const Section& section) {
    const auto is_in_party = [&](int rank) { return party.node_of(rank) >= 0; };
    return section.array != nullptr &&
           std::ranges::all_of(Array::of(*section.array).spread().grid().ranks, is_in_party) &&
           std::ranges::all_of(section.slices, [](const Slice& one) { return one.step == 1; });
  };
  return is_plain(from) && is_plain(to) &&
         std::ranges::equal(from.slices, to.slices, {}, &Slice::count, &Slice::count);
}

/// What one rank sends to, or gets from, each node, as ranges of one buffer.
struct Traffic {
  void add(Way way, int node, std::optional<Picks> picks, std::size_t size, RunLists& runs) {
    if (const std::size_t count = count_of(picks); count > 0) {
      runs.add(way, node, {bytes, bytes + (count * size)});
      bytes += count * size;
      parts.push_back(std::move(*picks));
    }
  }

  std::vector<Picks> parts;
  std::size_t bytes = 0;
};

const Grid& grid_of(const Section& section) {
  const Grid& grid = Array::of(*section.array).spread().grid();
  if (grid.own_node < 0) {
    throw error("only the nodes that an array is spread over can reach it one-sidedly");
  }
  return grid;
}

/// `move(packed, count, offset)` is MPI's get or put.
void move_runs(MPI_Win window, int node, const Part& theirs, const Picks& picks, std::byte* packed,
               const auto& move) {
  constexpr std::size_t most_in_a_call = std::size_t{1} << 30U;
  check(MPI_Win_lock(MPI_LOCK_SHARED, node, 0, window), "lock a window");
  theirs.for_each_run(picks, [&](std::size_t offset, std::size_t bytes) {
    for (std::size_t done = 0; done < bytes; done += most_in_a_call) {
      const auto count = static_cast<int>(std::min(bytes - done, most_in_a_call));
      check(move(packed + done, count, MPI_BYTE, node, static_cast<MPI_Aint>(offset + done), count,
                 MPI_BYTE, window),
            "move data through a window");
    }
    packed += bytes;
  });
  check(MPI_Win_unlock(node, window), "unlock a window");
}

}  // namespace

void copy_section(const Section& from, const Section& to, const node_grid& party) {
  const Picks all = all_of_shape(from, to);
  const Grid& grid = Grid::of(party);
  if (is_redistribution(from, to, grid)) {
    from.array->start_copy(box_of(from), *to.array, box_of(to)).wait();
    return;
  }
  const int rank = grid.context->rank();
  const Part source(from, rank);
  const Part target(to, rank);
  const std::optional<Picks> offered = source.narrowed(all);
  const std::optional<Picks> wanted = target.narrowed(all);
  RunLists runs;
  Traffic out;
  Traffic in;
  for (int node = 0; node < grid.size(); ++node) {
    const int peer = grid.rank_of(node);
    if (source.supplies(rank, peer)) {
      out.add(Way::out, node, Part(to, peer).narrowed(offered), to.element_size, runs);
    }
    if (const Part theirs(from, peer); theirs.supplies(peer, rank)) {
      in.add(Way::in, node, theirs.narrowed(wanted), to.element_size, runs);
    }
  }
  if (in.bytes != count_of(wanted) * to.element_size) {
    throw error("some of the source belongs to a node that is not executing this assignment");
  }
  const Bytes sent = allocate(out.bytes);
  const Bytes received = allocate(in.bytes);
  std::byte* to_fill = sent.get();
  for (const Picks& picks : out.parts) {
    to_fill = source.pack(picks, to_fill);
  }
  ListedExchange(party, runs, 1, sent, received).start().wait();
  const std::byte* to_read = received.get();
  for (const Picks& picks : in.parts) {
    to_read = target.unpack(picks, to_read);
  }
}

Window::Window(const detail::untyped_array& array) {
  const Grid& grid = Array::of(array).spread().grid();
  if (grid.own_node >= 0 && grid.size() > 1) {
    const Turn turn;
    check(MPI_Win_create(array.bytes().data(), std::ssize(array.bytes()), 1, MPI_INFO_NULL,
                         grid.communicator(), &window_),
          "open a window on an array");
    // MPI_Finalize deletes these attributes, newest first, so all ranks close in the same order.
    const auto free_window = [](MPI_Comm /*self*/, int /*key*/, void* kept, void* /*extra*/) {
      const std::unique_ptr<MPI_Win> window(static_cast<MPI_Win*>(kept));
      return MPI_Win_free(window.get());
    };
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, free_window, &key_, nullptr);
    MPI_Comm_set_attr(MPI_COMM_SELF, key_, static_cast<void*>(new MPI_Win(window_)));
  }
}

void Window::close() {
  if (window_ != MPI_WIN_NULL && !mpi_has_ended()) {
    const Turn turn;
    check(MPI_Comm_delete_attr(MPI_COMM_SELF, key_), "close a window");
    MPI_Comm_free_keyval(&key_);
    window_ = MPI_WIN_NULL;
  }
}

void Window::get(const Section& from, const Section& to) const {
  const Turn turn;
  const Grid& grid = grid_of(from);
  const int rank = grid.context->rank();
  const Part target(to, rank);
  const std::optional<Picks> wanted = target.narrowed(all_of_shape(from, to));
  std::vector<std::pair<Picks, Bytes>> arrivals;  // The sections may overlap.
  for (int node = 0; node < grid.size(); ++node) {
    const Part theirs(from, grid.rank_of(node));
    const std::optional<Picks> picks = theirs.narrowed(wanted);
    if (count_of(picks) == 0 || !theirs.supplies(grid.rank_of(node), rank)) {
      continue;
    }
    arrivals.emplace_back(*picks, allocate(count_of(picks) * to.element_size));
    if (node == grid.own_node) {
      theirs.pack(*picks, arrivals.back().second.get());
    } else {
      move_runs(window_, node, theirs, *picks, arrivals.back().second.get(), MPI_Get);
    }
  }
  for (const auto& [picks, packed] : arrivals) {
    target.unpack(picks, packed.get());
  }
}

void Window::put(const Section& from, const Section& to, const node_grid& party) const {
  const Turn turn;
  const Grid& grid = grid_of(to);
  const int rank = grid.context->rank();
  const Part source(from, rank);
  const std::optional<Picks> offered = source.narrowed(all_of_shape(from, to));
  const bool speaks =
      from.array != nullptr ? source.supplies(rank, Grid::of(party).rank_of(0)) : party.node() == 0;
  std::map<int, std::pair<Picks, Bytes>> departures;
  for (int node = 0; node < grid.size() && speaks; ++node) {
    const std::optional<Picks> picks = Part(to, grid.rank_of(node)).narrowed(offered);
    if (count_of(picks) > 0) {
      departures[node] = {*picks, allocate(count_of(picks) * to.element_size)};
      source.pack(*picks, departures[node].second.get());
    }
  }
  for (const auto& [node, departure] : departures) {
    const Part theirs(to, grid.rank_of(node));
    if (node == grid.own_node) {
      theirs.unpack(departure.first, departure.second.get());
    } else {
      move_runs(window_, node, theirs, departure.first, departure.second.get(), MPI_Put);
    }
  }
}

}  // namespace heddle::arrays
