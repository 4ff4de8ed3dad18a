#include "fortran/text.hpp"

#include <cctype>

#include "fortran/intrinsics.hpp"

namespace heddle::psy {
namespace {

constexpr std::size_t usual_width = 100;
constexpr std::size_t deepest_indent = 40;

/// Where to end a line that has room for so much: outside quotes, in the second half if it can be,
/// and within the fewest parentheses. Zero if there is no such place.
std::size_t break_in(std::string_view text, std::size_t room, char quote) {
  std::size_t best = 0;
  int best_depth = 0;
  int depth = 0;
  for (std::size_t at = 0; at < room; ++at) {
    const char letter = text[at];
    if (quote != 0 || letter == '\'' || letter == '"') {
      quote = quote == 0 ? letter : (letter == quote ? '\0' : quote);
      continue;
    }
    depth += (letter == '(' ? 1 : 0) - (letter == ')' ? 1 : 0);
    const bool can_break = letter == ' ' || (letter == ',' && text[at + 1] != ' ');
    if (can_break && (best < room / 2 || depth <= best_depth)) {
      best = at + (letter == ',' ? 1 : 0);
      best_depth = depth;
    }
  }
  return best;
}

char quote_after(std::string_view text, char quote) {
  for (const char letter : text) {
    if (letter == quote) {
      quote = 0;
    } else if (quote == 0 && (letter == '\'' || letter == '"')) {
      quote = letter;
    }
  }
  return quote;
}

std::string wrapped_comment(std::string_view comment, const std::string& indent) {
  std::string text;
  std::string line = indent + "!";
  for (const std::string_view word : split(comment.substr(1), " ")) {
    if (line.size() + 1 + word.size() > usual_width && line.size() > indent.size() + 1) {
      text += line + "\n";
      line = indent + "!  ";
    }
    line += " " + std::string(word.substr(0, longest_line - deepest_indent - 4));
  }
  return text + line + "\n";
}

}  // namespace

bool is_name_letter(char letter) {
  return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_';
}

std::string_view trimmed(std::string_view text) {
  constexpr std::string_view blanks = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
  return text.substr(0, text.find_last_not_of(blanks) + 1);
}

std::string_view take_line(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find('\n'));
  text.remove_prefix(std::min(line.size() + 1, text.size()));
  return line;
}

std::string in_lower_case(std::string_view text) {
  std::string lowered(text);
  for (char& letter : lowered) {
    letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  }
  return lowered;
}

std::vector<std::string_view> split(std::string_view text, std::string_view separators) {
  std::vector<std::string_view> words;
  for (std::size_t start = text.find_first_not_of(separators); start < text.size();) {
    const std::size_t end = std::min(text.find_first_of(separators, start), text.size());
    words.push_back(text.substr(start, end - start));
    start = text.find_first_not_of(separators, end);
  }
  return words;
}

/// With no good place, it cuts anywhere, which an ampersand on both lines allows.
Words wrapped(std::string_view statement, std::size_t first_column, std::string_view continuation,
              std::size_t width) {
  Words lines;
  std::string start;
  char quote = 0;
  for (std::size_t used = first_column; used + statement.size() > width; used = start.size()) {
    const std::size_t room = width - std::min(width - 1, used + 2);
    const std::size_t clean = break_in(statement, room, quote);
    const std::string_view part = statement.substr(0, clean > 0 ? clean : room);
    lines.push_back(start + std::string(part) + (clean > 0 ? " &" : "&"));
    quote = quote_after(part, quote);
    statement.remove_prefix(part.size());
    statement = clean > 0 ? trimmed(statement) : statement;
    start = continuation;
    if (clean == 0) {
      start = start.substr(0, start.find('&')) + "&";
    }
  }
  lines.push_back(start + std::string(statement));
  return lines;
}

bool Names::is_taken(std::string_view name) const {
  return taken_.contains(name) || (outer_ != nullptr ? outer_->is_taken(name) : is_intrinsic(name));
}

std::string Names::fresh(std::string_view wish) {
  std::string name(wish.substr(0, longest_name));
  for (int number = 1; is_taken(name); ++number) {
    const std::string suffix = fmt::format("_{}", number);
    name = std::string(wish.substr(0, longest_name - suffix.size())) + suffix;
  }
  reserve(name);
  return name;
}

void Code::close(std::size_t count) {
  for (; count > 0; --count) {
    lines_.push_back({--depth_, std::move(ends_.back())});
    ends_.pop_back();
  }
}

void Code::line_at(int extra_depth, std::string text) {
  lines_.push_back({depth_ + extra_depth, std::move(text)});
}

void Code::continue_line(std::string_view text) { lines_.back().text += fmt::format(" {}", text); }

void Code::blank() {
  if (!lines_.empty() && !lines_.back().text.empty()) {
    lines_.push_back({0, ""});
  }
}

void Code::append(const Code& other) {
  for (const Line& each : other.lines_) {
    lines_.push_back({depth_ + each.depth, each.text});
  }
}

void Code::append_verbatim(std::string_view text) {
  for (const std::string_view each : split(text, "\n")) {
    const std::size_t indent = each.find_first_not_of(' ');
    line_at(static_cast<int>(indent / 2), std::string(each.substr(indent)));
  }
}

std::string Code::render() const {
  std::string text;
  for (const auto& [depth, content] : lines_) {
    const std::size_t columns = std::min(2 * static_cast<std::size_t>(depth), deepest_indent);
    const std::string indent(content.empty() ? 0 : columns, ' ');
    if (content.starts_with("! ")) {
      text += wrapped_comment(content, indent);
      continue;
    }
    const std::string more = content.starts_with("!$") ? content.substr(0, 5) + "& " : "    ";
    const Words lines = wrapped(content, indent.size(), indent + more, usual_width);
    text += fmt::format("{}{}\n", indent, fmt::join(lines, "\n"));
  }
  return text;
}

}  // namespace heddle::psy
