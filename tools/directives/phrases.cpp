#include "phrases.hpp"

#include <algorithm>
#include <tao/pegtl.hpp>
#include <tao/pegtl/contrib/parse_tree.hpp>

namespace heddle::directives {
namespace grammar {
namespace {

using namespace tao::pegtl;

template <std::size_t Size>
struct Message {
  constexpr Message(const char (&given)[Size]) { std::copy_n(given, Size, text); }
  char text[Size]{};
};

template <Message Wanted>
struct missing {
  using rule_t = missing;
  using subs_t = empty_list;

  static bool match(auto& in) {
    throw SyntaxFault{{in.current(), in.size()}, std::string("expected ") + Wanted.text};
  }
};

template <class Rule, Message Wanted>
struct expect : sor<Rule, missing<Wanted>> {};

/// What it matches becomes a Phrase.
template <Part Kind, class... Rules>
struct kept : seq<Rules...> {
  static constexpr Part part = Kind;
};

// Every rule takes the blanks that follow it.
struct Blanks : star<space> {};
template <char... Letters>
struct Sign : seq<string<Letters...>, Blanks> {};
template <class Item, Message Wanted>
struct List : list<expect<Item, Wanted>, Sign<','>> {};
template <class... Rules>
struct Whole : seq<Blanks, Rules..., expect<eof, "a comma, or the end of the list">> {};

struct Letter : sor<identifier_other, one<'$'>, not_range<0, 127>> {};
struct Word : kept<Part::word, not_at<digit>, plus<Letter>, Blanks> {};

template <char Quote>
struct Quoted : seq<one<Quote>, until<one<Quote>, sor<seq<one<'\\'>, any>, any>>> {};
struct Number : seq<digit, star<sor<Letter, seq<one<'\''>, Letter>>>> {};
struct Brackets;
struct Atom : sor<Number, plus<Letter>, Quoted<'"'>, Quoted<'\''>, Brackets> {};
struct Anything : star<sor<Atom, not_one<'(', ')', '[', ']', '{', '}'>>> {};
template <char Open, char Close>
struct Pair : seq<one<Open>, Anything, expect<one<Close>, "a bracket that closes the one before">> {
};
struct Brackets : sor<Pair<'(', ')'>, Pair<'[', ']'>, Pair<'{', '}'>> {};

struct Terms;
struct Choice : seq<one<'?'>, opt<Terms>, expect<one<':'>, "the ':' of a conditional expression">> {
};
struct Terms
    : plus<sor<Atom, two<':'>, Choice, not_one<'(', ')', '[', ']', '{', '}', ',', ':', ';'>>> {};
struct Expression : kept<Part::expression, Terms> {};

struct Separator : kept<Part::mark, one<':', ';'>, Blanks> {};
struct Range : kept<Part::subscript, opt<Expression>, star<Separator, opt<Expression>>> {};
struct Subscript : seq<Sign<'['>, Range, expect<Sign<']'>, "']'">> {};

struct Lvalue;
struct Group : kept<Part::group, Pair<'(', ')'>, Blanks> {};
struct Name : kept<Part::name, opt<two<':'>>,
                   list<seq<not_at<digit>, plus<Letter>>, two<':'>, space>, Blanks> {};
struct Shape
    : kept<Part::shape, Sign<'['>, expect<Expression, "an extent">, expect<Sign<']'>, "']'">> {};
struct Cast : seq<Pair<'(', ')'>, Blanks, at<sor<Letter, one<'&'>>>> {};
struct Prefix : kept<Part::prefix, sor<Sign<'*'>, Sign<'&'>, Cast>> {};
struct Member
    : kept<Part::member, sor<Sign<'.'>, Sign<'-', '>'>>, expect<Word, "a member's name">> {};
struct Operand : sor<Name, seq<Sign<'('>, Lvalue, Sign<')'>>, Group> {};
struct Lvalue
    : kept<Part::lvalue, star<Shape>, star<Prefix>, Operand, star<sor<Subscript, Member, Group>>> {
};

struct Iterator
    : kept<Part::iterator, plus<Word>, expect<Sign<'='>, "'=' and the iterator's range">, Range> {};
struct Multiple : kept<Part::multiple, Sign<'{'>, expect<Lvalue, "a variable or a section">,
                       expect<sor<Sign<','>, Sign<':'>>, "a comma and an iterator">,
                       List<Iterator, "an iterator, as in k = 0;n">, expect<Sign<'}'>, "'}'">> {};
struct Regions : List<sor<Multiple, Lvalue>, "a variable or a section"> {};

struct Clause : kept<Part::clause, Word,
                     opt<one<'('>, kept<Part::arguments, Anything>, expect<Sign<')'>, "')'">>> {};
struct Clauses : seq<Blanks, star<Clause, opt<Sign<','>>>, expect<eof, "a clause">> {};

struct Iterators
    : seq<keyword<'i', 't', 'e', 'r', 'a', 't', 'o', 'r'>, Blanks, Sign<'('>,
          List<Iterator, "an iterator">, expect<Sign<')'>, "')'">, expect<Sign<','>, "','">> {};
struct Depend : Whole<opt<Iterators>, expect<Word, "a kind of dependence">,
                      expect<Sign<':'>, "':'">, Regions> {};

struct Location : seq<Sign<'/'>, List<Word, "a variable">, expect<Sign<'/'>, "'/'">> {};
struct Reduction : Whole<expect<kept<Part::mark, plus<not_one<':'>>>, "an operator">,
                         expect<Sign<':'>, "an operator, and then ':'">,
                         List<kept<Part::variable, Lvalue, opt<Location>>, "a variable">> {};

struct Round : kept<Part::round, Sign<'('>, list<Range, Sign<','>>, expect<Sign<')'>, "')'">> {};
struct Square : kept<Part::square, plus<Subscript>> {};
struct Item : kept<Part::item, sor<seq<Word, opt<sor<Round, Square>>>, Round, Square>> {};
struct Items : seq<Blanks, star<sor<Item, kept<Part::mark, one<',', '=', ':', '*'>, Blanks>>>,
                   expect<eof, "a name or a clause">> {};

struct TreeNode : parse_tree::basic_node<TreeNode> {
  template <class Rule>
  void start(const auto& in) {
    basic_node::start<Rule>(in);
    if constexpr (requires { Rule::part; }) {
      part = Rule::part;
    }
  }

  Part part = Part::none;
};

template <class Rule>
    struct Selector : std::bool_constant < requires {
  Rule::part;
}>{};

Phrase phrase_of(const TreeNode& node) {
  Phrase phrase{.part = node.part, .text = node.is_root() ? "" : node.string_view(), .parts = {}};
  while (phrase.text.ends_with(' ')) {
    phrase.text.remove_suffix(1);
  }
  for (const auto& child : node.children) {
    phrase.parts.push_back(phrase_of(*child));
  }
  return phrase;
}

template <class Rule>
std::vector<Phrase> phrases_in(std::string_view text) {
  memory_input in(text.data(), text.size(), "");
  return phrase_of(*parse_tree::parse<Rule, TreeNode, Selector>(in)).parts;
}

}  // namespace
}  // namespace grammar

namespace {

constexpr std::size_t most_bytes = 65536;
constexpr std::size_t deepest_nesting = 64;

/// The parser recurses once for each level. A conditional expression counts as one to the end.
void check_limits(std::string_view text) {
  if (text.size() > most_bytes) {
    throw SyntaxFault{text, "a directive may have at most 65,536 bytes"};
  }
  std::size_t brackets = 0;
  std::size_t choices = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    brackets += std::string_view("([{").find(text[at]) != std::string_view::npos ? 1U : 0U;
    brackets -=
        std::string_view(")]}").find(text[at]) != std::string_view::npos && brackets > 0 ? 1U : 0U;
    choices += text[at] == '?' ? 1U : 0U;
    if (brackets > deepest_nesting || choices > 4 * deepest_nesting) {
      throw SyntaxFault{text.substr(at), "a directive may nest at most 64 brackets and 256 '?'"};
    }
  }
}

}  // namespace

const Phrase* Phrase::find(Part wanted) const {
  const auto found = std::ranges::find(parts, wanted, &Phrase::part);
  return found != parts.end() ? &*found : nullptr;
}

std::vector<Phrase> parse(Form form, std::string_view text) {
  using namespace grammar;
  check_limits(text);
  switch (form) {
    case Form::clauses:
      return phrases_in<Clauses>(text);
    case Form::expressions:
      return phrases_in<Whole<List<Expression, "an expression">>>(text);
    case Form::regions:
      return phrases_in<Whole<Regions>>(text);
    case Form::depend:
      return phrases_in<Depend>(text);
    case Form::reduction:
      return phrases_in<Reduction>(text);
    case Form::items:
      break;
  }
  return phrases_in<Items>(text);
}

}  // namespace heddle::directives
