// YML's XML, which differs from the real thing: the elements that hold code may hold any text.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "language/definitions.hpp"

namespace heddle::flow {

struct Element {
  /// Null if it is absent or blank.
  [[nodiscard]] const Text* find(const std::string& attribute) const;
  /// Throws Fault then.
  [[nodiscard]] const Text& require(const std::string& attribute) const;
  /// Without the blanks around it. Empty if it is absent.
  [[nodiscard]] std::string value(const std::string& attribute) const;

  /// Null if there is none. Throws Fault if there are two.
  [[nodiscard]] const Element* child(std::string_view wanted) const;
  /// Throws Fault for any other attribute or child, but for `description`.
  void allow(std::initializer_list<std::string_view> its_attributes,
             std::initializer_list<std::string_view> its_children = {}) const;

  std::string name;
  Spot spot;
  std::map<std::string, Text> attributes{};
  std::vector<Element> children{};
  Text code{};  // Only in `header`, `source`, `footer` and `graph`.
};

/// The root. Throws Fault.
[[nodiscard]] Element parse_xml(const Source& source, Definitions& definitions);

}  // namespace heddle::flow
