// nodes, template, distribute, align and shadow.
#pragma once

#include <functional>
#include <vector>

#include "xmp/names.hpp"

namespace heddle::directives::xmp {

class Declarations {
 public:
  explicit Declarations(Names& names) : names_(names) {}

  [[nodiscard]] static bool takes(std::string_view directive_name);

  /// These throw Fault.
  void read(const Directive& directive);
  [[nodiscard]] Code template_fix(const Directive& directive) const;
  /// Once it is known how the arrays are used.
  void write();

 private:
  struct Declaration {
    const Directive* directive;
    Code variables{};
    Code calls{};
    std::vector<const Array*> arrays{};  // That it aligns, or gives a shadow.
  };

  void read_nodes(Items& items, Declaration& out);
  void read_template(Items& items, Declaration& out);
  void read_distribute(Items& items, Declaration& out);
  void read_align(Items& items, Declaration& out);
  void read_shadow(Items& items, Declaration& out);
  void add_handle(const std::string& name, Declaration& out) const;
  [[nodiscard]] Variable aligned_variable(const Directive& directive, const Item& name,
                                          std::size_t rank) const;
  [[nodiscard]] std::string bounds_of(const Directive& directive, const Item& list) const;
  [[nodiscard]] std::string formats_of(const Directive& directive, const Item& list,
                                       Space& space) const;
  void write_alignment(const Array& array, Declaration& out) const;
  void take_storage_away(const Array& array) const;

  Names& names_;
  std::vector<Declaration> all_;
};

/// An initialiser of `struct heddle_xmp_width`, from `w`, `below:above` or `*`.
[[nodiscard]] std::string width_of(const Names& names, const Directive& directive, Subscript width);

}  // namespace heddle::directives::xmp
