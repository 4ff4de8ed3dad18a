#pragma once

#include <algorithm>
#include <cstdint>
#include <type_traits>
#include <utility>

namespace heddle::platform {

/// A vector of plain values that allocates only past `Inline` of them.
template <class T, std::uint32_t Inline>
class SmallVector {
  static_assert(std::is_trivial_v<T>);

 public:
  // Not a member initialiser, for which GCC would clear the whole union.
  SmallVector() noexcept { storage_.heap = nullptr; }  // NOLINT(*-member-init)
  SmallVector(SmallVector&& other) noexcept : SmallVector() { swap(other); }
  SmallVector& operator=(SmallVector&& other) noexcept {
    swap(other);
    return *this;
  }
  ~SmallVector() {
    if (on_heap()) {
      delete[] storage_.heap;
    }
  }

  [[nodiscard]] T* begin() noexcept { return on_heap() ? storage_.heap : storage_.local; }
  [[nodiscard]] T* end() noexcept { return begin() + size_; }
  [[nodiscard]] const T* begin() const noexcept {
    return on_heap() ? storage_.heap : storage_.local;
  }
  [[nodiscard]] const T* end() const noexcept { return begin() + size_; }
  [[nodiscard]] std::uint32_t size() const noexcept { return size_; }
  [[nodiscard]] bool empty() const noexcept { return size_ == 0; }
  [[nodiscard]] bool full() const noexcept { return size_ == capacity_; }

  void clear() noexcept { size_ = 0; }

  void assign_one(T value) noexcept {
    *begin() = value;
    size_ = 1;
  }

  void push_back(T value) {
    if (full()) [[unlikely]] {
      grow();
    }
    begin()[size_++] = value;
  }

  void erase_if(auto predicate) {
    size_ = static_cast<std::uint32_t>(std::remove_if(begin(), end(), predicate) - begin());
  }

  [[gnu::noinline]] void grow() {
    T* larger = new T[std::size_t{capacity_} * growth];
    std::copy(begin(), end(), larger);
    if (on_heap()) {
      delete[] storage_.heap;
    }
    storage_.heap = larger;
    capacity_ *= growth;
  }

  void swap(SmallVector& other) noexcept {
    std::swap(size_, other.size_);
    std::swap(capacity_, other.capacity_);
    std::swap(storage_, other.storage_);
  }

 private:
  static constexpr std::uint32_t growth = 4;

  [[nodiscard]] bool on_heap() const noexcept { return capacity_ > Inline; }

  std::uint32_t size_ = 0;
  std::uint32_t capacity_ = Inline;
  union {
    T* heap;
    T local[Inline];
  } storage_;
};

}  // namespace heddle::platform
