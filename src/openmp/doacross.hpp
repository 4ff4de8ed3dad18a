#pragma once

#include <cstdint>
#include <cstdlib>
#include <memory>
#include <optional>
#include <vector>

namespace heddle::openmp {

class Region;

/// Which iterations of an `ordered(n)` nest have passed their `depend(source)`. One bit each.
class Doacross {
 public:
  /// The iterations of each loop, outermost first.
  explicit Doacross(std::vector<std::uint64_t> counts);

  /// `next_index` gives the iteration's number in each loop in turn. Empty if there is no such one.
  [[nodiscard]] std::optional<std::uint64_t> find(const auto& next_index) const {
    std::uint64_t number = 0;
    for (const std::uint64_t count : counts_) {
      const auto index = static_cast<std::uint64_t>(next_index());
      if (index >= count) {
        return std::nullopt;
      }
      number = (number * count) + index;
    }
    return number;
  }

  void post(std::optional<std::uint64_t> iteration) noexcept;
  void await(std::optional<std::uint64_t> iteration, const Region& region) const noexcept;

 private:
  std::vector<std::uint64_t> counts_;
  std::unique_ptr<std::uint64_t[], decltype(&std::free)> bits_{nullptr, std::free};
};

}  // namespace heddle::openmp
