// Writing fields. Node 0 gathers each in turn, and writes it.
#pragma once

#include <functional>
#include <heddle/grid/netcdf.hpp>
#include <vector>

#include "grid/files/dataset.hpp"

namespace heddle::grids {

/// Throws `heddle::error` unless there are some, all of one grid and with different names.
std::vector<Field*> fields_for_file(
    std::span<const std::reference_wrapper<const grid::any_field>> given);

/// Collective. Replaces the file in one step. `annotate` may add attributes and variables.
void write_new_file(const std::filesystem::path& path, std::span<Field* const> fields,
                    const std::function<void(const Dataset&)>& annotate);

}  // namespace heddle::grids
