#pragma once

#include <heddle/array/indices.hpp>
#include <heddle/detail/config.hpp>
#include <memory>

namespace heddle {

namespace arrays {
class Exchange;
}

/// Data on its way between nodes. Until it has ended, leave its source unchanged and its
/// destination alone. It moves only while its rank tests or waits, for this or anything else here.
class HEDDLE_API transfer {
 public:
  /// One that has ended.
  transfer() noexcept = default;
  /// For Heddle's own use.
  explicit transfer(std::shared_ptr<arrays::Exchange> exchange) noexcept;
  transfer(transfer&& other) noexcept = default;
  transfer& operator=(transfer&& other) noexcept;
  /// Waits, and reports a failure on standard error.
  ~transfer();

  /// Whether it has ended, on this rank.
  [[nodiscard]] bool test();
  void wait();

  /// For Heddle's own headers. Shrinks `part` to the indices whose neighbours, to the depth of the
  /// halos, it will not write.
  [[nodiscard]] box settled(box part) const;

 private:
  std::shared_ptr<arrays::Exchange> exchange_;
};

}  // namespace heddle
