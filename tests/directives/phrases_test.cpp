// The clause parsers on any text: they give phrases within it, or a fault within it.
#include "phrases.hpp"

#include <gmock/gmock.h>

#include <array>
#include <random>

#include "support/helpers.hpp"

namespace heddle::directives {
namespace {

constexpr std::array forms{Form::clauses, Form::expressions, Form::regions,
                           Form::depend,  Form::reduction,   Form::items};

void expect_within(std::string_view part, std::string_view whole) {
  EXPECT_TRUE(part.data() >= whole.data() &&
              part.data() + part.size() <= whole.data() + whole.size())
      << whole;
}

void expect_nested(const std::vector<Phrase>& phrases, std::string_view whole) {
  for (const Phrase& phrase : phrases) {
    expect_within(phrase.text, whole);
    expect_nested(phrase.parts, whole);
  }
}

TEST(Phrases, SurviveRandomText) {
  constexpr std::array pieces{"(",  ")", "[",  "]",  "{", "}",        ",",    ":",    ";",   "*",
                              "&",  "=", "/",  "?",  ".", "->",       " ",    "a",    "in",  "12",
                              "\"", "'", "\\", "::", "+", "iterator", "\xff", "a[i]", "(x)", "\t"};
  std::mt19937_64 random(test::seed());
  int accepted = 0;
  for (int round = 0; round < 20000; ++round) {
    std::string text;
    for (auto length = random() % 12; length > 0; --length) {
      text += pieces[random() % pieces.size()];
    }
    try {
      expect_nested(parse(forms[random() % forms.size()], text), text);
      ++accepted;
    } catch (const SyntaxFault& fault) {
      expect_within(fault.at, text);
    }
  }
  EXPECT_GT(accepted, 1000);
}

TEST(Phrases, RefuseWhatIsPastTheirLimitsAndTakeTheRest) {
  const auto nested = [](std::size_t depth) {
    return std::string(depth, '(') + "a + b" + std::string(depth, ')');
  };
  EXPECT_EQ(parse(Form::regions, "*" + nested(64)).size(), 1);
  for (const std::string& text : {nested(65), std::string(300, '?'), std::string(70000, 'a')}) {
    for (const Form form : forms) {
      EXPECT_THROW(static_cast<void>(parse(form, text)), SyntaxFault);
    }
  }
}

}  // namespace
}  // namespace heddle::directives
