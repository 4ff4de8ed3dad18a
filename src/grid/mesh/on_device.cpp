// A mesh's kernels on CUDA: one launch for all the dofs, or one for each colour of items.
#include "grid/device_work.hpp"
#include "grid/mesh/mesh.hpp"
#include "grid/mesh/mesh_loops.hpp"

namespace heddle::grids {
namespace {

using grid::detail::mapped;

template <class T>
std::span<const std::byte> bytes_of(const std::vector<T>& table) {
  return std::as_bytes(std::span(table));
}

DeviceLaunch::Body over_dofs(const Call& call, std::vector<mapped> operands, int count) {
  return [call, on_host = std::move(operands), count](CUstream_st* stream, const DeviceMap& moved) {
    std::vector<grid::detail::even_rows> rows;
    for (std::size_t at = 0; at < on_host.size(); ++at) {
      const bool is_updated = call.kernel->operands[at].how == Use::update;
      rows.insert(rows.end(), is_updated ? 2 : 1, {moved(on_host[at].data), 0, 0});
    }
    const grid::detail::frame frame;
    call.kernel->rows_on_cuda(stream, {rows.data(), call.scalars, &frame, 0, count}, 0, 1);
  };
}

DeviceLaunch::Body over_items(const Call& call, std::vector<mapped> operands, const Part& part,
                              const Route& route, bool is_ordered) {
  return [=, on_host = std::move(operands), &part, &route](CUstream_st* stream,
                                                           const DeviceMap& moved) {
    std::vector<mapped> on_device;
    on_device.reserve(on_host.size());
    for (const mapped& each : on_host) {
      on_device.push_back({moved(each.data), moved(each.dofs), moved(each.signs)});
    }
    grid::detail::mesh_frame frame = part.frame();
    frame.corners = moved(frame.corners);
    frame.neighbours = moved(frame.neighbours);
    frame.edges = moved(frame.edges);
    const Number* items = moved(route.by_colour.data());
    const std::vector<int> all_at_once{static_cast<int>(route.by_colour.size())};
    for (const int count : is_ordered ? route.colour_sizes : all_at_once) {
      call.kernel->items_on_cuda(stream, {on_device.data(), call.scalars, &frame}, items, count);
      items += count;
    }
  };
}

}  // namespace

void Mesh::run_on_device(DeviceWork& work, const Call& call) {
  const Coverage coverage({&call, 1}, 0);
  for (const auto& [field, level] : coverage.dirty_fields()) {
    work.bring_home(field->bytes());
    field->start_exchange(level).wait();
  }
  coverage.mark_results();

  const Item kind = call.kernel->visits;
  const Space& space = mesh_field_of(call, lead_of(*call.kernel)).space;
  const auto dofs_up_to = [&](int level) {
    return static_cast<std::size_t>(space.dofs_up_to(level));
  };
  const std::size_t count = kind == Item::dof ? dofs_up_to(coverage.level) : part.items(kind);
  DeviceLaunch launch(call);
  std::vector<mapped> operands;
  for (std::size_t at = 0; at < call.kernel->operands.size(); ++at) {
    if (!call.kernel->operands[at].is_field()) {
      operands.push_back({launch.add_values(count), nullptr, nullptr});
      continue;
    }
    const MeshField& field = mesh_field_of(call, at);
    launch.add(field.bytes(), call.kernel->operands[at].how);
    operands.push_back({field.bytes().data(), field.space.map.data(), field.space.signs.data()});
    if (kind != Item::dof) {
      launch.add_tables({bytes_of(field.space.map), bytes_of(field.space.signs)});
    }
  }
  if (count > 0 && kind == Item::dof) {
    work.start(launch, over_dofs(call, std::move(operands), static_cast<int>(count)));
  } else if (count > 0) {
    const Route& route = part.route(kind, coverage.level);
    launch.add_tables({bytes_of(part.corners), bytes_of(part.neighbours), bytes_of(part.edges),
                       bytes_of(route.by_colour)});
    work.start(launch, over_items(call, std::move(operands), part, route, coverage.shares_dofs));
  }
  const std::size_t counted = kind == Item::dof ? dofs_up_to(owned_level) : part.owned_items(kind);
  work.finish_reductions(launch, nodes, [&](std::span<const double> values, Accumulator& total) {
    total.add(values.first(counted));
  });
}

}  // namespace heddle::grids
