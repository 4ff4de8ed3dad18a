// The rules of legality. Each gives the reason for a refusal in words, or nothing.
#pragma once

#include <optional>
#include <string>

#include "schedule/model.hpp"

namespace heddle::schedules {

using Objection = std::optional<std::string>;

/// To running `later` before `earlier`.
Objection to_swapping(const Algorithm& algorithm, const Call& earlier, const Call& later);

/// To running both for one item before either runs for the next.
Objection to_fusing(const Algorithm& algorithm, const Call& earlier, const Call& later);

}  // namespace heddle::schedules
