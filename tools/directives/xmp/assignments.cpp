#include "xmp/assignments.hpp"

#include <algorithm>
#include <list>
#include <utility>

namespace heddle::directives::xmp {
namespace {

/// With its semicolon. Empty if it has none.
Tokens statement_after(const Directive& directive) {
  const Tokens rest = directive.file->code_from(directive.end);
  const std::size_t end = find_outside_brackets(rest, {";", "{"});
  return end < rest.size() && rest[end].text == ";" ? rest.first(end + 1) : Tokens();
}

/// A name, or a path of members, with its subscripts.
struct Operand {
  [[nodiscard]] bool is_section() const {
    return std::ranges::any_of(subscripts, &Subscript::is_range);
  }

  std::string base;
  std::vector<Subscript> subscripts;
  Array* array = nullptr;
  Tokens tokens;
};

class Assignment {
 public:
  Assignment(const Names& its_names, const Directive& its_directive)
      : names(its_names),
        directive(its_directive),
        position_(names.tree.position_of(directive)),
        all_(statement_after(directive)) {
    const std::size_t sign = find_outside_brackets(
        all_, {"=", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "<<=", ">>="});
    if (sign == 0 || sign + 2 >= all_.size() || !position_.is_in_function()) {
      directive.fail({}, fmt::format("'{}' must be followed by an assignment", directive.name));
    }
    left = all_.first(sign);
    operation = all_[sign].text;
    right = all_.subspan(sign + 1, all_.size() - sign - 2);
  }

  [[noreturn]] void fail(const Token& at, std::string_view message) const {
    throw Fault(directive.file->place_of(at.begin), message);
  }

  /// The one that the tokens start with. Its base is empty if they start with no name.
  Operand operand_at(Tokens tokens) {
    std::size_t length = tokens[0].is_word() ? 1 : 0;
    while (length > 0 && length + 1 < tokens.size() &&
           is_one_of(tokens[length].text, {".", "->"})) {
      length += 2;
    }
    Operand operand{joined(tokens.first(length)), {}, nullptr, tokens.first(length)};
    operand.array = names.find_array(operand.base, position_);
    const std::vector<Tokens> subscripts =
        length > 0 ? subscripts_at(tokens.subspan(length)) : std::vector<Tokens>();
    if (subscripts.empty()) {
      return operand;
    }
    operand.tokens = Tokens(tokens.data(), subscripts.back().data() + subscripts.back().size() + 1);
    try {
      const std::string& text =
          texts_.emplace_back(with_colons_apart(joined(operand.tokens.subspan(length))));
      operand.subscripts = Item::of(parse(Form::items, text).front()).subscripts;
    } catch (const SyntaxFault& fault) {
      fail(tokens[length], fault.message);
    }
    return operand;
  }

  /// As a C expression, or HEDDLE_XMP_OPEN.
  [[nodiscard]] std::string extent_of(const Operand& operand, std::size_t d) const {
    if (operand.array != nullptr) {
      return fmt::format("heddle_xmp_extent({}, {})", operand.array->handle(), d);
    }
    std::string row = operand.base;
    for (std::size_t level = 0; level < d; ++level) {
      row += "[0]";
    }
    const Node* const declaration = names.tree.look_up(operand.base, position_);
    if (declaration != nullptr &&
        operand.subscripts.size() > Variable(declaration->cursor).flat_levels()) {
      fail(operand.tokens[0], fmt::format("'{}' is not one array of {} dimensions", operand.base,
                                          operand.subscripts.size()));
    }
    const bool is_array =
        d > 0 ||
        (declaration != nullptr && Variable(declaration->cursor).sort == Variable::Sort::array &&
         Variable(declaration->cursor).type.kind != CXType_IncompleteArray);
    const auto declared =
        declaration != nullptr ? Variable(declaration->cursor).declared_extent() : std::nullopt;
    return is_array   ? fmt::format("(long)(sizeof {0} / sizeof {0}[0])", row)
           : declared ? "(long)" + enclosed(*declared)
                      : "HEDDLE_XMP_OPEN";
  }

  void replace_with(const Code& code) const {
    directive.file->replace(directive, {});
    Code commented{{"// " + joined(all_)}};
    commented.add(code);
    directive.file->replace(span_of(all_), commented, directive.file->place_of(all_[0].begin));
  }

  const Names& names;
  const Directive& directive;
  Tokens left;
  std::string operation;
  Tokens right;

 private:
  const Position position_;
  const Tokens all_;
  std::list<std::string> texts_;  // Subscripts point into them.
};

struct Side {
  std::string section;  // A pointer to a `struct heddle_xmp_section`.
  std::string element;  // An expression of its type. Empty for a plain value.
  Array* array = nullptr;
};

Side section_side(Assignment& assignment, Operand operand) {
  const Array* const array = operand.array;
  if (array != nullptr && operand.subscripts.size() > array->ties.size()) {
    assignment.fail(operand.tokens[0],
                    fmt::format("'{}' has only {} dimensions", operand.base, array->ties.size()));
  }
  const Node* const local = assignment.names.tree.look_up(
      operand.base, assignment.names.tree.position_of(assignment.directive));
  const std::size_t rank = std::max(operand.subscripts.size(),
                                    local != nullptr ? Variable(local->cursor).flat_levels() : 0);
  if (rank > most_dimensions) {
    assignment.fail(operand.tokens[0], "a section may have at most 7 dimensions");
  }
  std::vector<std::string> subscripts;
  std::vector<std::string> extents;
  std::string element = operand.base;
  for (std::size_t d = 0; d < rank; ++d) {
    subscripts.push_back(
        d < operand.subscripts.size()
            ? assignment.names.subscript(assignment.directive, operand.subscripts[d], false)
            : std::string(whole_range));
    extents.push_back(array != nullptr ? "0" : assignment.extent_of(operand, d));
    element += "[0]";
  }
  element = array != nullptr ? fmt::format("*(heddle_xmp_element_{}*)0", operand.base) : element;
  return {fmt::format("&(struct heddle_xmp_section){{{}, {}, sizeof({}), {}, {{{}}}, {{{}}}}}",
                      array != nullptr ? array->handle() : "NULL",
                      array != nullptr ? "NULL" : operand.base, element, rank,
                      fmt::join(extents, ", "), fmt::join(subscripts, ", ")),
          element, operand.array};
}

std::string scalar_section(std::string_view name) {
  return fmt::format(
      "&(struct heddle_xmp_section){{NULL, &({0}), sizeof({0}), 1, {{1}}, {{{{HEDDLE_XMP_SINGLE, "
      "0, 0, 1}}}}}}",
      name);
}

Side side_of(Assignment& assignment, Tokens tokens) {
  const Operand operand = assignment.operand_at(tokens);
  const Node* const local = assignment.names.tree.look_up(
      operand.base, assignment.names.tree.position_of(assignment.directive));
  const bool is_whole_array = operand.subscripts.empty() && local != nullptr &&
                              Variable(local->cursor).sort == Variable::Sort::array;
  if (operand.tokens.size() == tokens.size() &&
      (operand.array != nullptr || operand.is_section() || is_whole_array)) {
    return section_side(assignment, operand);
  }
  const std::string text = joined(tokens);
  if (assignment.names.expression(assignment.directive, text) != text ||
      find_outside_brackets(tokens, {":"}) < tokens.size() || operand.is_section()) {
    assignment.fail(
        tokens[0],
        "each side of a gmove must be one variable, element or section, with nothing computed");
  }
  return {scalar_section(text), ""};
}

/// The statement of an `array` directive, for one element.
class ElementWise {
 public:
  ElementWise(Assignment& assignment, std::size_t rank) : assignment_(assignment), rank_(rank) {}

  std::string rewritten(Tokens tokens) {
    std::string text;
    for (std::size_t at = 0; at < tokens.size();) {
      const Operand operand =
          is_plain_name(tokens, at) ? assignment_.operand_at(tokens.subspan(at)) : Operand{};
      text += tokens[at].follows_space && at > 0 ? " " : "";
      text += operand.is_section() ? element_of(operand) : tokens[at].text;
      at += operand.is_section() ? operand.tokens.size() : 1;
    }
    return assignment_.names.expression(assignment_.directive, text);
  }

  Code slices;
  std::vector<Operand> sections;

 private:
  std::string element_of(const Operand& operand) {
    if (std::cmp_not_equal(std::ranges::count_if(operand.subscripts, &Subscript::is_range),
                           rank_)) {
      assignment_.fail(
          operand.tokens[0],
          fmt::format("this section must have {} dimensions, as the 'on' clause has", rank_));
    }
    std::string text = operand.base;
    for (std::size_t d = 0, k = 0; d < operand.subscripts.size(); ++d) {
      const Subscript& subscript = operand.subscripts[d];
      if (!subscript.is_range()) {
        text += fmt::format("[{}]", subscript.text);
        continue;
      }
      const std::string slice = fmt::format("heddle_slice_{}", slices.lines.size());
      slices.add(
          "const struct heddle_xmp_slice {} = heddle_xmp_slice_in({}, (struct "
          "heddle_xmp_subscript){}, &heddle_on_{});",
          slice, assignment_.extent_of(operand, d),
          assignment_.names.subscript(assignment_.directive, subscript, false), k);
      text += fmt::format("[{0}.first + heddle_at_{1}{2}]", slice, k++,
                          subscript.values[2].empty() ? "" : fmt::format(" * {}.step", slice));
    }
    sections.push_back(operand);
    return text;
  }

  Assignment& assignment_;
  std::size_t rank_;
};

Code over_elements(const Space& space, const std::vector<std::size_t>& dimensions,
                   const std::string& statement) {
  Code code;
  for (std::size_t k = 0; k < dimensions.size(); ++k) {
    code.add(
        "for (heddle_at_{0} = heddle_own_{0}.first; heddle_at_{0} < heddle_own_{0}.first + "
        "heddle_own_{0}.count; ++heddle_at_{0}) {{",
        k);
    if (space.is_cyclic(dimensions[k])) {
      code.add(
          "if (!heddle_xmp_owns(&heddle_owned_{0}, heddle_on_{0}.first + heddle_at_{0} * "
          "heddle_on_{0}.step)) {{ continue; }}",
          k);
    }
  }
  code.add("{};", statement);
  code.close(dimensions.size());
  return code;
}

}  // namespace

void hide_assignments(SourceFile& file) {
  for (const Directive& directive : file.directives) {
    const bool assigns =
        directive.sentinel == "xmp" && is_one_of(directive.name, {"gmove", "array"});
    if (const Tokens statement = assigns ? statement_after(directive) : Tokens();
        statement.size() > 1) {
      file.hide_from_parser({statement.front().begin, statement.back().begin}, '0');
    }
  }
}

std::string take_async(const Names& names, Items& items) {
  const std::optional<Item> async = items.take("async");
  if (async && async->subscripts.size() != 1) {
    items.directive.fail(async->text, "'async' needs one number");
  }
  return async ? fmt::format("&(long){{{}}}",
                             names.as_long(items.directive, async->subscripts[0].text))
               : "NULL";
}

void translate_gmove(const Names& names, const Directive& directive) {
  Items items(directive);
  const std::string_view way = items.take("in") ? "GET" : items.take("out") ? "PUT" : "COLLECTIVE";
  static_cast<void>(take_async(names, items));  // It ends before the next statement anyway.
  items.require_end();
  Assignment assignment(names, directive);
  if (assignment.operation != "=") {
    assignment.fail(assignment.left.data()[assignment.left.size()],
                    "a gmove must be a plain assignment");
  }
  const Side to = side_of(assignment, assignment.left);
  Side from = side_of(assignment, assignment.right);
  const std::string type =
      fmt::format("__typeof__({})", to.element.empty() ? joined(assignment.left) : to.element);
  Code code;
  code.open();
  if (from.element.empty()) {
    code.add("const {} heddle_value = {};", type, joined(assignment.right));
    from.section = scalar_section("heddle_value");
  } else {
    code.add(
        "__extension__ _Static_assert(__builtin_types_compatible_p({}, __typeof__({})), \"the two "
        "sides of a gmove must have the same type\");",
        type, from.element);
  }
  if (Array* const remote = way == "GET" ? from.array : way == "PUT" ? to.array : nullptr) {
    remote->is_one_sided = true;
  }
  code.add("HEDDLE_XMP_HERE;");
  code.add("heddle_xmp_gmove(HEDDLE_XMP_{}, {}, {});", way, to.section, from.section);
  code.close();
  assignment.replace_with(code);
}

void translate_array(const Names& names, const Directive& directive) {
  Items items(directive);
  const Item on = items.require_after("on");
  items.require_end();
  const Space& space = names.space(directive, on.word);
  const std::string nodes = names.reference(directive, on);
  Code code;
  code.open();
  code.add("HEDDLE_XMP_HERE;");
  std::vector<std::size_t> dimensions;
  std::string bytes;
  for (std::size_t d = 0; d < space.rank; ++d) {
    if (on.subscripts.empty() || on.in_c_order()[d].is_range()) {
      const std::size_t k = dimensions.size();
      code.add("const struct heddle_xmp_slice heddle_on_{} = heddle_xmp_slice_of({}, {});", k,
               nodes, d);
      code.add("const struct heddle_xmp_owned heddle_owned_{} = heddle_xmp_own({}, {}, 0);", k,
               space.handle(), d);
      code.add(
          "const struct heddle_xmp_slice heddle_own_{0} = heddle_xmp_own_part(&heddle_owned_{0}, "
          "heddle_on_{0});",
          k);
      code.add("long heddle_at_{} = 0;", k);
      bytes += fmt::format("(size_t)heddle_own_{}.count * ", k);
      dimensions.push_back(d);
    }
  }
  Assignment assignment(names, directive);
  ElementWise elements(assignment, dimensions.size());
  const std::string left = elements.rewritten(assignment.left);
  if (elements.sections.empty() && !dimensions.empty()) {
    assignment.fail(assignment.left[0], "expected a section, as in a[0:n]");
  }
  const std::string right = elements.rewritten(assignment.right);
  code.add(elements.slices);
  code.add("if (heddle_xmp_is_among({})) {{", nodes);
  // The whole right side is read before anything is written.
  const std::string& written = assignment.left[0].text;
  const auto is_left = [&](const Operand& one) {
    return std::ranges::equal(one.tokens, assignment.left, {}, &Token::text, &Token::text);
  };
  if (std::ranges::count(assignment.right, written, &Token::text) <
          std::ranges::count_if(elements.sections, is_left) ||
      dimensions.empty()) {
    code.add(over_elements(space, dimensions,
                           fmt::format("{} {} {}", left, assignment.operation, right)));
  } else {
    code.add(
        "__typeof__(({}) + 0)* const heddle_results = heddle_xmp_scratch({}sizeof "
        "*heddle_results);",
        right, bytes);
    code.add("long heddle_next = 0;");
    code.add(
        over_elements(space, dimensions, fmt::format("heddle_results[heddle_next++] = {}", right)));
    code.add("heddle_next = 0;");
    code.add(over_elements(
        space, dimensions,
        fmt::format("{} {} heddle_results[heddle_next++]", left, assignment.operation)));
    code.add("__builtin_free(heddle_results);");
  }
  code.close(2);
  assignment.replace_with(code);
}

}  // namespace heddle::directives::xmp
