// The inputs of `heddle simulate`. Each function throws `heddle::error` for a bad one.
#pragma once

#include <filesystem>
#include <span>
#include <string>

#include "policy/simulator.hpp"

namespace heddle::tool {

/// docs/policies.md gives the format. The speeds are those of `kernels`.
policy::SimulatedMachine read_machine(const std::filesystem::path& file,
                                      std::span<const std::string> kernels);

/// "cholesky", "lu" or "gemm", on matrices of doubles.
policy::Workload make_workload(const std::string& name, std::size_t size, std::size_t tile);

}  // namespace heddle::tool
