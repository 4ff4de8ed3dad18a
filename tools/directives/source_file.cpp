#include "source_file.hpp"

#include <algorithm>

namespace heddle::directives {
namespace {

std::vector<std::size_t> find_line_starts(std::string_view text) {
  std::vector<std::size_t> starts{0};
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '\n' || (text[at] == '\r' && text.substr(at, 2) != "\r\n")) {
      starts.push_back(at + 1);
    }
  }
  return starts;
}

std::size_t line_at(const std::vector<std::size_t>& starts, std::size_t offset) {
  return static_cast<std::size_t>(std::ranges::upper_bound(starts, offset) - starts.begin());
}

std::string line_ends_in(std::string_view text) {
  std::string ends(find_line_starts(text).size() - 1, '\n');
  return ends;
}

/// From a token that starts a line.
Tokens rest_of_line(Tokens tokens) {
  const auto next =
      std::find_if(tokens.begin() + 1, tokens.end(), std::mem_fn(&Token::starts_line));
  return {tokens.begin(), next};
}

/// Otherwise it cannot be a macro's argument.
bool can_be_expanded(Tokens tokens) {
  long depth = 0;
  for (const Token& token : tokens) {
    depth += (token.text == "(" ? 1 : 0) - (token.text == ")" ? 1 : 0);
    if (depth < 0 || is_one_of(token.text, {"\"", "'", "\\"})) {
      return false;
    }
  }
  return depth == 0;
}

/// A sign gets blanks, or it might join one that a macro starts with.
std::string probe_for(Tokens tokens) {
  if (!can_be_expanded(tokens)) {
    return fmt::format("#pragma GCC error \"{}\" {}", probe_mark, quoted_for_c(joined(tokens)));
  }
  std::vector<Token> spaced(tokens.begin(), tokens.end());
  for (std::size_t at = 1; at + 1 < spaced.size(); ++at) {
    if (is_one_of(spaced[at].text, {"+", "-"}) && spaced[at + 1].is_word()) {
      spaced[at].follows_space = spaced[at + 1].follows_space = true;
    }
  }
  return fmt::format("#pragma GCC error \"{}\" HEDDLE_PROBE({})", probe_mark, joined(spaced));
}

}  // namespace

SourceFile::SourceFile(std::string its_path, std::string_view contents, const Filter& is_directive)
    : path(std::move(its_path)),
      tokens_(tokenise(contents)),
      line_starts_(find_line_starts(contents)) {
  read_line_marks();
  std::size_t copied = 0;
  for (Tokens rest = tokens_; !rest.empty(); rest = rest.subspan(rest_of_line(rest).size())) {
    const Tokens line = rest_of_line(rest);
    if (line.size() < 3 || line[0].text != "#" || line[1].text != "pragma" ||
        !is_directive(line[2].text, line.size() > 3 ? line[3].text : "")) {
      continue;
    }
    const auto [begin, end] = span_of(line);
    text_ += contents.substr(copied, begin - copied);
    add_directive(line, contents.substr(begin, end - begin));
    copied = end;
  }
  text_ += contents.substr(copied);
  text_to_parse_ = text_;
  if (!directives.empty()) {
    tokens_ = tokenise(text_);
    line_starts_ = find_line_starts(text_);
  }
}

/// The probe has as many lines as the directive, since a comment may go on after it.
void SourceFile::add_directive(Tokens line, std::string_view as_written) {
  Directive& added = directives.emplace_back();
  added.file = this;
  added.as_written = as_written;
  added.sentinel = line[2].text;
  added.name = line.size() > 3 ? line[3].text : "";
  for (const Token& token : line.subspan(line.size() > 3 ? 3 : 2)) {
    added.words.push_back({token.text, place_of(token.begin)});
  }
  added.begin = text_.size();
  text_ +=
      probe_for(line.subspan(std::min<std::size_t>(line.size(), 4))) + line_ends_in(as_written);
  added.end = text_.size();
}

void SourceFile::read_line_marks() {
  line_marks_ = {{1, {path, 1}}};
  for (Tokens rest = tokens_; !rest.empty(); rest = rest.subspan(rest_of_line(rest).size())) {
    Tokens line = rest_of_line(rest);
    const std::size_t next_line = line_at(line_starts_, line.back().begin) + 1;
    const bool is_preprocessors = line.front().is_preprocessors;
    line = line.subspan(line.size() > 1 && line[1].text == "line" ? 2 : 1);
    if (!is_preprocessors || line.empty() || line[0].kind != Token::Kind::number) {
      continue;
    }
    Place mark{line_marks_.rbegin()->second.file, std::strtoul(line[0].text.c_str(), nullptr, 10)};
    if (line.size() > 1 && line[1].kind == Token::Kind::literal) {
      mark.file = line[1].text.substr(1, line[1].text.size() - 2);
    }
    line_marks_[next_line] = mark;
  }
}

void SourceFile::hide_from_parser(Span span, char first) {
  for (std::size_t at = span.begin; at < span.end; ++at) {
    const bool keeps_lines = text_[at] == '\n' || text_[at] == '\r' || text_[at] == '\\';
    text_to_parse_[at] = keeps_lines ? text_[at] : ' ';
  }
  text_to_parse_[span.begin] = first;
}

void SourceFile::drop(std::vector<Span> skipped) {
  std::ranges::sort(skipped, {}, &Span::begin);
  std::erase_if(tokens_, [&](const Token& token) {
    const auto after = std::ranges::upper_bound(skipped, token.begin, {}, &Span::begin);
    return after != skipped.begin() && token.begin < after[-1].end;
  });
}

Tokens SourceFile::tokens_in(Span span) const {
  const auto first = std::ranges::lower_bound(tokens_, span.begin, {}, &Token::begin);
  return {first, std::ranges::lower_bound(first, tokens_.end(), span.end, {}, &Token::begin)};
}

Tokens SourceFile::code_from(std::size_t offset) const {
  const Tokens rest = tokens_from(offset);
  return {std::ranges::find(rest, false, &Token::is_preprocessors), rest.end()};
}

Place SourceFile::place_of(std::size_t offset) const {
  const std::size_t line = line_at(line_starts_, offset);
  const auto& [marked_line, mark] = *std::prev(line_marks_.upper_bound(line));
  return {mark.file, mark.line + line - marked_line, offset - line_starts_[line - 1] + 1};
}

void SourceFile::add(Key key, Change change) {
  changes_.emplace(key, std::move(change));
  is_changed_ = true;
}

void SourceFile::replace(Span span, std::string replacement) {
  for (auto at = changes_.lower_bound({span.begin, 0});
       at != changes_.end() && at->first.first == span.begin; ++at) {
    if (at->second.end == span.end && at->second.text == replacement && at->second.code.empty()) {
      return;
    }
  }
  add({span.begin, std::ssize(changes_)}, {.end = span.end, .text = std::move(replacement)});
}

void SourceFile::replace(Span span, Code code, const Place& origin) {
  add({span.begin, std::ssize(changes_)},
      {.end = span.end, .code = std::move(code), .origin = origin});
}

void SourceFile::replace(const Directive& directive, Code code) {
  const std::string comment = "// " + joined(Tokens(tokenise(directive.as_written)).subspan(2));
  code.lines.insert(code.lines.begin(), comment + (comment.ends_with('\\') ? "." : ""));
  replace({directive.begin, directive.end}, std::move(code), directive.place_of());
}

void SourceFile::close(std::size_t offset, Code code, const std::optional<Place>& origin) {
  add({offset, -std::ssize(changes_) - 1},
      {.end = offset, .code = std::move(code), .origin = origin.value_or(place_of(offset - 1))});
}

void SourceFile::begin_with(Code code) {
  add({0, -std::ssize(changes_) - 1}, {.end = 0, .code = std::move(code), .origin = place_of(0)});
}

void SourceFile::keep_as_written(const Directive& directive) {
  changes_.emplace(Key{directive.begin, std::ssize(changes_)},
                   Change{.end = directive.end, .text = directive.as_written});
}

/// What is only inserted comes before what replaces, and of two replacements the longer one counts.
std::vector<std::pair<std::size_t, const SourceFile::Change*>> SourceFile::changes_in(
    Span span) const {
  std::multimap<std::pair<std::size_t, std::size_t>, const Change*> sorted;
  for (auto at = changes_.lower_bound({span.begin, -std::ssize(changes_) - 1});
       at != changes_.end() && at->first.first <= span.end; ++at) {
    const auto& [key, change] = *at;
    sorted.emplace(std::pair(key.first, change.end == key.first ? 0 : ~change.end), &change);
  }
  std::vector<std::pair<std::size_t, const Change*>> all;
  std::size_t reached = span.begin;
  for (const auto& [key, change] : sorted) {
    if (key.first >= reached && change->end <= span.end) {
      all.emplace_back(key.first, change);
      reached = change->end;
    }
  }
  return all;
}

std::string SourceFile::changed_text(Span span) const {
  std::string changed;
  std::size_t copied = span.begin;
  for (const auto& [begin, change] : changes_in(span)) {
    changed += text_.substr(copied, begin - copied) + change->text;
    copied = change->end;
  }
  return joined(tokenise(changed + text_.substr(copied, span.end - copied)));
}

/// Keeps the user's own text at its line and column, as the compiler counts them.
class SourceFile::Writer {
 public:
  Writer(const SourceFile& file, bool marks_lines) : file_(file), marks_lines_(marks_lines) {
    mark({file.path, 1}, true);
  }

  void copy(Span span) {
    std::string_view part = std::string_view(file_.text_).substr(span.begin, span.end - span.begin);
    const std::size_t blanks = std::min(part.find_first_not_of(" \t\r"), part.size());
    if (is_after_code_ && blanks == part.size()) {
      return;
    }
    if (is_after_code_ && part[blanks] == '\n') {
      part.remove_prefix(blanks + 1);
    }
    add(part, span.end - part.size());
  }

  void add(std::string_view text, std::size_t offset) {
    if (is_after_code_ && !text.empty()) {
      const Place place = file_.place_of(offset);
      mark(place, true);
      output += std::string(place.column - 1, ' ');
      is_after_code_ = false;
    }
    output += text;
  }

  void add(const Code& code, const Place& origin, std::size_t offset) {
    output.erase(output.find_last_not_of(" \t") + 1);
    output += output.empty() || output.ends_with('\n') ? "" : "\n";
    long depth = indentation_for(code, offset);
    for (const std::string& line : code.lines) {
      depth -= line.starts_with('}') ? 2 : 0;
      if (!line.starts_with("//")) {
        mark(origin, false);
      }
      const long indentation = line.starts_with('#') ? 0 : std::max(depth, 0L);
      output += std::string(static_cast<std::size_t>(indentation), ' ') + line + "\n";
      depth += line.ends_with('{') ? 2 : 0;
    }
    is_after_code_ = true;
  }

  std::string output;

 private:
  void mark(const Place& place, bool names_file) {
    if (marks_lines_) {
      output +=
          fmt::format("#line {}{}\n", place.line, names_file ? " " + quoted_for_c(place.file) : "");
    }
  }

  /// Code that closes blocks ends at the depth of the line before. Other code starts at the next's.
  [[nodiscard]] long indentation_for(const Code& code, std::size_t offset) const {
    const auto closed =
        std::ranges::count(code.lines, "}") -
        std::ranges::count_if(code.lines, [](auto& line) { return line.ends_with('{'); });
    const Tokens next = file_.code_from(offset);
    const std::size_t nearby =
        closed > 0 || next.empty() ? std::max<std::size_t>(offset, 1) - 1 : next[0].begin;
    const std::size_t start = file_.line_starts_[line_at(file_.line_starts_, nearby) - 1];
    const std::size_t blanks =
        std::min(file_.text_.find_first_not_of(" \t", start), nearby) - start;
    return static_cast<long>(blanks) + (2 * std::max(closed, 0L));
  }

  const SourceFile& file_;
  const bool marks_lines_;
  bool is_after_code_ = false;
};

std::string SourceFile::render(bool marks_lines) const {
  Writer writer(*this, marks_lines);
  std::size_t copied = text_.starts_with("\xEF\xBB\xBF") ? 3 : 0;
  for (const auto& [begin, change] : changes_in({0, text_.size()})) {
    writer.copy({copied, std::max(begin, copied)});
    if (change->code.empty()) {
      const std::string lost = line_ends_in(text_.substr(begin, change->end - begin));
      const std::size_t kept = std::min(line_ends_in(change->text).size(), lost.size());
      writer.add(change->text + lost.substr(kept), begin);
    } else {
      writer.add(change->code, change->origin, begin);
    }
    copied = std::max(change->end, copied);
  }
  writer.copy({copied, text_.size()});
  return writer.output + (writer.output.ends_with('\n') ? "" : "\n");
}

}  // namespace heddle::directives
