#include "files/files.hpp"

#include <iconv.h>

#include <cstdlib>
#include <fstream>

namespace heddle::files {

namespace fs = std::filesystem;

std::system_error file_error(std::string_view verb, const fs::path& file, std::error_code cause) {
  return {cause, "cannot " + std::string(verb) + " " + file.native()};
}

std::string read_whole(const fs::path& file) {
  std::error_code fault;
  const std::uintmax_t size = fs::file_size(file, fault);
  if (fault) {
    throw file_error("read", file, fault);
  }
  std::string contents(size, '\0');
  if (!std::ifstream(file, std::ios::binary).read(contents.data(), std::ssize(contents))) {
    throw file_error("read", file);
  }
  return contents;
}

fs::path cache_folder() {
  const char* const caches = std::getenv("XDG_CACHE_HOME");
  const char* const home = std::getenv("HOME");
  if (caches != nullptr && *caches == '/') {
    return fs::path(caches) / "heddle";
  }
  return home != nullptr && *home == '/' ? fs::path(home) / ".cache/heddle" : fs::path();
}

std::string recode(std::string bytes, const char* old_code, const char* new_code) {
  std::string text(2 * bytes.size(), '\0');
  char* from = bytes.data();
  char* to = text.data();
  std::size_t left = bytes.size();
  std::size_t room = text.size();
  iconv_t converter = iconv_open(new_code, old_code);
  iconv(converter, &from, &left, &to, &room);
  iconv_close(converter);
  text.resize(text.size() - room);
  return text;
}

std::string as_text(std::string_view bytes) {
  const bool is_utf16 = bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF");
  const std::string converted = is_utf16 ? recode(std::string(bytes), "UTF-16", "UTF-8") : "";
  bytes = is_utf16 ? converted : bytes.substr(bytes.starts_with("\xEF\xBB\xBF") ? 3 : 0);
  std::string text;
  for (std::size_t at = 0; at < bytes.size(); ++at) {
    if (!bytes.substr(at).starts_with("\r\n")) {
      text += bytes[at] == '\r' ? '\n' : bytes[at];
    }
  }
  return text;
}

}  // namespace heddle::files
