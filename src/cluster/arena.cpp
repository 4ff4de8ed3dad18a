#include "cluster/arena.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <heddle/cluster.hpp>
#include <heddle/detail/task_record.hpp>
#include <span>
#include <string>

#include "platform/errors.hpp"

namespace heddle::cluster {
namespace {

constexpr std::size_t alignment = 256;
constexpr std::size_t least_large_bytes = std::size_t{1} << 16U;
constexpr std::size_t usual_slab_bytes = std::size_t{1} << 26U;

[[noreturn]] void lack_memory(std::size_t bytes) {
  platform::fatal("rank " + std::to_string(this_node()) + " has no memory for " +
                  std::to_string(bytes) + " more bytes; lower HEDDLE_NODE_MEMORY");
}

}  // namespace

/// Its addresses are used once. A buffer gives back its pages, and the last one the addresses.
class Arena::Slab {
 public:
  explicit Slab(std::size_t bytes) {
    void* const start =
        mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED) {
      lack_memory(bytes);
    }
    madvise(start, bytes, MADV_HUGEPAGE);
    all_ = unused = {static_cast<std::byte*>(start), bytes};
  }
  ~Slab() { munmap(all_.data(), all_.size()); }
  Slab(const Slab&) = delete;
  Slab& operator=(const Slab&) = delete;

  void give_back(std::byte* memory, std::size_t bytes) noexcept {
    madvise(all_.data(), all_.size(), MADV_NOHUGEPAGE);  // Or the kernel would fill the hole again.
    madvise(memory, bytes, MADV_DONTNEED);
  }

  std::span<std::byte> unused;

 private:
  std::span<std::byte> all_;
};

void Arena::Freer::operator()(std::byte* memory) const noexcept {
  slab ? slab->give_back(memory, bytes) : std::free(memory);
}

Arena::Memory Arena::allocate(std::size_t bytes) {
  if (bytes < least_large_bytes) {
    void* memory = nullptr;
    if (posix_memalign(&memory, alignment, bytes) != 0) {
      lack_memory(bytes);
    }
    return {static_cast<std::byte*>(std::memset(memory, 0, bytes)), Freer{}};
  }
  const std::size_t room = detail::round_up(bytes, static_cast<std::size_t>(getpagesize()));
  if (!slab_ || slab_->unused.size() < room) {
    slab_ = std::make_shared<Slab>(std::max(room, usual_slab_bytes));
  }
  std::byte* const memory = slab_->unused.data();
  slab_->unused = slab_->unused.subspan(room);
  return {memory, Freer{.slab = slab_, .bytes = room}};
}

}  // namespace heddle::cluster
