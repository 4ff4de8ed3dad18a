#include "language/xml.hpp"

#include <algorithm>
#include <array>
#include <pugixml.hpp>
#include <utility>

namespace heddle::flow {
namespace {

constexpr std::string_view cdata_start = "<![CDATA[";
constexpr std::string_view cdata_end = "]]>";
constexpr int deepest_element = 8;

/// Takes the code out of a file, and leaves blanks, so that the rest is XML with the same offsets.
class CodeLifter {
 public:
  explicit CodeLifter(const Source& source)
      : rest(source.text), source_(source), all_(source.text) {
    for (std::size_t at = all_.find('<'); at != npos; at = all_.find('<', at)) {
      at = all_.substr(at).starts_with("<!--") ? end_of(at, "-->", "comment") : pass_tag(at);
    }
  }

  std::string rest;
  std::map<std::size_t, Text> code;  // By the offset of its element.

 private:
  static constexpr std::size_t npos = std::string_view::npos;

  [[nodiscard]] Spot spot_at(std::size_t at) const {
    return {&source_, static_cast<std::uint32_t>(at)};
  }

  [[nodiscard]] std::size_t end_of(std::size_t start, std::string_view mark,
                                   std::string_view what) const {
    const std::size_t found = all_.find(mark, start);
    if (found == npos) {
      spot_at(start).fail(fmt::format("this {} has no '{}'", what, mark));
    }
    return found + mark.size();
  }

  [[nodiscard]] std::string_view name_at(std::size_t at) const {
    return all_.substr(at, all_.find_first_of(" \t\n/<>", at) - at);
  }

  std::size_t pass_tag(std::size_t start) {
    constexpr std::array holders{"header", "source", "footer", "graph", "description"};
    const std::string_view name = name_at(start + 1);
    if (std::ranges::find(holders, name) == holders.end()) {
      return start + 1;
    }
    const std::size_t begin = end_of(start, ">", "tag");
    if (all_[begin - 2] == '/') {
      return begin;
    }
    const std::size_t end = lift(name, begin, code.emplace(start, spot_at(begin)).first->second);
    if (end == npos) {
      spot_at(start).fail(fmt::format("<{0}> has no </{0}>", name));
    }
    std::fill(&rest[begin], &rest[end], ' ');
    return end;
  }

  /// Gives where its closing tag is.
  std::size_t lift(std::string_view name, std::size_t at, Text& out) const {
    for (std::size_t mark = 0; (mark = all_.find_first_of("<&", at)) != npos;) {
      out.append(all_.substr(at, mark - at), at);
      const std::string_view ahead = all_.substr(mark);
      if (ahead.starts_with("</") && name_at(mark + 2) == name) {
        return mark;
      }
      if (ahead.starts_with(cdata_start)) {
        const std::size_t first = mark + cdata_start.size();
        at = end_of(mark, cdata_end, "CDATA section");
        out.append(all_.substr(first, at - cdata_end.size() - first), first);
      } else if (ahead.starts_with("<!--")) {
        at = end_of(mark, "-->", "comment");
        const auto lines = std::ranges::count(all_.substr(mark, at - mark), '\n');
        out.append(" " + std::string(static_cast<std::size_t>(lines), '\n'), mark);
      } else {
        at = mark + append_letter(ahead, mark, out);
      }
    }
    return npos;
  }

  /// An entity, or else a bare `&` or `<`. Gives its length.
  static std::size_t append_letter(std::string_view ahead, std::size_t origin, Text& out) {
    const std::size_t end = ahead.substr(0, 10).find_first_of(";<& ", 1);
    if (ahead[0] == '<' || end == npos || ahead[end] != ';') {
      out.append(ahead.substr(0, 1), origin);
      return 1;
    }
    pugi::xml_document entity;  // One that it does not know stays as it is.
    entity.load_buffer(ahead.data(), end + 1, pugi::parse_fragment | pugi::parse_escapes);
    out.append(entity.child_value(), origin);
    return end + 1;
  }

  const Source& source_;
  const std::string_view all_;
};

Element element_of(pugi::xml_node node, const Source& source, const CodeLifter& lifter,
                   Definitions& definitions, int depth) {
  const auto offset = static_cast<std::uint32_t>(node.offset_debug() - 1);
  Element element{.name = node.name(), .spot = {&source, offset}};
  if (depth > deepest_element) {
    element.spot.fail("elements are nested too deeply");
  }
  for (const pugi::xml_attribute attribute : node.attributes()) {
    Text value(element.spot);
    if (*attribute.value() != '\0') {
      value.append(attribute.value(),
                   static_cast<std::size_t>(attribute.value() - lifter.rest.data()));
    }
    if (!element.attributes.emplace(attribute.name(), definitions.applied_to(value)).second) {
      value.fail(fmt::format("'{}' is given twice", shown(attribute.name())));
    }
  }
  const auto code = lifter.code.find(offset);
  element.code =
      code != lifter.code.end() ? definitions.applied_to(code->second) : Text(element.spot);
  for (const pugi::xml_node child : node.children()) {
    if (child.type() == pugi::node_element) {
      element.children.push_back(element_of(child, source, lifter, definitions, depth + 1));
    }
  }
  return element;
}

}  // namespace

const Text* Element::find(const std::string& attribute) const {
  return value(attribute).empty() ? nullptr : &attributes.at(attribute);
}

const Text& Element::require(const std::string& attribute) const {
  if (find(attribute) == nullptr) {
    spot.fail(fmt::format("<{}> needs the attribute '{}'", name, attribute));
  }
  return attributes.at(attribute);
}

std::string Element::value(const std::string& attribute) const {
  return attributes.contains(attribute) ? trimmed(attributes.at(attribute).letters()) : "";
}

const Element* Element::child(std::string_view wanted) const {
  const Element* found = nullptr;
  for (const Element& one : children) {
    if (one.name == wanted && std::exchange(found, &one) != nullptr) {
      one.spot.fail(fmt::format("<{}> may have only one <{}>", name, wanted));
    }
  }
  return found;
}

void Element::allow(std::initializer_list<std::string_view> its_attributes,
                    std::initializer_list<std::string_view> its_children) const {
  for (const auto& [attribute, text] : attributes) {
    if (attribute != "description" && !attribute.starts_with("xmlns") &&
        !attribute.starts_with("xsi:") && std::ranges::count(its_attributes, attribute) == 0) {
      text.fail(fmt::format("<{}> has no attribute '{}'", name, shown(attribute)));
    }
  }
  for (const Element& one : children) {
    if (one.name != "description" && std::ranges::count(its_children, one.name) == 0) {
      one.spot.fail(fmt::format("<{}> cannot hold <{}>", name, shown(one.name)));
    }
  }
}

Element parse_xml(const Source& source, Definitions& definitions) {
  CodeLifter lifter(source);
  lifter.rest += '\n';  // The parser takes the last byte for itself.
  pugi::xml_document document;
  const pugi::xml_parse_result result = document.load_buffer_inplace(
      lifter.rest.data(), lifter.rest.size(), pugi::parse_default, pugi::encoding_utf8);
  if (!result) {
    const auto offset = std::min(static_cast<std::size_t>(result.offset), source.text.size());
    throw Fault(source.place_of(offset), fmt::format("bad XML: {}", result.description()));
  }
  const pugi::xml_node root = document.document_element();
  if (const pugi::xml_node second = root.next_sibling(); second.type() == pugi::node_element) {
    throw Fault(source.place_of(static_cast<std::size_t>(second.offset_debug() - 1)),
                "a file may hold only one application or component");
  }
  return element_of(root, source, lifter, definitions, 0);
}

}  // namespace heddle::flow
