// Whole files, for the tools and the workflows. Failures throw std::system_error.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <system_error>

namespace heddle::files {

/// From `errno`.
[[nodiscard]] std::system_error file_error(std::string_view verb,
                                           const std::filesystem::path& file);

[[nodiscard]] std::string read_whole(const std::filesystem::path& file);
/// It takes the name in one step, or not at all.
void write_whole(const std::filesystem::path& file, std::string_view contents);

/// New contents, written beside a file and not yet under its name.
class Draft {
 public:
  Draft(std::filesystem::path file, std::string_view contents);
  ~Draft();
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;

  void publish() const;

 private:
  std::filesystem::path file_;
  std::filesystem::path draft_;
};

/// As far as it can be read. No letter may more than double in size.
[[nodiscard]] std::string recode(std::string bytes, const char* old_code, const char* new_code);

/// What an editor saved, as UTF-8 with no byte order mark and with LF for every line's end.
[[nodiscard]] std::string as_text(std::string_view bytes);

}  // namespace heddle::files
