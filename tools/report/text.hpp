// Numbers as people read them, and users' text made safe for each kind of output.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace heddle::report {

/// Three digits, as in "12.3 ms".
std::string time_text(double seconds);
std::string percent_text(double fraction);
/// As in "1,024 tasks".
std::string count_text(std::size_t count, std::string_view noun);
std::string number_text(std::size_t count);

/// Bytes that are not UTF-8 become U+FFFD. The rest need text that has been through this.
std::string as_unicode(std::string_view bytes);

std::string for_terminal(std::string_view text);
std::string for_html(std::string_view text);
/// These two add the quotes. The JSON is safe within a page's script too.
std::string for_json(std::string_view text);
std::string for_dot(std::string_view text);

}  // namespace heddle::report
