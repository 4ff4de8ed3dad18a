// Between Fortran's array descriptors and `heddle_data`. The layout of those is the compiler's own.
#include <ISO_Fortran_binding.h>
#include <heddle/heddle.h>

#include <array>
#include <cstddef>
#include <string>

namespace {

constexpr int most_dimensions = 3;

int refuse(const std::string& cause) {
  return heddle_fail(HEDDLE_ERROR, ("heddle: heddle_get was given a pointer " + cause).c_str());
}

/// Its lower bounds are 1.
int point(CFI_cdesc_t* array, const heddle_data* data) {
  const std::array<std::ptrdiff_t, most_dimensions> extents{data->nx, data->ny, data->nz};
  const std::array strides{data->x_stride, data->y_stride, data->z_stride};
  if (array->elem_len != data->element_size) {
    return refuse("to elements of " + std::to_string(array->elem_len) + " bytes, for data with " +
                  std::to_string(data->element_size));
  }
  const auto rank = static_cast<std::size_t>(static_cast<unsigned char>(array->rank));
  for (std::size_t d = rank; d < extents.size(); ++d) {
    if (extents[d] != 1) {
      return refuse("of rank " + std::to_string(rank) + ", for data with more dimensions");
    }
  }
  array->base_addr = data->data;
  const auto size = static_cast<std::ptrdiff_t>(data->element_size);
  for (std::size_t d = 0; d < rank; ++d) {
    const bool is_given = d < extents.size();
    array->dim[d] = {1, is_given ? extents[d] : 1, is_given ? strides[d] * size : size};
  }
  return HEDDLE_OK;
}

}  // namespace

extern "C" {

/// An array of a higher rank becomes one line, if it has no gaps.
void heddle_fortran_describe(const CFI_cdesc_t* array, heddle_data* data) {
  *data = heddle_object(array->base_addr, array->elem_len);
  const auto size = static_cast<std::ptrdiff_t>(array->elem_len);
  const std::array extents{&data->nx, &data->ny, &data->nz};
  const std::array strides{&data->x_stride, &data->y_stride, &data->z_stride};
  bool can_be_described = size > 0;
  for (int d = 0; d < array->rank && can_be_described; ++d) {
    const CFI_dim_t& dimension = array->dim[d];
    const bool has_no_stride = dimension.extent == 0 || dimension.extent == 1 || data->nx == 0;
    if (array->rank > most_dimensions) {
      can_be_described = has_no_stride || dimension.sm == data->nx * size;
      data->nx *= dimension.extent;
    } else {
      can_be_described = dimension.extent >= 0 && (has_no_stride || dimension.sm % size == 0);
      *extents[static_cast<std::size_t>(d)] = dimension.extent;
      *strides[static_cast<std::size_t>(d)] = has_no_stride ? 1 : dimension.sm / size;
    }
  }
  data->nx = can_be_described ? data->nx : -1;
}

// Fortran wants a name of its own for each interface.
#define HEDDLE_POINT_FOR(type)                                                   \
  int heddle_fortran_point_##type(CFI_cdesc_t* array, const heddle_data* data) { \
    return point(array, data);                                                   \
  }

HEDDLE_POINT_FOR(int32)
HEDDLE_POINT_FOR(int64)
HEDDLE_POINT_FOR(float)
HEDDLE_POINT_FOR(double)
HEDDLE_POINT_FOR(float_complex)
HEDDLE_POINT_FOR(double_complex)
}
