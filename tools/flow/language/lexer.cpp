#include "language/lexer.hpp"

#include <tao/pegtl.hpp>

namespace heddle::flow {
namespace {

namespace words {

using namespace tao::pegtl;

using no_break_space = string<'\xC2', '\xA0'>;
using blanks = star<sor<space, no_break_space, seq<one<'#'>, until<eolf>>>>;

using digits = plus<digit>;
using exponent = seq<one<'e', 'E'>, opt<one<'+', '-'>>, digits>;
using fraction = sor<seq<digits, one<'.'>, star<digit>>, seq<one<'.'>, digits>>;
using real = sor<seq<fraction, opt<exponent>>, seq<digits, exponent>>;
using quoted = seq<one<'"'>, star<not_one<'"', '\n'>>, one<'"'>>;
using mark = sor<string<':', '='>, two<'/'>, seq<one<'=', '!', '<', '>'>, one<'='>>,
                 one<'(', ')', '[', ']', ';', ',', '+', '-', '*', '/', '%', '<', '>', ':', '='>>;
using long_name =
    list<plus<sor<identifier_other, one<'-', '.'>, not_range<'\0', '\x7f'>>>, plus<blank>>;

}  // namespace words

template <class Rule>
std::size_t length_of(std::string_view text) {
  using namespace tao::pegtl;
  memory_input<tracking_mode::lazy, eol::lf, const char*> input(text.data(), text.size(), "");
  return parse<Rule>(input) ? static_cast<std::size_t>(input.current() - text.data()) : 0;
}

}  // namespace

Lexer::Lexer(const Text& text) : text_(text) { scan(0); }

void Lexer::scan(std::size_t from) {
  const std::string_view all = text_.letters();
  const std::size_t position = from + length_of<words::blanks>(all.substr(from));
  const std::string_view rest = all.substr(position);
  for (const auto& [kind, measure] : {std::pair(Token::Kind::name, &length_of<words::identifier>),
                                      {Token::Kind::mark, &length_of<words::mark>},
                                      {Token::Kind::real, &length_of<words::real>},
                                      {Token::Kind::integer, &length_of<words::digits>},
                                      {Token::Kind::string, &length_of<words::quoted>}}) {
    if (const std::size_t length = measure(rest); length > 0) {
      next_ = {kind, rest.substr(0, length), position};
      return;
    }
  }
  next_ = {rest.empty() ? Token::Kind::end : Token::Kind::unreadable,
           rest.substr(0, rest.find_first_of(" ;,)\n")), position};
}

Token Lexer::take() {
  const Token taken = next_;
  scan(taken.position + taken.text.size());
  return taken;
}

bool Lexer::take(std::string_view word) {
  const bool is_there = is_at(word);
  if (is_there) {
    take();
  }
  return is_there;
}

void Lexer::require(std::string_view word) {
  if (!take(word)) {
    expected(fmt::format("'{}'", word));
  }
}

std::string Lexer::take_name(std::string_view what) {
  if (next_.kind != Token::Kind::name) {
    expected(what);
  }
  return std::string(take().text);
}

std::string Lexer::take_long_name() {
  const std::string_view rest = std::string_view(text_.letters()).substr(next_.position);
  const std::size_t length = length_of<words::long_name>(rest);
  if (length == 0) {
    expected("a component's name");
  }
  scan(next_.position + length);
  return std::string(rest.substr(0, length));
}

void Lexer::require_end() const {
  if (next_.kind != Token::Kind::end) {
    expected("nothing more");
  }
}

void Lexer::expected(std::string_view what) const {
  if (next_.text.starts_with('@') || next_.text.starts_with('$')) {
    spot().fail(
        fmt::format("give the placeholder {} its value with -D NAME=value", shown(next_.text)));
  }
  spot().fail(next_.kind == Token::Kind::end
                  ? fmt::format("expected {}, and found the end", what)
                  : fmt::format("expected {}, and found '{}'", what, shown(next_.text)));
}

}  // namespace heddle::flow
