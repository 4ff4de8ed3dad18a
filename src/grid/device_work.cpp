#include "grid/device_work.hpp"

#include <algorithm>
#include <heddle/task.hpp>

namespace heddle::grids {
namespace {

using ReadList = std::span<const std::span<const std::byte>>;
using WrittenList = std::span<const std::span<std::byte>>;

struct Errand {
  std::vector<std::span<const std::byte>> on_host;  // Those read, and then those written.
  DeviceLaunch::Body body;
};

void run_errand(cuda_stream& stream, const Errand& errand, ReadList read, WrittenList written) {
  DeviceMap moved;
  for (std::size_t at = 0; at < errand.on_host.size(); ++at) {
    const bool is_read = at < read.size();
    moved.add(errand.on_host[at], is_read ? read[at].data() : written[at - read.size()].data());
  }
  errand.body(stream.get(), moved);
}

const task grid_kernel{"heddle grid kernel", cuda(run_errand)};

bool has_start(const auto& list, const std::byte* start) {
  return std::ranges::any_of(list, [&](const auto& each) { return each.data() == start; });
}

}  // namespace

std::byte* DeviceMap::find(const std::byte* on_host) const {
  for (const auto& [bytes, on_device] : copies_) {
    if (std::less_equal{}(bytes.data(), on_host) &&
        std::less{}(on_host, bytes.data() + bytes.size())) {
      return const_cast<std::byte*>(on_device) + (on_host - bytes.data());
    }
  }
  return nullptr;
}

/// A field that is given twice is declared once.
void DeviceLaunch::add(std::span<std::byte> field, Use how) {
  if (how == Use::read) {
    add_tables({field});
    return;
  }
  std::erase_if(read_, [&](const auto& each) { return each.data() == field.data(); });
  written_.push_back(field);
}

void DeviceLaunch::add_tables(std::initializer_list<std::span<const std::byte>> tables) {
  for (const std::span<const std::byte> table : tables) {
    if (!has_start(read_, table.data()) && !has_start(written_, table.data())) {
      read_.push_back(table);
    }
  }
}

std::byte* DeviceLaunch::add_values(std::size_t count) {
  written_.push_back(std::as_writable_bytes(std::span(values_.emplace_back(count))));
  return written_.back().data();
}

void DeviceWork::start(const DeviceLaunch& launch, DeviceLaunch::Body body) {
  Errand errand{launch.read_, std::move(body)};
  errand.on_host.insert(errand.on_host.end(), launch.written_.begin(), launch.written_.end());
  tasks_.spawn(grid_kernel, std::move(errand), in(each(launch.read_)),
               inout(each(launch.written_)));
}

void DeviceWork::finish_reductions(DeviceLaunch& launch, const node_grid& nodes, const Fold& fold) {
  Reductions reductions;
  reductions.add_all_of(launch.call_);
  std::vector<Accumulator> parts = reductions.fresh();
  for (std::size_t at = 0; at < parts.size(); ++at) {
    bring_home(std::span(launch.values_[at]));
    fold(launch.values_[at], parts[at]);
  }
  reductions.merge(parts);
  reductions.finish(nodes);
}

}  // namespace heddle::grids
