#include "directive.hpp"

#include <algorithm>
#include <functional>
#include <span>

#include "tokens.hpp"

namespace heddle::directives {

/// The expanded text is the same as the written one up to its first macro, and after its last.
Place Directive::place_of(std::string_view at) const {
  const std::span written = std::span(words).subspan(1);
  const std::less_equal<const char*> is_ordered;
  if (written.empty() || !is_ordered(text.data(), at.data()) ||
      !is_ordered(at.data(), text.data() + text.size())) {
    return words.front().place;
  }
  const std::vector<Token> tokens = tokenise(text);
  const auto offset = static_cast<std::size_t>(at.data() - text.data());
  const auto token = std::ranges::upper_bound(tokens, offset, {}, &Token::end);
  const auto is_same = [](const Token& one, const Word& other) { return one.text == other.text; };
  const auto [first_changed, macro] =
      std::mismatch(tokens.begin(), tokens.end(), written.begin(), written.end(), is_same);
  const auto last_changed =
      std::mismatch(tokens.rbegin(), tokens.rend(), written.rbegin(), written.rend(), is_same)
          .first;
  if (token < first_changed) {
    return written.begin()[token - tokens.begin()].place;
  }
  if (token == tokens.end() || macro == written.end()) {
    return written.back().place;
  }
  if (token >= last_changed.base()) {
    return written.end()[token - tokens.end()].place;
  }
  const auto same = std::ranges::find(macro, written.end(), token->text, &Word::text);
  return (same != written.end() ? same : macro)->place;
}

void Directive::fail(std::string_view at, std::string_view message) const {
  throw Fault(place_of(at), message);
}

std::vector<Phrase> Directive::parse(Form form, std::string_view part) const {
  try {
    return directives::parse(form, part);
  } catch (const SyntaxFault& fault) {
    fail(fault.at, fault.message);
  }
}

}  // namespace heddle::directives
