#include "ompss/bases.hpp"

#include <algorithm>

namespace heddle::directives::ompss {
namespace {

using Sort = Variable::Sort;

/// A mode has room for this many.
constexpr std::size_t most_bases = 255;

}  // namespace

std::optional<Bases::Base> Bases::variable_base_for(const Region& region) const {
  const std::string& name = region.root;
  const Use* const use = body_.uses.find(name);
  const Sort sort = region.variable ? region.variable->sort : Sort::dependent;
  if (sort == Sort::pointer) {
    return region.is_whole ? std::nullopt : std::optional(Base{Way::pointer, name, name});
  }
  if (sort == Sort::array && (context_.is_c() || region.variable->has_variable_extent())) {
    return use != nullptr && use->is_used_whole ? std::nullopt
                                                : std::optional(Base{Way::pointer, name, name});
  }
  // A device's task is host code, which can only pass the variable's address on.
  const bool is_passed_on =
      !context_.is_c() && (sort == Sort::array || (use != nullptr && use->has_address_taken));
  const bool is_concurrent = context_.is_c() && region.access->mode == "HEDDLE_CONCURRENT";
  if ((body_.has_device() && !is_passed_on) || is_concurrent) {
    return std::nullopt;
  }
  return Base{context_.is_c() ? Way::copy : Way::reference, name, "&" + name};
}

/// Empty unless they are the only mentions of its last name, and of any other form of it.
std::vector<Span> Bases::mentions_of(const std::string& expression) const {
  const std::vector<Token> wanted = tokenise(expression);
  const Tokens tokens = body_.statement->file->tokens_in(body_.statement->span);
  const auto is_access = [](const Token& token) { return token.text == "." || token.text == "->"; };
  const auto member = std::ranges::find_if(wanted.rbegin(), wanted.rend(), is_access);
  const auto key =
      member != wanted.rend() ? member.base() : std::ranges::find_if(wanted, &Token::is_word);
  std::vector<Span> found;
  for (std::size_t at = 0; key != wanted.end() && at + wanted.size() <= tokens.size(); ++at) {
    const Tokens here = tokens.subspan(at, wanted.size());
    const bool is_object = at + here.size() < tokens.size() && tokens[at + here.size()].text == ".";
    if (std::ranges::equal(here, wanted, {}, &Token::text, &Token::text) &&
        (at == 0 || !is_access(tokens[at - 1]))) {
      if (is_object) {
        return {};
      }
      found.push_back(span_of(here));
    }
  }
  // `a[i]` and `a[j]` may both be bases, but `a[0]` alone is another form of what `a` points to.
  const bool has_subscripts = std::ranges::count(key, wanted.end(), "[", &Token::text) > 0;
  return has_subscripts || found.empty() ||
                 std::ranges::count(tokens, key->text, &Token::text) == std::ssize(found)
             ? found
             : std::vector<Span>();
}

std::optional<Bases::Base> Bases::base_for(const Region& region) const {
  if (body_.statement == nullptr && !(region.variable && region.variable->is_parameter())) {
    return std::nullopt;
  }
  const bool is_plain_name = region.is_whole && enclosed(region.root) == region.root;
  if (region.is_direct || (is_plain_name && !context_.is_c())) {
    return variable_base_for(region);
  }
  if (body_.statement == nullptr || body_.has_directives || !region.loops.empty()) {
    return std::nullopt;
  }
  std::string text = region.base_expression;
  const std::vector<Token> tokens = tokenise(text);
  if (tokens.front().text == "(" && find_partner(tokens) + 1 == tokens.size()) {
    text = text.substr(1, text.size() - 2);
  }
  Base base{Way::expression,  text, region.base_pointer, {}, region.is_one_object,
            mentions_of(text)};
  return base.mentions.empty() ? std::nullopt : std::optional(base);
}

bool Bases::add(const Region& region) {
  const std::optional<Base> wanted = base_for(region);
  if (!wanted || bases_.size() == most_bases) {
    return false;
  }
  auto base = std::ranges::find(bases_, wanted->text, &Base::text);
  if (base == bases_.end()) {
    base = bases_.insert(base, *wanted);
  } else if (region.access->is_reduction() || base->regions.front()->access->is_reduction()) {
    region.access->written.fail(
        fmt::format("'{}' is in a reduction, so no other clause may name it", base->text));
  }
  base->regions.push_back(&region);
  return true;
}

std::size_t Bases::number_of(const Region& region) const {
  const auto found = std::ranges::find_if(
      bases_, [&](const Base& base) { return std::ranges::count(base.regions, &region) > 0; });
  return found != bases_.end() ? static_cast<std::size_t>(found - bases_.begin()) + 1 : 0;
}

std::size_t Bases::number_of(std::string_view variable) const {
  const auto found = std::ranges::find(bases_, variable, &Base::text);
  return found != bases_.end() ? static_cast<std::size_t>(found - bases_.begin()) + 1 : 0;
}

void Bases::redirect(Code& at_start, Code& at_end) const {
  for (const Base& base : bases_) {
    const auto position = &base - bases_.data() + 1;
    const std::string moved = fmt::format("heddle_base_{}_{}", number_, position);
    const std::optional<Variable>& root = base.regions.front()->variable;
    if (context_.is_c()) {
      at_start.add("__typeof__(&*{0}) {1} = heddle_ompss_moved({2}, {0});", base.pointer, moved,
                   position);
    } else if (root && root->has_variable_extent()) {
      at_start.add("__typeof__(&*{0}) {1} = (__typeof__(&*{0}))heddle_ompss_moved({2}, {0});",
                   base.pointer, moved, position);
    } else {
      at_start.add("auto {} = heddle_ompss::moved({}, {});", moved, position, base.pointer);
    }
  }
  for (const Base& base : bases_) {
    const std::string moved = fmt::format("heddle_base_{}_{}", number_, &base - bases_.data() + 1);
    const auto writes = [](const Region* region) { return region->access->mode != "HEDDLE_IN"; };
    if (base.way == Way::pointer) {
      at_start.add("__typeof__({1}) {0} __attribute__((unused)) = {1};", base.text, moved);
    } else if (base.way != Way::expression) {
      at_start.add("{} {} __attribute__((unused)) = *{};",
                   base.way == Way::copy ? fmt::format("__typeof__(*{})", moved) : "auto&",
                   base.text, moved);
    }
    if (base.way == Way::copy && std::ranges::any_of(base.regions, writes)) {
      at_end.add("*{} = {};", moved, base.text);
    }
    for (const Span mention : base.mentions) {
      body_.statement->file->replace(mention, base.is_one_object ? "(*" + moved + ")" : moved);
    }
  }
}

}  // namespace heddle::directives::ompss
