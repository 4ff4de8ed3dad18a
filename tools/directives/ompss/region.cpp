#include "ompss/region.hpp"

#include <algorithm>
#include <array>
#include <ranges>

namespace heddle::directives::ompss {
namespace {

/// `[first]`, `[first;second]` or `[first:second]`, or an iterator's range.
struct Bounds {
  explicit Bounds(const Phrase& subscript) {
    for (const Phrase& part : subscript.parts) {
      if (part.part == Part::mark) {
        marks += part.text;
      } else if (marks.size() < values.size()) {
        values.at(marks.size()) = part.text;
      }
    }
  }

  std::array<std::string, 3> values;
  std::string marks;
};

/// One thing that is done to the root, on the way to the region.
struct Step {
  enum class Kind { index, section, member, arrow, call, dereference, address, cast, shape };

  Kind kind;
  const Phrase* phrase;
};

using Kind = Step::Kind;

std::string as_long(std::string_view expression) { return "(long)" + enclosed(expression); }

/// Returns the operand that they all start from.
const Phrase& flatten(const Phrase& lvalue, std::vector<Step>& steps) {
  const auto is_before = [](const Phrase& part) {
    return part.part == Part::shape || part.part == Part::prefix;
  };
  const auto operand = std::ranges::find_if_not(lvalue.parts, is_before);
  const Phrase& root = operand->part == Part::lvalue ? flatten(*operand, steps) : *operand;
  for (const Phrase& suffix : std::span(operand + 1, lvalue.parts.end())) {
    const Kind access = suffix.text.starts_with('.') ? Kind::member : Kind::arrow;
    const Kind subscript = suffix.find(Part::mark) != nullptr ? Kind::section : Kind::index;
    const Kind other = suffix.part == Part::member ? access : Kind::call;
    steps.push_back({suffix.part == Part::subscript ? subscript : other, &suffix});
  }
  for (auto before = operand; before != lvalue.parts.begin() && before[-1].part == Part::prefix;
       --before) {
    const std::string_view sign = before[-1].text;
    steps.push_back({sign == "*"   ? Kind::dereference
                     : sign == "&" ? Kind::address
                                   : Kind::cast,
                     &before[-1]});
  }
  for (auto shape = lvalue.parts.begin(); shape->part == Part::shape; ++shape) {
    steps.push_back({Kind::shape, &*shape});
  }
  return root;
}

class RegionBuilder {
 public:
  RegionBuilder(const Access& access, const Tree& tree, const Position& position)
      : access_(access), tree_(tree), position_(position) {
    region_.access = &access;
  }

  Region build() {
    const bool is_multiple = access_.item.part == Part::multiple;
    std::ranges::for_each(access_.iterators, [&](const Phrase& one) { add_iterator(one, true); });
    for (const Phrase& part : access_.item.parts) {
      if (is_multiple && part.part == Part::iterator) {
        add_iterator(part, false);
      }
    }
    find_root(flatten(is_multiple ? access_.item.parts.front() : access_.item, steps_));
    const auto shape = std::ranges::find(steps_, Kind::shape, &Step::kind);
    for (auto step = steps_.begin(); step != shape; ++step) {
      take(*step, {step + 1, steps_.end()});
    }
    shape != steps_.end() ? finish_with_shape({shape, steps_.end()}) : finish();
    return region_;
  }

 private:
  [[noreturn]] void reject(const Phrase& at, std::string_view message) const {
    access_.written.directive->fail(at.text, message);
  }

  void add_iterator(const Phrase& iterator, bool stops_before_end) {
    const Bounds range(iterator.parts.back());
    const auto& [first, second, step] = range.values;
    if (first.empty() || second.empty() || !is_one_of(range.marks, {";", ":", "::", ";:"})) {
      reject(iterator,
             "an iterator's range is `first;count` or `first:last`, and may end in `:step`");
    }
    const std::string past = range.marks[0] == ';' ? as_long(first) + " + " + as_long(second)
                             : stops_before_end    ? as_long(second)
                                                : fmt::format("(long)({} + 1)", enclosed(second));
    const std::string_view name = iterator.parts[iterator.parts.size() - 2].text;
    region_.loops.push_back(fmt::format("for (long {0} = {1}; {0} < {2}; {0} += {3})", name,
                                        as_long(first), past, step.empty() ? "1" : as_long(step)));
  }

  /// Of `(p + offset)`, the root is p.
  void find_root(const Phrase& operand) {
    text_ = operand.text;
    const std::vector<Token> tokens = tokenise(operand.text);
    const bool is_sum =
        tokens.size() > 3 && tokens[1].is_word() && is_one_of(tokens[2].text, {"+", "-"});
    region_.root = operand.part == Part::name ? text_ : is_sum ? tokens[1].text : "";
    if (const Node* found = tree_.look_up(region_.root, position_);
        found != nullptr && !region_.root.empty()) {
      region_.variable.emplace(found->cursor);
    }
    knows_type_ = region_.variable.has_value();
    const auto is_member = [](const Step& step) { return step.kind == Kind::member; };
    region_.is_whole = steps_.empty() && operand.part == Part::name;
    region_.is_inside_root = steps_.empty() || is_member(steps_.front());
    if (steps_.empty() && operand.part != Part::name) {
      reject(operand, "expected a variable or a section");
    }
  }

  /// Whether these steps, from the next level on, stay within one array.
  [[nodiscard]] bool are_flat(std::span<const Step> later) const {
    std::size_t level = level_ + 1;
    return std::ranges::all_of(later, [&](const Step& step) {
      const bool is_subscript = step.kind == Kind::index || step.kind == Kind::section;
      if (step.kind == Kind::member) {
        level = std::string::npos;
        return true;
      }
      if (!is_subscript || !knows_type_ || level == std::string::npos) {
        return false;
      }
      return region_.variable->is_array_at(level++);
    });
  }

  /// `extent` is that of its dimension, or empty if that is unknown.
  [[nodiscard]] std::string length_of(const Phrase& section, const std::string& extent) const {
    const Bounds bounds(section);
    const auto& [first, second, step] = bounds.values;
    if (bounds.marks.size() > 1) {
      reject(section, "a section is `[first;count]` or `[first:last]`, with no step");
    }
    if (second.empty() && extent.empty()) {
      reject(section, "a section of a pointer needs its end");
    }
    if (!second.empty() && (bounds.marks == ";" || access_.is_openmps)) {
      return as_long(second);
    }
    const std::string past =
        second.empty() ? as_long(extent) : fmt::format("(long)({} + 1)", enclosed(second));
    return first.empty() || first == "0" ? past : fmt::format("({} - {})", past, as_long(first));
  }

  [[nodiscard]] std::string first_of(const Phrase& subscript) const {
    const Bounds bounds(subscript);
    if (bounds.marks.empty() && bounds.values[0].empty()) {
      reject(subscript, "expected a subscript");
    }
    return bounds.values[0].empty() ? "0" : bounds.values[0];
  }

  [[nodiscard]] std::string extent_here() const {
    if (knows_type_ && !region_.variable->is_array_at(level_)) {
      return level_ == 0 ? region_.variable->declared_extent().value_or("") : "";
    }
    return fmt::format("sizeof {0} / sizeof {0}[0]", text_);
  }

  void take_section(const Phrase& section, std::span<const Step> later) {
    const std::string length = length_of(section, extent_here());
    std::string first = first_of(section);
    const auto is_stride = [&](const Step& step) {
      return step.kind == Kind::section && &step != &later.back();
    };
    if (are_flat(later) && region_.base_expression.empty()) {
      region_.base_expression = text_;
      region_.base_pointer = fmt::format("&{}[0]", text_);
    }
    if (later.empty()) {
      run_length_ = length;
    } else if (are_flat(later) && std::ranges::count_if(later, is_stride) < 2) {
      region_.strides.insert(region_.strides.begin(),
                             {length, fmt::format("(long)sizeof {}[0]", text_)});
    } else {
      const std::string row = fmt::format("heddle_row_{}", region_.loops.size());
      region_.loops.push_back(fmt::format("for (long {0} = 0; {0} < {1}; ++{0})", row, length));
      first = fmt::format("{} + {}", as_long(first), row);
    }
    text_ += "[" + first + "]";
  }

  void take(const Step& step, std::span<const Step> later) {
    const std::string_view written = step.phrase->text;
    if (step.kind == Kind::section) {
      take_section(*step.phrase, later);
    } else if (step.kind == Kind::index) {
      text_ += "[" + first_of(*step.phrase) + "]";
    } else if (step.kind == Kind::dereference || step.kind == Kind::address ||
               step.kind == Kind::cast) {
      text_ = fmt::format("({}{})", written, text_);
    } else {
      text_ += written;
    }
    if (step.kind == Kind::section || step.kind == Kind::index || step.kind == Kind::dereference) {
      deepest_ = std::max(deepest_, ++level_);
    } else if (step.kind == Kind::address && level_ > 0) {
      --level_;
    } else {
      knows_type_ = false;
    }
  }

  [[nodiscard]] std::string innermost(std::string element) const {
    for (std::size_t level = level_; knows_type_ && region_.variable->is_array_at(level); ++level) {
      element += "[0]";
    }
    return element;
  }

  void finish() {
    // A parameter that is written as an array stands for all of it.
    if (const auto extent =
            region_.is_whole && knows_type_ ? region_.variable->declared_extent() : std::nullopt) {
      run_length_ = as_long(*extent);
      text_ += "[0]";
      deepest_ = level_ = 1;
      region_.is_whole = region_.is_inside_root = false;
    }
    region_.first = "&" + text_;
    region_.bytes =
        fmt::format("{}(long)sizeof {}", run_length_.empty() ? "" : run_length_ + " * ", text_);
    region_.element = innermost(text_);
    region_.is_direct = knows_type_ && deepest_ <= region_.variable->flat_levels();
    region_.is_one_object = region_.base_expression.empty();
    if (region_.is_one_object) {
      region_.base_expression = text_;
      region_.base_pointer = region_.first;
    }
  }

  /// `[n][m]p`, or `([n][m]p)[i;a][j;b]`.
  void finish_with_shape(std::span<const Step> steps) {
    const auto subscripts =
        std::ranges::find_if(steps, [](const Step& step) { return step.kind != Kind::shape; });
    std::vector<std::string> extents;
    for (const Step& shape : std::span(steps.begin(), subscripts)) {
      extents.push_back(as_long(shape.phrase->parts.front().text));
    }
    const std::string size = fmt::format("HEDDLE_OMPSS_POINTEE({})", text_);
    const auto bytes_from = [&](std::size_t d) {
      return fmt::format("{}{}{}", fmt::join(std::span(extents).subspan(d), " * "),
                         d < extents.size() ? " * " : "", size);
    };
    region_.first = subscripts == steps.end() ? text_ : "(const volatile char*)" + text_;
    region_.bytes = bytes_from(0);
    std::size_t d = 0;
    for (const Step& step : std::span(subscripts, steps.end())) {
      if (d == extents.size() || (step.kind != Kind::index && step.kind != Kind::section) ||
          region_.strides.size() > 2) {
        reject(*step.phrase,
               "a shape takes at most one subscript for each extent, and three sections");
      }
      const std::string length =
          step.kind == Kind::section ? length_of(*step.phrase, extents[d]) : "1";
      region_.bytes = bytes_from(++d);
      region_.first += fmt::format(" + {} * {}", as_long(first_of(*step.phrase)), region_.bytes);
      if (&step == &steps.back()) {
        region_.bytes = length + " * " + region_.bytes;
      } else if (step.kind == Kind::section) {
        region_.strides.insert(region_.strides.begin(), {length, region_.bytes});
      }
    }
    if (region_.strides.size() > 2) {
      reject(*steps.back().phrase, "a shape takes at most three sections");
    }
    region_.base_expression = region_.base_pointer = text_;
    deepest_ = std::max(deepest_, ++level_);
    region_.element = innermost(text_ + "[0]");
    region_.is_direct = knows_type_ && deepest_ <= region_.variable->flat_levels();
  }

  const Access& access_;
  const Tree& tree_;
  const Position& position_;
  Region region_;
  std::vector<Step> steps_;
  std::string text_;  // The first element, as far as the steps have been taken.
  std::string run_length_;
  bool knows_type_ = false;  // Of `text_`: it is the root's, after `level_` subscripts.
  std::size_t level_ = 0;
  std::size_t deepest_ = 0;
};

/// Then the chunk's first and last iterations enclose all the others.
bool is_linear_in(const Region& region, std::string_view index) {
  const std::vector<Token> tokens = tokenise(region.access->written.text);
  std::size_t depth = 0;
  for (std::size_t at = 0; at < tokens.size(); ++at) {
    const std::string& text = tokens[at].text;
    depth += text == "[" ? 1U : 0U;
    depth -= text == "]" ? 1U : 0U;
    const bool is_call = text == "(" && at > 0 && tokens[at - 1].is_word();
    if (depth > 1 || is_call ||
        (tokens[at].kind == Token::Kind::mark &&
         !is_one_of(text, {"[", "]", "(", ")", "+", "-", "*", ";"}))) {
      return false;
    }
  }
  const std::string length = region.bytes.substr(0, region.bytes.find("(long)sizeof"));
  return region.is_direct && region.loops.empty() && region.strides.empty() &&
         std::ranges::count(tokens, index, &Token::text) == 1 && !mentions(length, index);
}

}  // namespace

Region Region::of(const Access& access, const Tree& tree, const Position& position) {
  Region region = RegionBuilder(access, tree, position).build();
  if (access.is_reduction() && (!region.loops.empty() || !region.strides.empty())) {
    access.written.fail("a reduction's data must have no gaps");
  }
  return region;
}

Code Region::describe(std::string_view task, std::string_view mode) const {
  Code code;
  if (!loops.empty()) {
    code.add("HEDDLE_OMPSS_QUIET");
  }
  for (const std::string& header : loops) {
    code.add("{} {{", header);
  }
  if (access->is_reduction()) {
    code.add("heddle_ompss_reduction(&{}, {}, HEDDLE_TYPE_OF({}), {}, {});", task,
             access->operation, element, first, bytes);
  } else if (strides.empty()) {
    code.add("heddle_ompss_access(&{}, {}, {}, {});", task, mode, first, bytes);
  } else {
    const Stride planes = strides.size() > 1 ? strides[1] : Stride{"1", "0"};
    code.add("heddle_ompss_block(&{}, {}, {}, {}, {}, {}, {}, {});", task, mode, first, bytes,
             strides[0].count, strides[0].bytes, planes.count, planes.bytes);
  }
  code.close(loops.size());
  if (!loops.empty()) {
    code.add("HEDDLE_OMPSS_LOUD");
  }
  return code;
}

Code Region::describe_for_chunk(std::string_view task, std::string_view mode, const Body& body,
                                std::string_view chunk) const {
  const std::string& index = body.loop->index;
  const bool names_inner_index = std::ranges::any_of(body.collapsed, [&](const CountedLoop& inner) {
    return mentions(access->written.text, inner.index);
  });
  if (!mentions(access->written.text, index) && !names_inner_index) {
    return describe(task, mode);
  }
  if (access->is_reduction()) {
    access->written.fail("a reduction cannot depend on the loop's index");
  }
  Region each = *this;
  if (names_inner_index) {
    for (const CountedLoop& inner : std::views::reverse(body.collapsed)) {
      each.loops.insert(
          each.loops.begin(),
          fmt::format("for (long {0} = {1}; {0} {2} {3}; {0} += {4})", inner.index, inner.first(),
                      inner.goes_up ? '<' : '>', inner.bound(), inner.step()));
    }
  } else if (is_linear_in(*this, index)) {
    each.loops.push_back(fmt::format(
        "for (long {0} = {1}.first, heddle_end = 0; heddle_end < 2; {0} = {1}.last, ++heddle_end)",
        index, chunk));
    return each.describe(
        task, fmt::format("{} | (heddle_end ? HEDDLE_OMPSS_EXTENDS : HEDDLE_OMPSS_BEGINS)", mode));
  }
  each.loops.insert(
      each.loops.begin(),
      fmt::format("for (long {0} = {1}.first; {0} != {1}.last + {1}.step; {0} += {1}.step)", index,
                  chunk));
  return each.describe(task, mode);
}

}  // namespace heddle::directives::ompss
