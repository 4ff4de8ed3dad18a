// The pointers and variables through which a body reaches data that may be elsewhere: on a device,
// on another node, or in a reduction's private copy.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "ompss/body.hpp"
#include "ompss/context.hpp"
#include "ompss/region.hpp"

namespace heddle::directives::ompss {

class Bases {
 public:
  Bases(const Context& context, const Body& body, std::size_t number)
      : context_(context), body_(body), number_(number) {}

  /// False if the body cannot be made to follow that region.
  bool add(const Region& region);

  /// From 1, or 0 if there is none.
  [[nodiscard]] std::size_t number_of(const Region& region) const;
  [[nodiscard]] std::size_t number_of(std::string_view variable) const;
  [[nodiscard]] const std::string& pointer(std::size_t number) const {
    return bases_[number - 1].pointer;
  }

  /// Makes the body use the moved data. Call it once.
  void redirect(Code& at_start, Code& at_end) const;

 private:
  enum class Way {
    pointer,     // A variable is hidden by a pointer of the same name.
    reference,   // Or by a reference.
    copy,        // C has none, so by a copy, which is stored at the end.
    expression,  // Each mention in the body is replaced.
  };

  struct Base {
    Way way;
    std::string text;
    std::string pointer;
    std::vector<const Region*> regions{};
    bool is_one_object = false;
    std::vector<Span> mentions{};
  };

  [[nodiscard]] std::optional<Base> base_for(const Region& region) const;
  [[nodiscard]] std::optional<Base> variable_base_for(const Region& region) const;
  [[nodiscard]] std::vector<Span> mentions_of(const std::string& expression) const;

  const Context& context_;
  const Body& body_;
  std::size_t number_;
  std::vector<Base> bases_;
};

}  // namespace heddle::directives::ompss
