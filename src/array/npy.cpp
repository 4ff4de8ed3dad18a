// A file is one more layout. It is cut into slabs of whole bytes in a row, and each node reads or
// writes a run of them. A round moves one slab of each node, to or from the array.
#include <algorithm>
#include <fstream>
#include <heddle/array/npy.hpp>
#include <heddle/error.hpp>
#include <optional>

#include "array/array.hpp"
#include "array/files.hpp"
#include "array/mpi.hpp"
#include "array/npy_header.hpp"
#include "array/party.hpp"
#include "array/plans.hpp"
#include "array/text.hpp"
#include "files/draft.hpp"

namespace heddle::arrays {
namespace {

namespace fs = std::filesystem;

constexpr std::int64_t slab_bytes = std::int64_t{4} << 20;

/// The slabs of a file. Each has one index of the slower dimensions, a range of the one that is
/// cut, and all of the faster ones.
class Slabs {
 public:
  /// The array has at least one element.
  Slabs(std::vector<std::int64_t> shape, order storage, std::size_t element_size, int nodes)
      : shape_(std::move(shape)),
        order_(storage),
        cut_(shape_.size() - 1),
        row_bytes_(static_cast<std::int64_t>(element_size)) {
    while (cut_ > 0 && extent_at(cut_) <= slab_bytes / row_bytes_) {
      row_bytes_ *= extent_at(cut_--);
    }
    height_ = slab_bytes / row_bytes_;
    across_ = (extent_at(cut_) + height_ - 1) / height_;
    count_ = across_;
    for (std::size_t step = 0; step < cut_; ++step) {
      count_ *= extent_at(step);
    }
    rounds_ = (count_ + nodes - 1) / nodes;
  }

  [[nodiscard]] std::int64_t rounds() const noexcept { return rounds_; }
  [[nodiscard]] order storage() const noexcept { return order_; }

  /// Empty if the node has none in that round.
  [[nodiscard]] Region region(int node, std::int64_t round) const {
    const std::int64_t slab = (node * rounds_) + round;
    Region region(shape_.size());
    std::int64_t outer = slab / across_;
    for (std::size_t step = shape_.size(); step-- > 0 && slab < count_;) {
      index_set& indices = region[dimension_at(step, shape_.size(), order_)];
      indices = index_set({0, extent_at(step)});
      if (step == cut_) {
        const std::int64_t first = slab % across_ * height_;
        indices = indices.within({first, first + height_});
      } else if (step < cut_) {
        const std::int64_t at = outer % extent_at(step);
        indices = indices.within({at, at + 1});
        outer /= extent_at(step);
      }
    }
    return region;
  }

  /// In bytes, from the start of the data.
  [[nodiscard]] std::int64_t offset(int node, std::int64_t round) const noexcept {
    const std::int64_t slab = (node * rounds_) + round;
    return ((slab / across_ * extent_at(cut_)) + (slab % across_ * height_)) * row_bytes_;
  }

 private:
  [[nodiscard]] std::int64_t extent_at(std::size_t step) const noexcept {
    return shape_[dimension_at(step, shape_.size(), order_)];
  }

  std::vector<std::int64_t> shape_;
  order order_;
  std::size_t cut_;         // Counted from the slowest.
  std::int64_t row_bytes_;  // For one index of that dimension.
  std::int64_t height_ = 0;
  std::int64_t across_ = 0;  // The slabs along that dimension.
  std::int64_t count_ = 0;
  std::int64_t rounds_ = 0;
};

std::int64_t data_bytes(const Array& array) {
  auto bytes = static_cast<std::int64_t>(array.storage.element_size);
  for (const std::int64_t extent : array.spread().extents()) {
    if (__builtin_mul_overflow(bytes, extent, &bytes) || bytes > largest_extent) {
      throw error("an array of over 2^60 bytes cannot be in a file");
    }
  }
  return bytes;
}

/// Collective. `use(offset, bytes)` reads this node's slab before it goes into the array, or writes
/// it after it has come out.
void move_slabs(const Array& array, order file_order, Way way, const auto& use) {
  if (data_bytes(array) == 0) {
    return;
  }
  const Grid& grid = array.spread().grid();
  const std::size_t element_size = array.storage.element_size;
  const Slabs slabs(array.spread().extents(), file_order, element_size, grid.size());
  const Spread in_array = spread_of(array.spread(), array.storage, array.spread().checked({}));
  const std::vector<std::int64_t> no_shift(array.widths.size());
  const Bytes buffer = allocate(slab_bytes);
  for (std::int64_t round = 0; round < slabs.rounds(); ++round) {
    const Storage slab(slabs.region(grid.own_node, round), file_order, element_size);
    const Spread in_file{.grid = &grid,
                         .storage = &slab,
                         .region = [&](int node) { return slabs.region(node, round); },
                         .supplies = [](int /*node*/, int /*rank*/) { return true; }};
    const auto copy = [&](const Spread& from, const Bytes& source, const Spread& to,
                          const Bytes& target) {
      const auto exchange =
          std::make_shared<Exchange>(grid.context, plan_copy(from, to, no_shift), source, target);
      exchange->start();
      exchange->wait();
    };
    if (way == Way::out) {
      copy(in_array, array.bytes, in_file, buffer);
    }
    if (slab.bytes > 0) {
      use(slabs.offset(grid.own_node, round), std::span(buffer.get(), slab.bytes));
    }
    if (way == Way::in) {
      copy(in_file, buffer, in_array, array.bytes);
    }
  }
}

struct Found {
  fs::path path;  // Absolute, since the nodes' working folders may differ.
  std::int64_t size = 0;
  std::int64_t data_offset = 0;
  NpyHeader header{};
};

Found find_file(Party& party, const node_grid& grid, const fs::path& file) {
  Found found{.path = file};
  std::string bytes;
  if (party.leads()) {
    party.attempt([&] {
      found.path = fs::absolute(file);
      found.size = static_cast<std::int64_t>(fs::file_size(file));
      std::ifstream stream(file, std::ios::binary);
      if (!stream) {
        throw_errno();
      }
      bytes = read_npy_header(stream);
    });
  }
  party.agree();
  bytes = party.shared(bytes);
  found.path = party.shared(found.path);
  found.size = grid.broadcast(found.size);
  found.data_offset = std::ssize(bytes);
  party.attempt([&] { found.header = parse_npy_header(bytes); });
  return found;
}

void require_match(const Found& found, const Array& array, NumberType type) {
  if (found.header.type_name != type.name()) {
    throw error("it has the type " + found.header.type_name + ", and the array has " + type.name());
  }
  if (found.header.shape != array.spread().extents()) {
    throw error("it has the shape " + tuple_of(found.header.shape) + ", and the array has " +
                tuple_of(array.spread().extents()));
  }
  if (const std::int64_t bytes = found.size - found.data_offset; bytes < data_bytes(array)) {
    throw error("it is too short: it has " + text_of(bytes) + " of its " +
                text_of(data_bytes(array)) + " bytes of data");
  }
}

void swap_byte_order(std::span<std::byte> bytes, NumberType type) {
  const std::size_t size = type.kind == 'c' ? type.size / 2 : type.size;
  for (std::size_t at = 0; at < bytes.size(); at += size) {
    std::ranges::reverse(bytes.subspan(at, size));
  }
}

}  // namespace
}  // namespace heddle::arrays

namespace heddle {

using arrays::Party;
using arrays::SharedFile;

std::vector<std::int64_t> npy_shape(const std::filesystem::path& file, const node_grid& grid) {
  if (!grid.is_member()) {
    return {};
  }
  Party party(grid, "read", file);
  const arrays::Found found = arrays::find_file(party, grid, file);
  party.agree();
  return found.header.shape;
}

void detail::read_npy(const std::filesystem::path& file, const untyped_array& into, char kind) {
  const arrays::Turn turn;
  const arrays::Array& array = arrays::Array::of(into);
  const node_grid& grid = array.shape.grid();
  if (!grid.is_member()) {
    return;
  }
  const arrays::NumberType type{kind, array.storage.element_size};
  Party party(grid, "read", file);
  const arrays::Found found = arrays::find_file(party, grid, file);
  std::optional<SharedFile> shared;
  party.attempt([&] {
    arrays::require_match(found, array, type);
    shared.emplace(found.path, SharedFile::Use::reading);
  });
  party.agree();
  arrays::move_slabs(array, found.header.storage, arrays::Way::in,
                     [&](std::int64_t offset, std::span<std::byte> slab) {
                       party.attempt([&] { shared->read(found.data_offset + offset, slab); });
                       if (found.header.is_swapped) {
                         arrays::swap_byte_order(slab, type);
                       }
                     });
  party.agree();
}

void detail::write_npy(const std::filesystem::path& file, const untyped_array& from, char kind) {
  arrays::write_npy(file, from, kind, files::Durability::on_disk);
}

void arrays::write_npy(const std::filesystem::path& file, const detail::untyped_array& from,
                       char kind, files::Durability durability) {
  const arrays::Turn turn;
  const arrays::Array& array = arrays::Array::of(from);
  if (!array.shape.grid().is_member()) {
    return;
  }
  const order storage = array.storage.storage_order;
  const std::string header = arrays::make_npy_header({kind, array.storage.element_size}, storage,
                                                     array.spread().extents());
  Party party(array.shape.grid(), "write", file);
  std::optional<arrays::SharedDraft> draft;
  if (party.leads()) {
    party.attempt([&] { draft.emplace(file, std::ssize(header) + arrays::data_bytes(array)); });
  }
  party.agree();

  const std::string path = party.shared(draft ? draft->path().string() : "");
  std::optional<SharedFile> shared;
  party.attempt([&] { shared.emplace(path, SharedFile::Use::writing); });
  party.agree();
  if (party.leads()) {
    party.attempt([&] { shared->write(0, std::as_bytes(std::span(header))); });
  }
  arrays::move_slabs(array, storage, arrays::Way::out,
                     [&](std::int64_t offset, std::span<std::byte> slab) {
                       party.attempt([&] { shared->write(std::ssize(header) + offset, slab); });
                     });
  if (durability == files::Durability::on_disk) {
    party.attempt([&] { shared->flush(); });
  }
  shared.reset();
  party.agree();

  if (party.leads()) {
    party.attempt([&] { draft->publish(durability); });
  }
  party.agree();
}

}  // namespace heddle
