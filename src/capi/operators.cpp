// The built-in reductions.
#include <heddle/heddle.h>

#include <array>
#include <complex>
#include <cstdint>
#include <limits>
#include <type_traits>
#include <utility>

namespace heddle::capi {
namespace {

constexpr int operation_count = HEDDLE_BIT_XOR + 1;

template <int Operation, class T>
constexpr bool applies() {
  if constexpr (Operation >= HEDDLE_BIT_AND) {
    return std::is_integral_v<T>;
  }
  return Operation <= HEDDLE_PRODUCT || std::is_arithmetic_v<T>;
}

template <int Operation, class T>
constexpr T identity_for() {
  using limits = std::numeric_limits<T>;
  if constexpr (Operation == HEDDLE_MIN) {
    return limits::has_infinity ? limits::infinity() : limits::max();
  } else if constexpr (Operation == HEDDLE_MAX) {
    return limits::has_infinity ? static_cast<T>(-limits::infinity()) : limits::lowest();
  } else if constexpr (Operation == HEDDLE_BIT_AND) {
    return static_cast<T>(-1);
  } else {
    return T(Operation == HEDDLE_PRODUCT || Operation == HEDDLE_AND ? 1 : 0);
  }
}

/// Integers wrap around, since a part of a sum may overflow where the whole does not.
template <int Operation, class T>
T apply(T left, T right) {
  using Wide = std::conditional_t<std::is_integral_v<T>, std::uint64_t, T>;
  const auto first = static_cast<Wide>(left);    // NOLINT(bugprone-signed-char-misuse)
  const auto second = static_cast<Wide>(right);  // NOLINT(bugprone-signed-char-misuse)
  if constexpr (Operation == HEDDLE_SUM) {
    return static_cast<T>(first + second);
  } else if constexpr (Operation == HEDDLE_PRODUCT) {
    const Wide product = first * second;
    return static_cast<T>(product);
  } else if constexpr (Operation == HEDDLE_MIN) {
    return right < left ? right : left;
  } else if constexpr (Operation == HEDDLE_MAX) {
    return right > left ? right : left;
  } else if constexpr (Operation == HEDDLE_AND) {
    return static_cast<T>(first != 0 && second != 0);
  } else if constexpr (Operation == HEDDLE_OR) {
    return static_cast<T>(first != 0 || second != 0);
  } else if constexpr (Operation == HEDDLE_BIT_AND) {
    return static_cast<T>(first & second);
  } else if constexpr (Operation == HEDDLE_BIT_OR) {
    return static_cast<T>(first | second);
  } else {
    return static_cast<T>(first ^ second);
  }
}

template <int Operation, class T>
struct Operator {
  static void combine(void* into, const void* from, std::size_t count) {
    for (std::size_t at = 0; at < count; ++at) {
      T& total = static_cast<T*>(into)[at];
      total = apply<Operation>(total, static_cast<const T*>(from)[at]);
    }
  }

  static constexpr T identity = identity_for<Operation, T>();
  static constexpr heddle_reducer reducer{sizeof(T), &identity, combine};
};

template <int Operation, class T>
constexpr const heddle_reducer* reducer_for() {
  if constexpr (applies<Operation, T>()) {
    return &Operator<Operation, T>::reducer;
  } else {
    return nullptr;
  }
}

template <class T, int... Operations>
constexpr auto reducers_for(std::integer_sequence<int, Operations...> /*all*/) {
  return std::array{reducer_for<Operations, T>()...};
}

template <class... Types>
constexpr std::array reducers_by_type{
    reducers_for<Types>(std::make_integer_sequence<int, operation_count>{})...};

constexpr auto reducers =
    reducers_by_type<bool, std::int8_t, std::int16_t, std::int32_t, std::int64_t, std::uint8_t,
                     std::uint16_t, std::uint32_t, std::uint64_t, float, double, long double,
                     std::complex<float>, std::complex<double>>;
static_assert(reducers.size() == HEDDLE_DOUBLE_COMPLEX - HEDDLE_BOOL + 1);

}  // namespace
}  // namespace heddle::capi

const heddle_reducer* heddle_operator(int operation, int type) {
  using heddle::capi::reducers;
  const auto row = static_cast<std::size_t>(type) - HEDDLE_BOOL;
  const auto column = static_cast<std::size_t>(operation);
  return row < reducers.size() && column < reducers[row].size() ? reducers[row][column] : nullptr;
}
