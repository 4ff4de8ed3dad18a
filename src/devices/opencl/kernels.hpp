#pragma once

#include <memory>

#include "devices/opencl/calls.hpp"

namespace heddle::devices {

std::unique_ptr<KernelStream> open_opencl_kernels(const Handles& handles, int index);

}  // namespace heddle::devices
