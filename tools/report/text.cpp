#include "text.hpp"

#include <fmt/format.h>

#include <array>
#include <nlohmann/json.hpp>
#include <utility>

#include "deps/observers/identity.hpp"

namespace heddle::report {
namespace {

using Replacement = std::pair<char, std::string_view>;

std::string replaced(std::string_view text, std::initializer_list<Replacement> replacements) {
  std::string result;
  for (const char& letter : text) {
    const auto* found = std::ranges::find(replacements, letter, &Replacement::first);
    result += found != replacements.end() ? found->second : std::string_view(&letter, 1);
  }
  return result;
}

std::string quoted(std::string_view bytes) {
  return nlohmann::json(bytes).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

}  // namespace

std::string time_text(double seconds) {
  constexpr std::array units{"ns", "µs", "ms", "s"};
  double amount = seconds * 1e9;
  std::size_t unit = 0;
  for (; amount >= 999.5 && unit + 1 < units.size(); ++unit) {
    amount /= 1000;
  }
  const int decimals = static_cast<int>(amount < 99.95) + static_cast<int>(amount < 9.995);
  return fmt::format("{:.{}f} {}", amount, unit == 0 ? 0 : decimals, units.at(unit));
}

std::string percent_text(double fraction) { return fmt::format("{:.0f}%", 100 * fraction); }

std::string number_text(std::size_t count) { return fmt::format("{}", fmt::group_digits(count)); }

std::string count_text(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", number_text(count), noun, count == 1 ? "" : "s");
}

std::string as_unicode(std::string_view bytes) {
  const auto is_ascii = [](unsigned char letter) { return letter < 0x80; };
  return std::ranges::all_of(bytes, is_ascii)
             ? std::string(bytes)
             : nlohmann::json::parse(quoted(bytes)).get<std::string>();
}

std::string for_terminal(std::string_view text) { return deps::printable(std::string(text)); }

std::string for_html(std::string_view text) {
  return replaced(for_terminal(text),
                  {{'&', "&amp;"}, {'<', "&lt;"}, {'>', "&gt;"}, {'"', "&quot;"}});
}

std::string for_json(std::string_view text) { return replaced(quoted(text), {{'<', "\\u003c"}}); }

std::string for_dot(std::string_view text) {
  // Graphviz reads entities even in a plain string.
  return '"' + replaced(for_terminal(text), {{'\\', "\\\\"}, {'"', "\\\""}, {'&', "&amp;"}}) + '"';
}

}  // namespace heddle::report
