// What a program's file says about whether the loader can give it another OpenMP runtime.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

namespace heddle::tool {

/// Why it cannot be redirected, as in "it is ...". Scripts and unreadable files give no reason.
std::optional<std::string> obstacle_to_redirection(const std::filesystem::path& program);

}  // namespace heddle::tool
