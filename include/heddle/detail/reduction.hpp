// The `reduce` mode: a task works on a private copy, which is then folded into the real data.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <heddle/detail/arguments.hpp>
#include <memory>
#include <string_view>
#include <type_traits>

namespace heddle::detail {

/// Excludes other folds into the same page-sized stretch of memory.
class fold_guard {
 public:
  static constexpr std::size_t stretch = 4096;

  HEDDLE_API explicit fold_guard(const void* element) noexcept;
  HEDDLE_API ~fold_guard();
  fold_guard(const fold_guard&) = delete;
  fold_guard& operator=(const fold_guard&) = delete;

 private:
  std::size_t lock_;
};

/// The address of `name` stands for an operator on one element type.
template <class T, class Op>
struct HEDDLE_LOCAL operator_tag {
  static inline char name = 0;
};

/// Reductions may be reordered only if they have the same operator, state included.
template <class T, class Op>
access_group reduction_group(const Op& op) noexcept {
  const auto tag = reinterpret_cast<std::uintptr_t>(&operator_tag<T, Op>::name);
  if constexpr (std::is_empty_v<Op>) {
    return tag;
  } else if constexpr (std::is_trivially_copyable_v<Op>) {
    const std::string_view state(reinterpret_cast<const char*>(&op), sizeof op);
    constexpr access_group past_fixed_groups = access_group{1} << 63U;
    return (tag ^ std::hash<std::string_view>{}(state)) | past_fixed_groups;
  } else {
    return groups::exclusive;  // Cannot be compared.
  }
}

/// Calls `fold(first, length)` for parts of `count` elements, each under its guard.
void fold_in_stretches(const void* target, std::size_t element_size, std::size_t count,
                       const auto& fold) {
  for (std::size_t done = 0; done < count;) {
    const std::byte* next = static_cast<const std::byte*>(target) + (done * element_size);
    const std::size_t offset = reinterpret_cast<std::uintptr_t>(next) % fold_guard::stretch;
    const std::size_t starting_here =
        (fold_guard::stretch - offset + element_size - 1) / element_size;
    const std::size_t length = std::min(count - done, starting_here);
    const fold_guard guard(next);
    fold(done, length);
    done += length;
  }
}

template <class T, class Op>
void fold_line(T* target, T* partial, std::size_t count, Op& op) {
  fold_in_stretches(target, sizeof(T), count, [&](std::size_t first, std::size_t length) {
    for (std::size_t i = first; i < first + length; ++i) {
      target[i] = static_cast<T>(std::invoke(op, std::move(target[i]), std::move(partial[i])));
    }
  });
}

/// `partial` has the same shape, with no gaps.
template <class T, class Op>
void fold_block(brick<T> target, T* partial, Op& op) {
  if (target.nx == 0) {
    return;
  }
  for (std::ptrdiff_t z = 0; z < target.nz; ++z) {
    for (std::ptrdiff_t y = 0; y < target.ny; ++y) {
      fold_line(&target(0, y, z), partial, static_cast<std::size_t>(target.nx), op);
      partial += target.nx;
    }
  }
}

template <class T, class Op>
struct private_object {
  T* target;
  T& partial;  // The task's own copy of the identity.
  Op& op;

  T& get() { return partial; }
  void commit() { fold_line(target, std::addressof(partial), 1, op); }
};

template <class View, class Op>
class private_block {
  using element = typename View::element_type;

 public:
  private_block(View target, const element& identity, Op& op) : target_(target), op_(op) {
    const brick<element> block = view_traits<View>::as_brick(target);
    const auto count = static_cast<std::size_t>(block.nx * block.ny * block.nz);
    partial_ = std::make_unique_for_overwrite<element[]>(count);
    std::fill_n(partial_.get(), count, identity);
  }

  View get() { return view_traits<View>::packed(target_, partial_.get()); }

  void commit() { fold_block(view_traits<View>::as_brick(target_), partial_.get(), op_); }

 private:
  View target_;
  Op& op_;
  std::unique_ptr<element[]> partial_;
};

template <builtin_view View, class Op, bool IsWhole>
struct reduction_argument : mode_argument {
  using element = typename View::element_type;

  struct declaration {
    View view;
    access_group group;
    void describe(description& out) const noexcept {
      out.add(region_of(view), group, motion::fold);
    }
    void inspect(inspector& out) const { inspect_view(out, view, group, motion::fold); }
  };
  struct value {
    element identity;
    Op op;
  };

  View view;
  value fold;

  [[nodiscard]] std::size_t trailing_bytes() const { return 0; }
  declaration declare(trailer& /*room*/) const { return {view, reduction_group<element>(fold.op)}; }
  value take_value() { return std::move(fold); }
  static auto bind(const declaration& d, value& v) {
    if constexpr (is_object_view<View>) {
      return private_object<element, Op>{d.view.address, v.identity, v.op};
    } else {
      return private_block<View, Op>(d.view, v.identity, v.op);
    }
  }
};

}  // namespace heddle::detail
