// The grammar of clauses. Expressions stay text: the user's compiler is their judge.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace heddle::directives {

enum class Part {
  none,
  word,
  expression,
  arguments,  // What a pair of round brackets holds, unparsed.
  clause,     // word [arguments]
  mark,       // Punctuation that means something.
  subscript,  // Expressions, with the marks `:` or `;` between them. Any may be left out.
  lvalue,     // shape... prefix... operand suffix...
  shape,      // expression
  prefix,     // `*`, `&` or a cast
  name,       // An operand, as are an lvalue and a group.
  group,      // Anything in round brackets. After an operand it is a call.
  member,     // A suffix, as are a subscript and a group.
  multiple,   // lvalue iterator...
  iterator,   // word subscript
  item,       // [word] [round | square]
  round,      // subscript...
  square,     // subscript...
  variable,   // lvalue word...
};

struct Phrase {
  /// The first of that sort, or null.
  [[nodiscard]] const Phrase* find(Part wanted) const;

  Part part = Part::none;
  std::string_view text;  // Within the text that was parsed.
  std::vector<Phrase> parts;
};

enum class Form {
  clauses,      // clause...
  expressions,  // expression...
  regions,      // (lvalue | multiple)...
  depend,       // iterator... word (lvalue | multiple)...
  reduction,    // mark variable...
  items,        // (item | mark)...
};

struct SyntaxFault {
  std::string_view at;
  std::string message;
};

/// Throws SyntaxFault, also for a text past the limits of length and nesting.
[[nodiscard]] std::vector<Phrase> parse(Form form, std::string_view text);

}  // namespace heddle::directives
