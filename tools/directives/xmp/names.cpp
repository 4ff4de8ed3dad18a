#include "xmp/names.hpp"

namespace heddle::directives::xmp {

Space& Names::add_space(const Directive& directive, const Item& item, bool is_nodes,
                        std::size_t rank) {
  if (rank < 1 || rank > most_dimensions) {
    directive.fail(item.text, fmt::format("'{}' must have from 1 to 7 dimensions", item.word));
  }
  const Node* const scope = tree.position_of(directive).within;
  Space& added = spaces_.emplace_back(std::string(item.word), is_nodes, rank, scope);
  if (!spaces_by_scope_.emplace(std::pair(scope, added.name), &added).second) {
    directive.fail(item.word, fmt::format("'{}' is already declared here", item.word));
  }
  added.formats.assign(is_nodes ? rank : 0, "block");
  return added;
}

Array& Names::add_array(Array array) {
  Array& added = arrays_.emplace_back(std::move(array));
  arrays_by_variable_[added.variable.cursor] = &added;
  return added;
}

Space& Names::space(const Directive& directive, std::string_view name) const {
  for (const Node* scope = tree.position_of(directive).within; scope != nullptr;
       scope = scope->parent) {
    if (const auto found = spaces_by_scope_.find({scope, std::string(name)});
        found != spaces_by_scope_.end()) {
      return *found->second;
    }
  }
  directive.fail(name, fmt::format("there is no template or node array named '{}'", name));
}

Array* Names::find_array(CXCursor variable) const {
  const auto found = arrays_by_variable_.find(variable);
  return found != arrays_by_variable_.end() ? found->second : nullptr;
}

Array* Names::find_array(std::string_view name, const Position& position) const {
  const Node* const variable = tree.look_up(name, position);
  return variable != nullptr ? find_array(variable->cursor) : nullptr;
}

Array& Names::array(const Directive& directive, std::string_view name) const {
  Array* const found = find_array(name, tree.position_of(directive));
  if (found == nullptr) {
    directive.fail(name, fmt::format("'{}' is not an aligned array", name));
  }
  return *found;
}

std::string Names::expression(const Directive& directive, std::string_view text) const {
  const std::vector<Token> written = tokenise(text);
  std::vector<Token> tokens = written;
  for (std::size_t at = 0; at < tokens.size(); ++at) {
    const Array* const named = is_plain_name(written, at)
                                   ? find_array(written[at].text, tree.position_of(directive))
                                   : nullptr;
    if (named == nullptr) {
      continue;
    }
    const std::vector<Tokens> subscripts = subscripts_at(Tokens(written).subspan(at + 1));
    tokens[at].text = named->view(subscripts.empty() ? "storage" : "origin");
    for (std::size_t d = 0; d < subscripts.size(); ++d) {
      if (const auto first = static_cast<std::size_t>(subscripts[d].data() - written.data());
          named->has_gaps(d)) {
        tokens[first - 1].text += fmt::format("HEDDLE_XMP_DEALT({}, {}, (", written[at].text, d);
        tokens[first + subscripts[d].size()].text = "))]";
      }
    }
  }
  return joined(tokens);
}

std::string Names::subscript(const Directive& directive, const Subscript& given,
                             bool is_round) const {
  const auto& [first, second, step] = given.values;
  if (given.is_star()) {
    return std::string(own_index);
  }
  if (!given.is_range()) {
    return fmt::format("{{HEDDLE_XMP_SINGLE, {}, 0, 1}}", as_long(directive, first));
  }
  return fmt::format(
      "{{HEDDLE_XMP_RANGE{}{}{}, {}, {}, {}}}", first.empty() ? " | HEDDLE_XMP_FROM_START" : "",
      second.empty() ? " | HEDDLE_XMP_TO_END" : "", is_round ? "" : " | HEDDLE_XMP_BY_LENGTH",
      first.empty() ? "0" : as_long(directive, first),
      second.empty() ? "0" : as_long(directive, second),
      step.empty() ? "1" : as_long(directive, step));
}

std::string Names::reference(const Directive& directive, const std::optional<Item>& item) const {
  if (!item) {
    return "NULL";
  }
  std::vector<std::string> subscripts;
  for (const Subscript& one : item->in_c_order()) {
    subscripts.push_back(subscript(directive, one, item->is_round));
  }
  return reference(directive, *item, subscripts);
}

std::string Names::reference(const Directive& directive, const Item& item,
                             const std::vector<std::string>& subscripts) const {
  const Space& named = space(directive, item.word);
  if (!subscripts.empty() && subscripts.size() != named.rank) {
    directive.fail(item.text, fmt::format("'{}' has {} dimensions, and not {}", named.name,
                                          named.rank, subscripts.size()));
  }
  return fmt::format(
      "HEDDLE_XMP_ON({}, {:d}, {}, {{{}}})", named.name, item.is_round, subscripts.size(),
      subscripts.empty() ? std::string(whole_range) : fmt::to_string(fmt::join(subscripts, ", ")));
}

std::vector<Tokens> subscripts_at(Tokens tokens) {
  std::vector<Tokens> all;
  while (!tokens.empty() && tokens.front().text == "[" && find_partner(tokens) < tokens.size()) {
    const std::size_t end = find_partner(tokens);
    all.push_back(tokens.subspan(1, end - 1));
    tokens = tokens.subspan(end + 1);
  }
  return all;
}

}  // namespace heddle::directives::xmp
