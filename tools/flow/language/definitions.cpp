#include "language/definitions.hpp"

#include <algorithm>
#include <set>

namespace heddle::flow {
namespace {

/// With the marks that are often around a placeholder: `@N@`, `${N}` or `$N`.
std::pair<std::size_t, std::size_t> with_marks(std::string_view all, std::size_t begin,
                                               std::size_t end) {
  for (const auto& [before, after] :
       {std::pair<std::string_view, std::string_view>("@", "@"), {"${", "}"}, {"$", ""}}) {
    if (all.substr(0, begin).ends_with(before) && all.substr(end).starts_with(after)) {
      return {begin - before.size(), end + after.size()};
    }
  }
  return {begin, end};
}

/// As the last letter of `"\n"`, `"%d"` or `math.h` is.
bool is_part_of_something_else(std::string_view before) {
  const std::string_view line = before.substr(before.rfind('\n') + 1);
  return line.ends_with('\\') || line.ends_with('.') ||
         (line.ends_with('%') && std::ranges::count(line, '"') % 2 == 1);
}

bool starts_with_assignment(std::string_view rest) {
  return rest.substr(std::min(rest.find_first_not_of(" \t"), rest.size())).starts_with(":=");
}

}  // namespace

void Definitions::add(const std::string& definition) {
  const std::size_t sign = definition.find('=');
  if (sign == std::string::npos || !is_identifier(definition.substr(0, sign)) ||
      definition.find('\n') != std::string::npos) {
    throw std::invalid_argument(fmt::format(
        "-D needs NAME=value on one line, with a name as in C, and not '{}'", shown(definition)));
  }
  all_[definition.substr(0, sign)] = {definition.substr(sign + 1)};
}

void Definitions::add_default(const std::string& name, const std::string& value) {
  all_.try_emplace(name, Definition{.value = value, .is_used = true});
}

Text Definitions::applied_to(const Text& text) {
  const std::string_view all = text.letters();
  std::vector<std::pair<std::size_t, std::string_view>> uses;
  std::set<std::string_view> assigned;
  for (std::size_t begin = 0, end = 0; begin < all.size() && !all_.empty(); begin = end + 1) {
    end = static_cast<std::size_t>(std::ranges::find_if_not(all.substr(begin), is_word_letter) -
                                   all.begin());
    const std::string_view word = all.substr(begin, end - begin);
    if (all_.contains(word) && starts_with_assignment(all.substr(end))) {
      all_.find(*assigned.insert(word).first)->second.is_assigned = true;
    } else if (all_.contains(word) && !is_part_of_something_else(all.substr(0, begin))) {
      uses.emplace_back(begin, word);
    }
  }
  Text result(text.spot_at(0));
  std::size_t copied = 0;
  for (const auto& [begin, word] : uses) {
    if (!assigned.contains(word)) {
      Definition& definition = all_.find(word)->second;
      const auto [first, past] = with_marks(all, begin, begin + word.size());
      result.append(text, copied, first);
      result.append(definition.value, text.spot_at(first).offset);
      definition.is_used = true;
      copied = past;
    }
  }
  result.append(text, copied, all.size());
  return result;
}

std::map<std::string, std::string> Definitions::take_assigned() {
  std::map<std::string, std::string> taken;
  for (const auto& [name, definition] : all_) {
    if (definition.is_assigned) {
      taken[name] = definition.value;
    }
  }
  std::erase_if(all_, [](const auto& entry) { return entry.second.is_assigned; });
  return taken;
}

std::vector<std::string> Definitions::unused_names() const {
  std::vector<std::string> names;
  for (const auto& [name, definition] : all_) {
    if (!definition.is_used) {
      names.push_back(name);
    }
  }
  return names;
}

}  // namespace heddle::flow
