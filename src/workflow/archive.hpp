// Parcels of structs that list their `fields`, and of vectors of those.
#pragma once

#include <heddle/detail/parcel.hpp>
#include <tuple>

namespace heddle::workflow {

template <class T>
concept has_fields = requires(T& value) { T::fields(value); };

template <class T>
void pack(detail::parcel& out, const T& value) {
  if constexpr (has_fields<T>) {
    std::apply([&](const auto&... field) { (pack(out, field), ...); }, T::fields(value));
  } else if constexpr (detail::sendable<T>) {
    detail::put(out, value);
  } else {
    detail::put(out, value.size());
    for (const auto& item : value) {
      pack(out, item);
    }
  }
}

template <class T>
void unpack(detail::parcel_reader& in, T& value) {
  if constexpr (has_fields<T>) {
    std::apply([&](auto&... field) { (unpack(in, field), ...); }, T::fields(value));
  } else if constexpr (detail::sendable<T>) {
    value = in.take<T>();
  } else {
    value.resize(in.take<std::size_t>());
    for (auto& item : value) {
      unpack(in, item);
    }
  }
}

[[nodiscard]] detail::parcel packed(const auto& value) {
  detail::parcel bytes;
  pack(bytes, value);
  return bytes;
}

template <class T>
[[nodiscard]] T unpacked(std::span<const std::byte> bytes) {
  detail::parcel_reader reader(bytes);
  T value;
  unpack(reader, value);
  return value;
}

}  // namespace heddle::workflow
