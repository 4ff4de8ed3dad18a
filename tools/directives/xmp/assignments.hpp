// `gmove` and `array`, whose statements assign sections and so are not C.
#pragma once

#include "xmp/names.hpp"

namespace heddle::directives::xmp {

/// The parser then sees empty statements.
void hide_assignments(SourceFile& file);

/// These throw Fault.
void translate_gmove(const Names& names, const Directive& directive);
void translate_array(const Names& names, const Directive& directive);

/// Takes the clause `async(id)`, if it is next, and gives a pointer to its number or "NULL".
[[nodiscard]] std::string take_async(const Names& names, Items& items);

}  // namespace heddle::directives::xmp
