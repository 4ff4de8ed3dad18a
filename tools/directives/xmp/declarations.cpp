#include "xmp/declarations.hpp"

#include <algorithm>
#include <utility>

#include "operations.hpp"
#include "xmp/indices.hpp"

namespace heddle::directives::xmp {
namespace {

/// Both `name(list), other(list)` and `(list) :: name, other`, as names that each have their list.
std::vector<Item> with_lists(const Items& items, std::vector<Item> names,
                             const std::optional<Item>& shared) {
  for (Item& name : names) {
    if (shared.has_value() != name.subscripts.empty()) {
      items.directive.fail(name.text,
                           fmt::format("'{}' needs exactly one list of dimensions", name.word));
    }
    if (shared) {
      name.subscripts = shared->subscripts;
      name.is_round = shared->is_round;
    }
  }
  return names;
}

/// `what` before a keyword and its reference, or after them and `::`.
std::pair<std::vector<Item>, Item> names_and_target(Items& items, std::string_view keyword) {
  const std::optional<Item> shared = items.take_list();
  std::vector<Item> names = shared ? std::vector<Item>() : std::vector{items.take_named("a name")};
  const Item target = items.require_after(keyword);
  return {with_lists(items, shared ? items.take_names() : names, shared), target};
}

std::vector<Item> names_with_lists(Items& items) {
  const std::optional<Item> shared = items.take_list();
  return with_lists(items, items.take_names(), shared);
}

void require_rank(const Directive& directive, const Item& item, std::size_t rank) {
  if (item.subscripts.size() != rank) {
    directive.fail(item.text, fmt::format("'{}' has {} dimensions, and not {}", item.word, rank,
                                          item.subscripts.size()));
  }
}

std::vector<Array::Tie> ties_of(const Names& names, const Directive& directive, const Item& array,
                                const Item& target) {
  std::vector<Array::Tie> ties(array.subscripts.size());
  const std::vector<Subscript> wanted = target.in_c_order();
  for (std::size_t d = 0; d < wanted.size(); ++d) {
    if (wanted[d].is_star()) {
      continue;
    }
    const auto suits = [&](const Subscript& own) {
      const bool is_free =
          !ties[static_cast<std::size_t>(&own - array.subscripts.data())].dimension;
      return is_free && (wanted[d].text == ":" ? own.text == ":"
                                               : offset_from(own.text, wanted[d].text).has_value());
    };
    const auto own = std::ranges::find_if(array.subscripts, suits);
    if (own == array.subscripts.end()) {
      directive.fail(
          wanted[d].text,
          "expected `*`, or one of the array's subscripts with an optional offset, as in i+1");
    }
    const std::string offset = own->text == ":" ? "0" : *offset_from(own->text, wanted[d].text);
    ties[static_cast<std::size_t>(own - array.subscripts.begin())] = {
        d, offset == "0" ? offset : names.as_long(directive, offset)};
  }
  return ties;
}

/// An expression of the array's declared type.
std::string shape_of(const Array& array) {
  return array.is_pointer() ? array.variable.name
                            : fmt::format("(*heddle_xmp_shape_{})", array.variable.name);
}

/// Only a later declaration may give it.
std::string first_extent_of(const Array& array) {
  if (array.variable.type.kind == CXType_ConstantArray) {
    return std::to_string(clang_getArraySize(array.variable.type));
  }
  if (array.is_pointer() || array.variable.type.kind == CXType_IncompleteArray) {
    const std::optional<std::string> declared = array.variable.declared_extent();
    return declared ? "(long)" + enclosed(*declared) : "HEDDLE_XMP_OPEN";
  }
  return fmt::format("(long)(sizeof {0} / sizeof {0}[0])", shape_of(array));
}

bool is_all_zeros(Tokens initialiser) {
  return std::ranges::all_of(initialiser, [](const Token& token) {
    return is_one_of(token.text, {"=", "{", "}", ",", "0", "0.", "0.0", "0.0f", "0.f"});
  });
}

std::string format_of(const Names& names, const Directive& directive, const Subscript& format) {
  const std::vector<Token> tokens = tokenise(format.text);
  const std::string kind = in_lower_case(tokens[0].text);
  const bool has_argument = tokens.size() > 3 && tokens[1].text == "(" &&
                            find_partner(Tokens(tokens).subspan(1)) + 2 == tokens.size();
  const std::string argument =
      has_argument ? joined(Tokens(tokens).subspan(2, tokens.size() - 3)) : "";
  if (format.is_star()) {
    return "{HEDDLE_XMP_WHOLE, 0, NULL, 0}";
  }
  if (kind == "gblock" && has_argument) {
    return argument == "*"
               ? "{HEDDLE_XMP_GBLOCK, 0, NULL, 0}"
               : fmt::format("{{HEDDLE_XMP_GBLOCK, 0, {0}, sizeof {0}[0]}}", enclosed(argument));
  }
  if (!is_one_of(kind, {"block", "cyclic"}) || (!has_argument && tokens.size() > 1)) {
    directive.fail(format.text,
                   "a distribution is `*`, block, block(n), cyclic, cyclic(n) or gblock(sizes)");
  }
  const std::string_view otherwise = kind == "block" ? "HEDDLE_XMP_OPEN" : "1";
  return fmt::format("{{HEDDLE_XMP_{}, {}, NULL, 0}}", kind == "block" ? "BLOCK" : "CYCLIC",
                     has_argument ? names.as_long(directive, argument) : otherwise);
}

}  // namespace

std::string width_of(const Names& names, const Directive& directive, Subscript width) {
  const std::vector<Token> tokens = tokenise(width.values[0]);
  const bool is_periodic = tokens.size() > 3 && tokens[0].text == "/" &&
                           tokens[1].text == "periodic" && tokens[2].text == "/";
  width.values[0].remove_prefix(is_periodic ? tokens[3].begin : 0);
  if (width.is_star()) {
    return "{HEDDLE_XMP_OPEN, HEDDLE_XMP_OPEN, 0}";
  }
  if (width.colons > 1 || width.values[0].empty() || width.values[0].starts_with('/') ||
      width.values[width.colons].empty()) {
    directive.fail(width.text, "a width is `w` or `below:above`");
  }
  return fmt::format("{{{}, {}, {:d}}}", names.as_long(directive, width.values[0]),
                     names.as_long(directive, width.values[width.colons]), is_periodic);
}

bool Declarations::takes(std::string_view directive_name) {
  return is_one_of(directive_name,
                   {"nodes", "template", "distribute", "align", "shadow", "static_desc"});
}

void Declarations::read(const Directive& directive) {
  const Position position = names_.tree.position_of(directive);
  if (position.within != &names_.tree.root() && position.within->kind != CXCursor_CompoundStmt) {
    directive.fail({}, fmt::format("'{}' must stand where a declaration could", directive.name));
  }
  Items items(directive);
  Declaration made{&directive};
  if (directive.name == "nodes") {
    read_nodes(items, made);
  } else if (directive.name == "template") {
    read_template(items, made);
  } else if (directive.name == "distribute") {
    read_distribute(items, made);
  } else if (directive.name == "align") {
    read_align(items, made);
  } else if (directive.name == "shadow") {
    read_shadow(items, made);
  } else {
    items.take_names();  // A hint: it would only keep descriptors from one call to the next.
  }
  items.require_end();
  all_.push_back(std::move(made));
}

void Declarations::add_handle(const std::string& name, Declaration& out) const {
  if (names_.tree.position_of(*out.directive).is_in_function()) {
    out.variables.add("HEDDLE_XMP_LOCAL({});", name);
  } else {
    out.variables.add("static struct heddle_xmp_handle heddle_xmp_of_{};", name);
  }
}

void Declarations::read_nodes(Items& items, Declaration& out) {
  const Directive& directive = items.directive;
  do {
    const Item name = items.take_named("the node array's name and shape");
    std::string among = "NULL";
    if (items.take("=")) {
      among = !items.take("*") ? names_.reference(directive, items.take_named("`*`, or some nodes"))
              : items.take("*") ? among
                                : "&(struct heddle_xmp_reference){NULL, 0, 0, {{0, 0, 0, 0}}}";
    }
    std::vector<std::string> extents;
    for (const Subscript& extent : name.in_c_order()) {
      if (extent.is_range()) {
        directive.fail(extent.text, "a node array's extent is a number or `*`");
      }
      extents.push_back(extent.is_star() ? "HEDDLE_XMP_OPEN"
                                         : names_.as_long(directive, extent.text));
    }
    const Space& nodes = names_.add_space(directive, name, true, extents.size());
    add_handle(nodes.name, out);
    out.calls.add("heddle_xmp_nodes({}, \"{}\", {}, (long[]){{{}}}, {});", nodes.handle(),
                  nodes.name, nodes.rank, fmt::join(extents, ", "), among);
  } while (items.take(","));
}

/// `t(n)` is 1 to n, and `t[n]` is 0 to n - 1.
std::string Declarations::bounds_of(const Directive& directive, const Item& list) const {
  if (std::ranges::all_of(list.subscripts, [](const Subscript& one) { return one.text == ":"; })) {
    return "NULL";
  }
  std::vector<std::string> bounds;
  for (const Subscript& one : list.in_c_order()) {
    if (one.colons > 1 || one.is_star() || one.values[0].empty() ||
        one.values[one.colons].empty()) {
      directive.fail(
          one.text, "a template's dimension is `size` or `first:last`, unless all of them are `:`");
    }
    const std::string first = one.is_range()  ? names_.as_long(directive, one.values[0])
                              : list.is_round ? "1"
                                              : "0";
    const std::string last = names_.as_long(directive, one.values[one.colons]);
    bounds.push_back(fmt::format(
        "{}, {}", first,
        list.is_round ? last : fmt::format("{}{} - 1", one.is_range() ? first + " + " : "", last)));
  }
  return fmt::format("(long[]){{{}}}", fmt::join(bounds, ", "));
}

void Declarations::read_template(Items& items, Declaration& out) {
  for (const Item& name : names_with_lists(items)) {
    const Space& space = names_.add_space(items.directive, name, false, name.subscripts.size());
    add_handle(space.name, out);
    out.calls.add("heddle_xmp_template({}, \"{}\", {}, {});", space.handle(), space.name,
                  space.rank, bounds_of(items.directive, name));
  }
}

std::string Declarations::formats_of(const Directive& directive, const Item& list,
                                     Space& space) const {
  std::vector<std::string> kinds;
  std::vector<std::string> formats;
  for (const Subscript& format : list.in_c_order()) {
    kinds.push_back(in_lower_case(tokenise(format.text)[0].text));
    formats.push_back(format_of(names_, directive, format));
  }
  if (kinds.size() != space.rank || (!space.formats.empty() && kinds != space.formats)) {
    directive.fail(list.text,
                   fmt::format("'{}' needs {} distributions, and must keep those that it has",
                               space.name, space.rank));
  }
  space.formats = kinds;
  return fmt::format("(struct heddle_xmp_format[]){{{}}}", fmt::join(formats, ", "));
}

void Declarations::read_distribute(Items& items, Declaration& out) {
  const Directive& directive = items.directive;
  const auto [templates, target] = names_and_target(items, "onto");
  const Space& nodes = names_.space(directive, target.word);
  if (!nodes.is_nodes || !target.subscripts.empty()) {
    directive.fail(target.text, "expected the name of a node array");
  }
  for (const Item& name : templates) {
    Space& space = names_.space(directive, name.word);
    if (!space.formats.empty()) {
      directive.fail(name.word, fmt::format("'{}' is already distributed", space.name));
    }
    out.calls.add("heddle_xmp_distribute({}, {}, {});", space.handle(),
                  formats_of(directive, name, space), nodes.handle());
    if (const auto spread = std::ssize(space.formats) - std::ranges::count(space.formats, "*");
        std::cmp_not_equal(spread, nodes.rank)) {
      directive.fail(name.text, fmt::format("this distributes {} dimensions, but '{}' has {}",
                                            spread, nodes.name, nodes.rank));
    }
  }
}

Code Declarations::template_fix(const Directive& directive) const {
  Items items(directive);
  const std::optional<Item> formats = items.take_list();
  const Item name = items.take_named("a template");
  items.require_end();
  Space& space = names_.space(directive, name.word);
  if (space.is_nodes || space.formats.empty()) {
    directive.fail(name.word, "expected a template that has a 'distribute' directive");
  }
  if (!name.subscripts.empty()) {
    require_rank(directive, name, space.rank);
  }
  Code code;
  code.add("heddle_xmp_template_fix({}, {}, {});", space.handle(), bounds_of(directive, name),
           formats ? formats_of(directive, *formats, space) : "NULL");
  return code;
}

Variable Declarations::aligned_variable(const Directive& directive, const Item& name,
                                        std::size_t rank) const {
  const Position position = names_.tree.position_of(directive);
  const Node* const declaration = names_.tree.look_up(name.word, position);
  if (declaration == nullptr) {
    directive.fail(name.word, fmt::format("there is no variable named '{}' here", name.word));
  }
  const Variable variable(declaration->cursor);
  if (name.is_round || rank > most_dimensions || variable.flat_levels() != rank) {
    directive.fail(name.text, fmt::format("'{}' must have one subscript in square brackets for "
                                          "each dimension, of which it has {}",
                                          name.word, variable.flat_levels()));
  }
  if (names_.find_array(variable.cursor) != nullptr) {
    directive.fail(name.word, fmt::format("'{}' is already aligned", name.word));
  }
  const Node* const scope = declaration->parent->kind == CXCursor_DeclStmt
                                ? declaration->parent->parent
                                : declaration->parent;
  if (variable.is_parameter() ? scope != position.within->parent : scope != position.within) {
    directive.fail(name.word,
                   fmt::format("'{}' must be aligned in the scope that declares it", name.word));
  }
  return variable;
}

void Declarations::read_align(Items& items, Declaration& out) {
  const Directive& directive = items.directive;
  const auto [arrays, target] = names_and_target(items, "with");
  const Space& space = names_.space(directive, target.word);
  require_rank(directive, target, space.rank);
  if (space.is_nodes || space.formats.empty()) {
    directive.fail(target.word, "expected a template that has a 'distribute' directive");
  }
  for (const Item& name : arrays) {
    const Variable variable = aligned_variable(directive, name, name.subscripts.size());
    out.arrays.push_back(&names_.add_array(
        {variable, &space, ties_of(names_, directive, name, target), &directive, &directive}));
    take_storage_away(*out.arrays.back());
  }
}

void Declarations::read_shadow(Items& items, Declaration& out) {
  const Directive& directive = items.directive;
  for (const Item& name : names_with_lists(items)) {
    Array& array = names_.array(directive, name.word);
    require_rank(directive, name, array.ties.size());
    if (array.last_directive != array.aligned_by ||
        names_.tree.position_of(directive).within !=
            names_.tree.position_of(*array.aligned_by).within) {
      directive.fail(name.word, fmt::format("'{}' may have one shadow, in the scope of its 'align'",
                                            name.word));
    }
    std::vector<std::string> widths;
    for (const Subscript& width : name.subscripts) {
      array.ties[widths.size()].has_full_shadow = width.is_star();
      if (array.has_gaps(widths.size()) && !is_one_of(width.text, {"0", "0:0"})) {
        directive.fail(width.text, "a cyclic dimension's shadow must be 0 or `*`");
      }
      widths.push_back(width_of(names_, directive, width));
    }
    array.last_directive = &directive;
    out.arrays.push_back(&array);
    out.calls.add("heddle_xmp_shadow({}, (struct heddle_xmp_width[]){{{}}});", array.handle(),
                  fmt::join(widths, ", "));
  }
}

/// Each declaration becomes one of a pointer to the array, which keeps its type and needs no
/// memory.
void Declarations::take_storage_away(const Array& array) const {
  const std::string& name = array.variable.name;
  for (const Node* declaration : array.is_pointer()
                                     ? std::span<const Node* const>()
                                     : names_.tree.declarations_of(array.variable.cursor)) {
    const auto [file, offset] = names_.tree.spelling_of(*declaration);
    if (file != declaration->file || offset < declaration->span.begin ||
        offset >= declaration->span.end) {
      throw Fault(
          declaration->place(),
          fmt::format("the aligned array '{}' must be declared by name, and not inside a macro",
                      name));
    }
    const Tokens declarator = file->tokens_in({offset, declaration->span.end});
    const Tokens initialiser = declarator.subspan(find_outside_brackets(declarator, {"="}));
    if (!is_all_zeros(initialiser)) {
      throw Fault(file->place_of(initialiser[0].begin),
                  "an aligned array cannot have an initialiser, and starts as zeros");
    }
    file->replace(span_of(declarator.first(1)), fmt::format("(*heddle_xmp_shape_{})", name));
    if (!initialiser.empty() || array.variable.is_automatic()) {
      file->replace(initialiser.empty() ? Span{declaration->span.end, declaration->span.end}
                                        : span_of(initialiser),
                    " = 0");
    }
  }
}

void Declarations::write_alignment(const Array& array, Declaration& out) const {
  const Variable& variable = array.variable;
  std::string element = shape_of(array);
  std::vector<std::string> ties;
  for (const Array::Tie& tie : array.ties) {
    const std::string extent = ties.empty()
                                   ? first_extent_of(array)
                                   : fmt::format("(long)(sizeof {0} / sizeof {0}[0])", element);
    ties.push_back(fmt::format("{{{}, {}, {}}}", extent,
                               tie.dimension ? std::to_string(*tie.dimension) : "-1", tie.offset));
    element += "[0]";
  }
  out.variables.add("typedef __typeof__({}) heddle_xmp_element_{};", element, variable.name);
  if (variable.is_automatic()) {
    add_handle(variable.name, out);
  } else {
    const bool is_external = clang_getCursorLinkage(variable.cursor) == CXLinkage_External;
    out.variables.add("{} struct heddle_xmp_handle heddle_xmp_of_{};",
                      is_external ? "__attribute__((weak))" : "static", variable.name);
  }
  if (!array.is_pointer()) {
    out.calls.add("(void)&heddle_xmp_shape_{};", variable.name);
  }
  out.calls.add(
      "heddle_xmp_align({0}, \"{1}\", sizeof(heddle_xmp_element_{1}), {2}{3}, {4}, (struct "
      "heddle_xmp_tie[]){{{5}}}, {6});",
      array.handle(), variable.name,
      array.is_pointer() && !variable.is_parameter() ? "HEDDLE_XMP_BY_MALLOC" : "0",
      array.is_one_sided ? " | HEDDLE_XMP_ONE_SIDED" : "", ties.size(), fmt::join(ties, ", "),
      array.space->handle());
}

void Declarations::write() {
  for (Declaration& declaration : all_) {
    const Directive& directive = *declaration.directive;
    const bool is_in_function = names_.tree.position_of(directive).is_in_function();
    for (const Array* array : declaration.arrays) {
      if (array->aligned_by == &directive) {
        write_alignment(*array, declaration);
      }
      if (array->last_directive == &directive && array->variable.is_parameter()) {
        declaration.calls.add("heddle_xmp_adopt({}, {});", array->handle(), array->variable.name);
      } else if (array->last_directive == &directive && is_in_function && !array->is_pointer()) {
        declaration.calls.add("heddle_xmp_allocate({});", array->handle());
      }
    }
    Code code = declaration.variables;
    if (!is_in_function) {
      code.add("HEDDLE_XMP_AT_START({}) {{", &declaration - all_.data());
    }
    code.add("HEDDLE_XMP_HERE;");
    code.add(declaration.calls);
    code.close(is_in_function ? 0 : 1);
    directive.file->replace(directive, code);
  }
}

}  // namespace heddle::directives::xmp
