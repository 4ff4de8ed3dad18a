// The rules of legality. Each gives the reason for a refusal in words, or nothing.
#pragma once

#include <optional>
#include <string>

#include "schedule/model.hpp"

namespace heddle::schedules {

using Objection = std::optional<std::string>;

/// To running `later` before `earlier`.
Objection to_swapping(const Algorithm& algorithm, const Call& earlier, const Call& later);

/// To running the loop's items in any order but their own, or between those of another loop.
Objection to_splitting(const Algorithm& algorithm, const Loop& loop);

/// How far apart two of their points can be and still conflict. It is -1 if none do.
int distance_between(const Call& earlier, const Call& later);

/// To running both for one item before either runs for the next.
Objection to_fusing(const Algorithm& algorithm, const Call& earlier, const Call& later);

}  // namespace heddle::schedules
