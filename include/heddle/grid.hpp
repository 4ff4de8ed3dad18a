// Grid models: kernels of one point or one column, invoked on whole fields.
// Link with pkg-config's heddle-grid, or CMake's heddle::grid.
#pragma once

#include <heddle/error.hpp>
#include <heddle/grid/builtins.hpp>
#include <heddle/grid/column_access.hpp>
#include <heddle/grid/elements.hpp>
#include <heddle/grid/field.hpp>
#include <heddle/grid/kernel.hpp>
#include <heddle/grid/mesh.hpp>
#include <heddle/grid/netcdf.hpp>
#include <heddle/grid/point_access.hpp>
#include <heddle/grid/properties.hpp>
#include <heddle/grid/schedule.hpp>
#include <heddle/grid/staggered_grid.hpp>
#include <heddle/grid/stencil.hpp>
