// Reading whole files. In this layer, failures throw std::system_error.
#pragma once

#include <cerrno>
#include <filesystem>
#include <string>
#include <string_view>
#include <system_error>

namespace heddle::files {

[[nodiscard]] inline std::error_code last_error() noexcept {
  return {errno, std::generic_category()};
}

[[nodiscard]] std::system_error file_error(std::string_view verb, const std::filesystem::path& file,
                                           std::error_code cause = last_error());

[[nodiscard]] std::string read_whole(const std::filesystem::path& file);

/// Heddle's folder among the user's caches. Empty if the user has none.
[[nodiscard]] std::filesystem::path cache_folder();

/// As far as it can be read. No letter may more than double in size.
[[nodiscard]] std::string recode(std::string bytes, const char* old_code, const char* new_code);

/// What an editor saved, as UTF-8 with no byte order mark and with LF for every line's end.
[[nodiscard]] std::string as_text(std::string_view bytes);

}  // namespace heddle::files
