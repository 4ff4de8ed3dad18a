// A GOcean layer may use only what dl_esm_inf has, so it carries the little else that it needs.
#include "layer/layer.hpp"

namespace heddle::psy {
namespace {

constexpr std::array grid_helpers{Helper{"r2d_field", "field_mod", "", ""},
                                  Helper{"go_wp", "kind_params_mod", "", ""},
                                  Helper{"region_type", "region_mod", "", ""},
                                  Helper{"box", "", "", R"(
type :: box
  integer :: west, east, south, north
end type box)"},
                                  Helper{"field_link", "", "", R"(
type :: field_link
  type(r2d_field), pointer :: to
end type field_link)"},
                                  Helper{"are_apart", "", "field_link", R"(
! Whether they are different fields of one grid, as the schedule takes them to be.
logical function are_apart(fields)
  type(field_link), intent(in) :: fields(:)
  integer :: a, b
  are_apart = .true.
  do a = 2, size(fields)
    if (.not. associated(fields(a)%to%grid, fields(1)%to%grid)) are_apart = .false.
    do b = 1, a - 1
      if (associated(fields(a)%to, fields(b)%to)) are_apart = .false.
    end do
  end do
end function are_apart)"},
                                  Helper{"box_of", "", "box region_type", R"(
pure type(box) function box_of(region)
  type(region_type), intent(in) :: region
  box_of = box(region%xstart, region%xstop, region%ystart, region%ystop)
end function box_of)"},
                                  Helper{"overlap", "", "box", R"(
pure type(box) function overlap(a, b)
  type(box), intent(in) :: a, b
  overlap%west = max(a%west, b%west)
  overlap%east = min(a%east, b%east)
  overlap%south = max(a%south, b%south)
  overlap%north = min(a%north, b%north)
end function overlap)"},
                                  Helper{"common_to", "", "box", R"(
pure type(box) function common_to(each)
  type(box), intent(in) :: each(:)
  common_to = box(maxval(each%west), minval(each%east), maxval(each%south), minval(each%north))
end function common_to)"},
                                  Helper{"are_equal", "", "box", R"(
pure logical function are_equal(each)
  type(box), intent(in) :: each(:)
  are_equal = all(each%west == each(1)%west) .and. all(each%east == each(1)%east)
  if (are_equal) are_equal = all(each%south == each(1)%south .and. each%north == each(1)%north)
end function are_equal)"},
                                  Helper{"holds", "", "box", R"(
pure logical function holds(part, i, j)
  type(box), intent(in) :: part
  integer, intent(in) :: i, j
  holds = i >= part%west .and. i <= part%east .and. j >= part%south .and. j <= part%north
end function holds)"},
                                  Helper{"side_of", "", "overlap", R"(
! One of the four boxes that cover what is in `outer` and not in `inner`.
pure type(box) function side_of(outer, inner, side)
  type(box), intent(in) :: outer, inner
  integer, intent(in) :: side
  type(box) :: hole
  hole = overlap(outer, inner)
  if (hole%west > hole%east .or. hole%south > hole%north) then
    hole = box(outer%west, outer%east, outer%north + 1, outer%north)
  end if
  select case (side)
  case (1)
    side_of = box(outer%west, outer%east, outer%south, hole%south - 1)
  case (2)
    side_of = box(outer%west, hole%west - 1, hole%south, hole%north)
  case (3)
    side_of = box(hole%east + 1, outer%east, hole%south, hole%north)
  case default
    side_of = box(outer%west, outer%east, hole%north + 1, outer%north)
  end select
end function side_of)"},
                                  Helper{"within_rim", "", "overlap", R"(
! A band without its rim, which is so many columns and rows of the internal points, and all beyond.
! A band that stays in the cache gains nothing from a sweep, and is all rim.
pure type(box) function within_rim(band, internal, columns, rows)
  type(box), intent(in) :: band, internal
  integer, intent(in) :: columns, rows
  type(box) :: core
  core = overlap(band, internal)
  within_rim = box(band%west, band%east, core%south + rows, core%north - rows)
  if (columns > 0) within_rim%west = core%west + columns
  if (columns > 0) within_rim%east = core%east - columns
  if (real(band%east) * (band%north - band%south) < 20000) within_rim%north = band%south - 1
end function within_rim)"},
                                  Helper{"own_band", "", "box", R"(
! The rows that the calling thread runs.
type(box) function own_band(stored)
  !$ use omp_lib, only: omp_get_num_threads, omp_get_thread_num
  type(box), intent(in) :: stored
  integer :: thread, threads
  thread = 0
  threads = 1
  !$ thread = omp_get_thread_num()
  !$ threads = omp_get_num_threads()
  own_band = stored
  own_band%south = stored%north * thread / threads + 1
  own_band%north = stored%north * (thread + 1) / threads
end function own_band)"}};

constexpr std::array mesh_helpers{Helper{"field_type", "lfric", "", ""},
                                  Helper{"dp", "lfric", "", ""},
                                  Helper{"route_type", "lfric_layer", "", ""},
                                  Helper{"add_exactly", "lfric_layer", "", ""},
                                  Helper{"field_link", "lfric_layer", "", ""},
                                  Helper{"are_apart", "lfric_layer", "field_link", ""},
                                  Helper{"v0", "lfric", "", ""},
                                  Helper{"v1", "lfric", "", ""},
                                  Helper{"v2", "lfric", "", ""},
                                  Helper{"v2v", "lfric", "", ""},
                                  Helper{"v3", "lfric", "", ""},
                                  Helper{"vtheta", "lfric", "", ""}};

}  // namespace

std::span<const Helper> helpers_of(Api api) {
  return api == Api::gocean ? std::span<const Helper>(grid_helpers) : mesh_helpers;
}

}  // namespace heddle::psy
