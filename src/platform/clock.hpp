#pragma once

#include <chrono>

namespace heddle::platform {

using Clock = std::chrono::steady_clock;
using Instant = Clock::time_point;
using Duration = Clock::duration;

}  // namespace heddle::platform
