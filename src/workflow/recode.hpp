#pragma once

#include <iconv.h>

#include <string>

namespace heddle::workflow {

/// As far as it can be read. No letter may more than double in size.
inline std::string recode(std::string bytes, const char* old_code, const char* new_code) {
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

}  // namespace heddle::workflow
