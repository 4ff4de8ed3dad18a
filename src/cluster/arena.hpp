#pragma once

#include <cstddef>
#include <memory>

namespace heddle::cluster {

/// Zeroed memory for what crosses the network. Large buffers lie side by side on huge pages, which
/// are several times quicker to fault in, and for MPI to pin. One thread at a time.
class Arena {
  class Slab;

 public:
  struct Freer {
    void operator()(std::byte* memory) const noexcept;

    std::shared_ptr<Slab> slab{};  // Null for a small buffer.
    std::size_t bytes = 0;
  };

  using Memory = std::unique_ptr<std::byte[], Freer>;

  /// Ends the job if there is none.
  [[nodiscard]] Memory allocate(std::size_t bytes);

 private:
  std::shared_ptr<Slab> slab_;
};

}  // namespace heddle::cluster
