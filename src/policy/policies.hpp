// The policies that come with Heddle. They use only the public interface.
#pragma once

#include <heddle/policy.hpp>
#include <memory>
#include <string>

namespace heddle::policy {

/// For a value of HEDDLE_POLICY: a name, or a library's path. Throws `heddle::error`.
std::unique_ptr<placement_policy> make_policy(const std::string& name);

std::unique_ptr<placement_policy> make_heft();
std::unique_ptr<placement_policy> make_dada();

}  // namespace heddle::policy
