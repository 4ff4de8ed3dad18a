#include "xmp/items.hpp"

#include <algorithm>

namespace heddle::directives::xmp {
namespace {

Subscript subscript_of(const Phrase& phrase) {
  Subscript subscript{.text = phrase.text};
  for (const Phrase& part : phrase.parts) {
    if (part.text == ";" || subscript.colons + (part.part == Part::mark ? 1 : 0) > 2) {
      throw SyntaxFault{part.text, "a subscript has at most three parts, with colons between them"};
    }
    if (part.part == Part::mark) {
      ++subscript.colons;
    } else {
      subscript.values.at(subscript.colons) = part.text;
    }
  }
  if (subscript.text.empty()) {
    throw SyntaxFault{phrase.text, "expected a subscript"};
  }
  return subscript;
}

}  // namespace

Item Item::of(const Phrase& phrase) {
  Item item{.text = phrase.text};
  for (const Phrase& part : phrase.parts) {
    if (part.part == Part::word) {
      item.word = part.text;
      continue;
    }
    item.is_round = part.part == Part::round;
    item.inside = part.text.substr(1, part.text.size() - 2);
    std::ranges::transform(part.parts, std::back_inserter(item.subscripts), subscript_of);
  }
  return item;
}

std::vector<Subscript> Item::in_c_order() const {
  return is_round ? std::vector(subscripts.rbegin(), subscripts.rend()) : subscripts;
}

Items::Items(const Directive& its_directive) : directive(its_directive) {
  try {
    std::ranges::transform(parse(Form::items, directive.text), std::back_inserter(all_), Item::of);
  } catch (const SyntaxFault& fault) {
    directive.fail(fault.at, fault.message);
  }
}

std::optional<Item> Items::take(std::string_view word) {
  const bool is_it = !is_at_end() && (all_[next_].word == word || all_[next_].text == word);
  return is_it ? std::optional(all_[next_++]) : std::nullopt;
}

std::optional<Item> Items::take_list() {
  const bool is_it = !is_at_end() && all_[next_].word.empty() && !all_[next_].subscripts.empty();
  return is_it ? std::optional(all_[next_++]) : std::nullopt;
}

Item Items::take_named(std::string_view what) {
  if (is_at_end() || all_[next_].word.empty()) {
    fail_here(fmt::format("expected {}", what));
  }
  return all_[next_++];
}

std::optional<Item> Items::take_after(std::string_view keyword) {
  const std::optional<Item> found = take(keyword);
  if (found && !found->subscripts.empty()) {
    directive.fail(found->inside, fmt::format("expected a name after '{}'", keyword));
  }
  return found ? std::optional(take_named(fmt::format("a name after '{}'", keyword)))
               : std::nullopt;
}

Item Items::require_after(std::string_view keyword) {
  const std::optional<Item> found = take_after(keyword);
  if (!found) {
    fail_here(fmt::format("expected '{}'", keyword));
  }
  return *found;
}

std::vector<Item> Items::take_names() {
  if (take(":") && !take(":")) {
    fail_here("expected '::'");
  }
  std::vector<Item> names{take_named("a name")};
  while (take(",")) {
    names.push_back(take_named("a name"));
  }
  return names;
}

void Items::require_end() const {
  if (is_at_end()) {
    return;
  }
  const Item& next = all_[next_];
  if (next.word == "acc") {
    fail_here("OpenACC is not supported");
  }
  fail_here(next.word.empty()
                ? fmt::format("unexpected '{}'", next.text)
                : fmt::format("unknown clause '{}' on '{}'", next.word, directive.name));
}

void Items::fail_here(std::string_view message) const {
  directive.fail(is_at_end() ? std::string_view(directive.text).substr(directive.text.size())
                             : all_[next_].text,
                 message);
}

std::string with_colons_apart(std::string text) {
  for (std::size_t at = text.find("::"); at != std::string::npos; at = text.find("::", at)) {
    text.insert(at + 1, " ");
  }
  return text;
}

}  // namespace heddle::directives::xmp
