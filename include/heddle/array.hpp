// Distributed arrays, for programs in which every MPI rank runs `main`.
// Link with pkg-config's heddle-array, or CMake's heddle::array.
#pragma once

#include <heddle/array/distributed_array.hpp>
#include <heddle/array/layout.hpp>
#include <heddle/array/node_grid.hpp>
#include <heddle/array/npy.hpp>
#include <heddle/array/owned_loops.hpp>
#include <heddle/array/transfer.hpp>
#include <heddle/heddle.hpp>
