// Kernels for the fake CUDA runtime, which nvcc never sees. They run the loops that CUDA's threads
// would, backwards, and only when somebody waits for the stream.
#pragma once

#include "devices/fake_cuda.hpp"
#include "grid/support.hpp"

namespace test {

template <class Loops>
void launch_fake_rows(CUstream_st* stream, const detail::block_of<detail::even_rows>& points,
                      int first_row, int past_row) {
  constexpr detail::slot total = Loops::list::all.total;
  const std::vector operands(points.operands, points.operands + total.rows);
  const std::vector scalars(points.scalars, points.scalars + total.scalar);
  for (const detail::even_rows& each : operands) {
    expect_on_fake_device(each.base);
  }
  enqueue_on_fake_device(stream, [=, frame = *points.tile] {
    for (int j = past_row; j-- > first_row;) {
      for (int k = Loops::has_levels ? frame.levels : 1; k-- > 0;) {
        for (int i = points.end; i-- > points.begin;) {
          const detail::block_of<detail::even_rows> point{operands.data(), scalars.data(), &frame,
                                                          i, i + 1};
          Loops::template in_row<false>(point, j, k);
        }
      }
    }
  });
}

template <class Loops>
void launch_fake_items(CUstream_st* stream, const detail::mesh_block& on, const std::int32_t* items,
                       int count) {
  constexpr detail::slot total = Loops::list::all.total;
  const std::vector operands(on.operands, on.operands + total.operand);
  const std::vector scalars(on.scalars, on.scalars + total.scalar);
  for (const detail::mapped& each : operands) {
    expect_on_fake_device(each.data);
  }
  expect_on_fake_device(on.mesh->corners);
  enqueue_on_fake_device(stream, [=, frame = *on.mesh] {
    for (int at = count; at-- > 0;) {
      Loops::at_item({operands.data(), scalars.data(), &frame}, items[at]);
    }
  });
}

template <auto Function, class... P>
void add_fake_launch(detail::kernel_info& info, detail::parameter_list<P...> list) {
  using numbers = std::index_sequence_for<P...>;
  if constexpr (decltype(list)::all.visits < detail::item::cell) {
    info.rows_on_cuda = launch_fake_rows<detail::row_loops<Function, decltype(list), numbers>>;
  } else {
    info.items_on_cuda = launch_fake_items<detail::item_loops<Function, decltype(list), numbers>>;
  }
}

/// It can be placed on the fake device, if this run uses that.
template <auto Function>
AnyCall any_call(over region, auto&&... arguments) {
  AnyCall call(kernel<Function>(arguments...));
  call.change([&](detail::kernel_info& info) {
    info.region = region;
#ifdef HEDDLE_HAS_FAKE_CUDA
    if (!heddle::devices_in_use().empty()) {
      add_fake_launch<Function>(info, decltype(detail::parameters_of(Function)){});
    }
#endif
  });
  return call;
}

/// A run that has a device must have used it.
inline void expect_device_work_since(std::uint64_t tasks) {
  const auto done = all_ranks().reduce(heddle::device_statistics().tasks - tasks, std::plus{});
  EXPECT_EQ(done > 0, !heddle::devices_in_use().empty());
}

}  // namespace test
