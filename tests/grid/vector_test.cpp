// Built with optimisation, so that kernels are vectorised, and run with each set of instructions.
#include "grid/support.hpp"

namespace test {
namespace {

/// Each lane needs its own table.
void look_up(writes<t_field> out, reads<t_field, west, east> in, reads<mask_field> choice) {
  const double table[3]{in(west), in(), in(east)};
  out() = table[choice()];
}

void divide_where_wet(updates<field<t_points, float>> out, reads<mask_field> mask, place here) {
  if (mask() != 0) {
    out() += static_cast<float>(here.i() / mask());  // NOLINT(bugprone-integer-division)
  }
}

/// The library takes the widest loop that this processor has, and here all of them are one.
AnyCall with_instructions(AnyCall call, std::size_t which) {
  return call.change(
      [=](detail::kernel_info& info) { info.wide_rows.fill(info.wide_rows.at(which)); });
}

std::size_t instruction_sets() {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
    return __builtin_cpu_supports("avx512vl") ? 3 : 2;
  }
#endif
  return 1;
}

TEST(Vectors, GiveEachPointItsOwnValue) {
  const staggered_grid grid({.nx = 53, .ny = 2, .x_boundary = boundary::closed}, this_rank());
  t_field in(grid, "in");
  mask_field mask(grid, "mask");
  in.assign([](int i, int /*j*/) { return i; });
  mask.assign([](int i, int /*j*/) { return (i + 3) % 3; });
  for (std::size_t which = 0; which < instruction_sets(); ++which) {
    t_field found(grid, "found");
    field<t_points, float> ratio(grid, "ratio");
    test::invoke(with_instructions(AnyCall(kernel<look_up>(found, in, mask)), which),
                 with_instructions(AnyCall(kernel<divide_where_wet>(ratio, mask)), which));
    for (int i = 0; i < 53; ++i) {
      EXPECT_EQ(found.read()(i, 1), i - 1 + (i % 3)) << "with instructions " << which;
      EXPECT_EQ(ratio.read()(i, 1), i % 3 != 0 ? i / (i % 3) : 0) << "with instructions " << which;
    }
  }
}

}  // namespace
}  // namespace test
