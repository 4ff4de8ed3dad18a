// Kernels that every model needs, for any field. Those that write visit all of a grid's points,
// and those that reduce visit the internal ones.
#pragma once

#include <heddle/grid/kernel.hpp>

namespace heddle::grid {
namespace detail::builtin {

template <class F>
using value = typename F::value_type;

template <class F>
HEDDLE_KERNEL void set(writes<F> y, value<F> a) {
  y() = a;
}

template <class F>
HEDDLE_KERNEL void copy(writes<F> y, reads<F> x) {
  y() = x();
}

template <class F>
HEDDLE_KERNEL void scale(updates<F> y, value<F> a) {
  y() *= a;
}

template <class F>
HEDDLE_KERNEL void axpy(updates<F> y, value<F> a, reads<F> x) {
  y() += a * x();
}

template <class F>
HEDDLE_KERNEL void combine(writes<F> z, value<F> a, reads<F> x, value<F> b, reads<F> y) {
  z() = (a * x()) + (b * y());
}

template <class F>
HEDDLE_KERNEL void multiply(writes<F> z, reads<F> x, reads<F> y) {
  z() = x() * y();
}

template <class F>
HEDDLE_KERNEL void divide(writes<F> z, reads<F> x, reads<F> y) {
  z() = x() / y();
}

template <class F>
HEDDLE_KERNEL void inner_product(sum total, reads<F> x, reads<F> y) {
  total += static_cast<double>(x()) * static_cast<double>(y());
}

template <class F>
HEDDLE_KERNEL void sum_of(sum total, reads<F> x) {
  total += static_cast<double>(x());
}

template <class F>
HEDDLE_KERNEL void range_of(minimum least, maximum most, reads<F> x) {
  least.include(static_cast<double>(x()));
  most.include(static_cast<double>(x()));
}

}  // namespace detail::builtin

inline namespace HEDDLE_GRID_BUILD {

/// y = a
template <class W, class T>
[[nodiscard]] auto set(field<W, T>& y, std::convertible_to<T> auto&& a) {
  return kernel<detail::builtin::set<field<W, T>>, over::all>(y, a);
}

/// y = x. Within a fused loop it moves nothing.
template <class W, class T>
[[nodiscard]] auto copy(field<W, T>& y, const field<W, T>& x) {
  return kernel<detail::builtin::copy<field<W, T>>, over::all, detail::copies{}>(y, x);
}

/// y = a y
template <class W, class T>
[[nodiscard]] auto scale(field<W, T>& y, std::convertible_to<T> auto&& a) {
  return kernel<detail::builtin::scale<field<W, T>>, over::all>(y, a);
}

/// y = y + a x
template <class W, class T>
[[nodiscard]] auto axpy(field<W, T>& y, std::convertible_to<T> auto&& a, const field<W, T>& x) {
  return kernel<detail::builtin::axpy<field<W, T>>, over::all>(y, a, x);
}

/// z = a x + b y
template <class W, class T>
[[nodiscard]] auto combine(field<W, T>& z, std::convertible_to<T> auto&& a, const field<W, T>& x,
                           std::convertible_to<T> auto&& b, const field<W, T>& y) {
  return kernel<detail::builtin::combine<field<W, T>>, over::all>(z, a, x, b, y);
}

/// z = x y
template <class W, class T>
[[nodiscard]] auto multiply(field<W, T>& z, const field<W, T>& x, const field<W, T>& y) {
  return kernel<detail::builtin::multiply<field<W, T>>, over::all>(z, x, y);
}

/// z = x / y
template <class W, class T>
[[nodiscard]] auto divide(field<W, T>& z, const field<W, T>& x, const field<W, T>& y) {
  return kernel<detail::builtin::divide<field<W, T>>, over::all>(z, x, y);
}

/// Adds the sum of x y to `total`.
template <class W, class T>
[[nodiscard]] auto inner_product(double& total, const field<W, T>& x, const field<W, T>& y) {
  return kernel<detail::builtin::inner_product<field<W, T>>>(total, x, y);
}

/// Adds the sum of x to `total`.
template <class W, class T>
[[nodiscard]] auto sum_of(double& total, const field<W, T>& x) {
  return kernel<detail::builtin::sum_of<field<W, T>>>(total, x);
}

/// Widens the range from `least` to `most` until it holds x.
template <class W, class T>
[[nodiscard]] auto range_of(double& least, double& most, const field<W, T>& x) {
  return kernel<detail::builtin::range_of<field<W, T>>>(least, most, x);
}

}  // namespace HEDDLE_GRID_BUILD
}  // namespace heddle::grid
