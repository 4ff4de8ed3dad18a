#include "xmp/reductions.hpp"

#include "operations.hpp"

namespace heddle::directives::xmp {

Data Data::of(const Names& names, const Directive& directive, std::string_view text) {
  const Position position = names.tree.position_of(directive);
  if (const Array* const array = names.find_array(text, position)) {
    const std::string& name = array->variable.name;
    return {fmt::format("heddle_xmp_of_{}.storage", name),
            fmt::format("heddle_xmp_bytes({})", array->handle()),
            fmt::format("*(heddle_xmp_element_{0}*)heddle_xmp_of_{0}.storage", name)};
  }
  const std::string whole = names.expression(directive, text);
  Data data{"&" + whole, "sizeof " + whole, whole};
  if (const Node* const declaration = names.tree.look_up(text, position)) {
    const Variable variable(declaration->cursor);
    if (const std::optional<std::string> extent = variable.declared_extent()) {
      data = {whole, fmt::format("(size_t){} * sizeof {}[0]", enclosed(*extent), whole), whole};
    } else if (variable.sort == Variable::Sort::pointer) {
      directive.fail(
          text,
          fmt::format("'{}' is a pointer, so the size of its data is unknown; use an array", text));
    }
    for (std::size_t level = 0; level < variable.flat_levels(); ++level) {
      data.element += "[0]";
    }
  }
  return data;
}

std::vector<Reduction> Reduction::in(const Names& names, const Directive& directive,
                                     std::string_view clause) {
  const std::vector<Phrase> parts = directive.parse(Form::reduction, clause);
  const std::string written = in_lower_case(parts.front().text);
  const bool is_located = is_one_of(written, {"firstmax", "firstmin", "lastmax", "lastmin"});
  const std::string sign = is_located       ? written.substr(written.size() - 3)
                           : written == "-" ? "+"
                                            : written;
  if (operation_for(sign).empty()) {
    directive.fail(parts.front().text,
                   "a reduction's operator must be one of + - * & | ^ && || max min firstmax "
                   "firstmin lastmax lastmin");
  }
  std::vector<Reduction> all;
  for (const Phrase& variable : std::span(parts).subspan(1)) {
    const std::string_view name = variable.parts.front().text;
    Reduction& added = all.emplace_back(name, sign, Data::of(names, directive, name));
    added.prefers_last = written.starts_with("last");
    for (const Phrase& part : std::span(variable.parts).subspan(1)) {
      added.location.push_back(part.text);
    }
    if (!added.location.empty() &&
        (!is_located || added.data.address != "&" + added.data.element)) {
      directive.fail(
          added.location.front(),
          "only firstmax, firstmin, lastmax and lastmin of a scalar have location variables");
    }
  }
  return all;
}

/// The others give the same result however often the first value counts.
Code Reduction::reset(std::string_view nodes) const {
  Code code;
  if (is_one_of(sign, {"+", "*", "^"})) {
    code.add("heddle_xmp_reset({}, {}, HEDDLE_TYPE_OF({}), {}, {});", nodes, operation_for(sign),
             data.element, data.address, data.bytes);
  }
  return code;
}

Code Reduction::reduce(std::string_view nodes, bool loop_goes_up) const {
  Code code;
  const std::string start = fmt::format("{}, {}, HEDDLE_TYPE_OF({}), {}", nodes,
                                        operation_for(sign), data.element, data.address);
  if (location.empty()) {
    code.add("heddle_xmp_reduce({}, {});", start, data.bytes);
    return code;
  }
  code.open();
  code.add("long double heddle_location[] = {{{}}};", fmt::join(location, ", "));
  code.add("heddle_xmp_reduce_located({}, {:d}, heddle_location, {});", start,
           prefers_last == loop_goes_up, location.size());
  for (std::size_t at = 0; at < location.size(); ++at) {
    code.add("{0} = (__typeof__({0}))heddle_location[{1}];", location[at], at);
  }
  code.close();
  return code;
}

}  // namespace heddle::directives::xmp
