#pragma once

#include "plan.hpp"

namespace heddle::psy {

/// The plans, by the names of their invokes.
using Plans = std::map<std::string, Plan, std::less<>>;

/// The name may lack its "invoke_". Throws `heddle::error` if there is none.
[[nodiscard]] Plan& plan_named(Plans& plans, std::string_view name);

void apply_recipe(const std::string& file, Plans& plans);

}  // namespace heddle::psy
