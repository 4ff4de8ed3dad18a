#pragma once

#include "algorithm/invoke.hpp"

namespace heddle::psy {

/// The file as it was saved, with a call of the layer for each invoke, and the `use` statements for
/// those. Warns of an invoke that the preprocessor has left out.
[[nodiscard]] std::string rewrite_algorithm(const File& file, std::string_view source,
                                            std::span<const Invoke> invokes, Word layer,
                                            Warnings& warnings);

}  // namespace heddle::psy
