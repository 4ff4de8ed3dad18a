// Addresses as numbers. Not by std::bit_cast: Clang's analyser crashes on arithmetic after that.
#pragma once

#include <cstdint>

namespace heddle::platform {

inline std::uintptr_t address_of(const void* pointer) noexcept {
  return reinterpret_cast<std::uintptr_t>(pointer);
}

template <class T = void>
T* pointer_to(std::uintptr_t address) noexcept {
  return reinterpret_cast<T*>(address);  // NOLINT(performance-no-int-to-ptr)
}

}  // namespace heddle::platform
