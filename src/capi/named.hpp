#pragma once

#include <heddle/heddle.h>

#include <heddle/device_queues.hpp>
#include <span>

namespace heddle::capi {

/// As heddle_define_task(). `origin` lies in the file whose build the ranks must share.
HEDDLE_API int define_task(const heddle_task** task, const char* name,
                           std::span<const heddle_implementation> all, const void* origin) noexcept;

/// Null unless this thread is in an OpenCL implementation of a C task.
[[nodiscard]] HEDDLE_API opencl_queue* running_opencl_queue() noexcept;

}  // namespace heddle::capi
