#pragma once

namespace heddle::cluster {

/// Whether some `heddle::spread` has pieces on this node.
[[nodiscard]] bool has_pieces_here() noexcept;

}  // namespace heddle::cluster
