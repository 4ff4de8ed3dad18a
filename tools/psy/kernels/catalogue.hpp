#pragma once

#include "faults.hpp"
#include "fortran/modules.hpp"
#include "kernels/kernel.hpp"

namespace heddle::psy {

/// The kernels that an algorithm uses. Each is read once, and its body overrules its metadata.
class Catalogue {
 public:
  Catalogue(Api api, Modules& modules, Warnings& warnings)
      : api_(api), modules_(modules), warnings_(warnings) {}

  /// The one that a name in an invoke stands for. It lasts as long as the catalogue.
  [[nodiscard]] const Kernel& kernel_named(const Scope& scope, Word name);

 private:
  [[noreturn]] void refuse_missing(const Scope& scope, Word name, const Lookup& found) const;

  const Api api_;
  Modules& modules_;
  Warnings& warnings_;
  std::map<const DerivedType*, Kernel> kernels_;
};

}  // namespace heddle::psy
