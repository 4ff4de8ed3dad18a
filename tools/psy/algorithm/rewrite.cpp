#include "algorithm/rewrite.hpp"

namespace heddle::psy {
namespace {

struct LineParts {
  std::string code;  // Without what is in quotes.
  std::string_view comment;
};

/// `quote` carries an open string from line to line.
LineParts parts_of(std::string_view line, char& quote) {
  LineParts parts;
  if (trimmed(line).starts_with('!') || trimmed(line).starts_with('#')) {
    return {{}, trimmed(line)};
  }
  for (std::size_t at = 0; at < line.size(); ++at) {
    if (quote != 0) {
      quote = line[at] == quote ? '\0' : quote;
    } else if (line[at] == '\'' || line[at] == '"') {
      quote = line[at];
    } else if (line[at] == '!') {
      parts.comment = trimmed(line.substr(at));
      break;
    } else {
      parts.code += line[at];
    }
  }
  return parts;
}

/// Copies the source from start to end, with changes on the way.
class Rewriter {
 public:
  Rewriter(const File& file, std::string_view source) : file_(file), source_(source) {
    line_starts_.push_back(source.starts_with("\xEF\xBB\xBF") ? 3 : 0);
    for (std::size_t at = 0; at < source.size(); ++at) {
      if (source[at] == '\n') {
        line_starts_.push_back(at + 1);
      }
    }
    line_end_ = line_at(0).ends_with('\r') ? "\r\n" : "\n";
  }

  void add_use(const Scope& scope, const std::string& statement) {
    if (scope.header.empty()) {
      copy_to(offset_of(scope.node->text.front()));
      const std::string indent = current_indent();
      write(statement, indent);
      text_ += line_end_ + indent;
      return;
    }
    copy_to(offset_of(scope.header.front()));
    const std::string indent = current_indent() + "  ";
    copy_to(offset_of(scope.header.back()) + 1);
    std::string_view rest = line_at(copied_);
    const bool has_more = trimmed(rest).starts_with(';');
    rest.remove_suffix(rest.ends_with('\r') ? 1 : 0);
    copy_to(copied_ + (has_more ? 0 : rest.size()));
    text_ += line_end_ + indent;
    write(statement, indent);
    if (has_more) {
      text_ += line_end_;
      copied_ += rest.find(';') + 1;
    }
  }

  void replace_call(const Invoke& invoke) {
    const Word call = invoke.call->text;
    copy_to(offset_of(call.front()));
    const std::size_t past = offset_of(call.back()) + 1;
    replaced_lines_.insert(file_.tree.position_of(call.front()).true_line);
    const std::string indent = current_indent();
    Words arguments;
    for (const Datum& datum : invoke.data) {
      if (!datum.is_literal) {
        arguments.emplace_back(datum.expression->text);
      }
    }
    std::string statement = fmt::format("{}({}", invoke.name, listed(arguments));
    if (const std::string comments = comments_before(past, indent); !comments.empty()) {
      write(invoke.name + "( &", indent);
      text_ += line_end_ + comments + indent + "    ";
      statement = listed(arguments);
    }
    write(statement, indent);
    copied_ = past;
    if (column() + 1 + trimmed(line_at(past)).size() + 1 > longest_line) {
      text_ += " &" + line_end_;
    }
    text_ += ')';
  }

  std::string finish(Warnings& warnings) {
    copy_to(source_.size());
    for (std::size_t line = 1; line <= line_starts_.size(); ++line) {
      char quote = 0;
      std::string_view text = trimmed(line_at(line_starts_[line - 1]));
      text.remove_prefix(text.starts_with("!$ ") ? 3 : 0);
      const std::string code = without_blanks(in_lower_case(parts_of(text, quote).code));
      if (code.find("callinvoke(") != std::string::npos && !replaced_lines_.contains(line)) {
        warnings.add(fmt::format("{}:{}", file_.path, line),
                     "this invoke is on a conditional line that is left out, and stays as it is; "
                     "give -D what the compiler gets");
      }
    }
    return std::move(text_);
  }

 private:
  [[nodiscard]] std::size_t offset_of(const char& cooked) const {
    const Position at = file_.tree.position_of(cooked);
    if (at.true_line == 0) {
      throw Fault(fmt::format("{}:{}", at.file, at.line),
                  "an invoke and its routine's first line cannot come from a macro or an included "
                  "file; run the preprocessor first");
    }
    return line_starts_[at.true_line - 1] + at.column - 1;
  }

  /// From there to its end.
  [[nodiscard]] std::string_view line_at(std::size_t offset) const {
    return source_.substr(offset, source_.find('\n', offset) - offset);
  }

  void copy_to(std::size_t offset) {
    text_ += source_.substr(copied_, offset - copied_);
    copied_ = offset;
  }

  [[nodiscard]] std::size_t column() const { return text_.size() - (text_.rfind('\n') + 1); }

  [[nodiscard]] std::string current_indent() const {
    const std::string_view line = std::string_view(text_).substr(text_.size() - column());
    return std::string(line.substr(0, std::min(line.find_first_not_of(" \t"), longest_line / 3)));
  }

  /// It leaves room for " &" or ")".
  void write(const std::string& statement, const std::string& indent) {
    const std::size_t width = column() < 60 ? 100 : longest_line - 2;
    text_ += fmt::format(
        "{}", fmt::join(wrapped(statement, column(), indent + "    ", width), line_end_));
  }

  /// Those in what is about to be replaced, and the preprocessor's lines, as whole lines.
  [[nodiscard]] std::string comments_before(std::size_t past, const std::string& indent) const {
    std::string kept;
    char quote = 0;
    for (const std::string_view line : split(source_.substr(copied_, past - copied_), "\n")) {
      if (const std::string_view comment = parts_of(line, quote).comment; !comment.empty()) {
        const bool fits =
            comment.starts_with('!') && indent.size() + 4 + comment.size() <= longest_line;
        kept += fmt::format("{}{}{}", fits ? indent + "    " : "", comment, line_end_);
      }
    }
    return kept;
  }

  const File& file_;
  const std::string_view source_;
  std::vector<std::size_t> line_starts_;
  std::string line_end_;
  std::set<std::size_t> replaced_lines_;
  std::size_t copied_ = 0;
  std::string text_;
};

}  // namespace

/// The invokes are in the order of the file, so those of one routine are together.
std::string rewrite_algorithm(const File& file, std::string_view source,
                              std::span<const Invoke> invokes, Word layer, Warnings& warnings) {
  // The standard allows a statement 255 continuation lines.
  constexpr std::size_t most_names_in_use = 100;
  Rewriter rewriter(file, source);
  while (!invokes.empty()) {
    const Scope* scope = invokes.front().scope;
    const auto past =
        std::ranges::find_if(invokes, [&](auto& each) { return each.scope != scope; });
    const std::span<const Invoke> own(invokes.begin(), past);
    Words names;
    std::ranges::transform(own, std::back_inserter(names), &Invoke::name);
    rewriter.add_use(*scope, names.size() > most_names_in_use
                                 ? fmt::format("use {}", layer)
                                 : fmt::format("use {}, only: {}", layer, listed(names)));
    for (const Invoke& invoke : own) {
      rewriter.replace_call(invoke);
    }
    invokes = invokes.subspan(own.size());
  }
  return rewriter.finish(warnings);
}

}  // namespace heddle::psy
