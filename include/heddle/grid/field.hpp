// A value at each point of a grid, or at each dof of a function space.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <heddle/array/indices.hpp>
#include <heddle/grid/elements.hpp>
#include <heddle/grid/staggered_grid.hpp>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace heddle {

namespace grids {
class Field;
}

namespace grid {
namespace detail {

enum class element_type : std::uint8_t { float64, float32, int32 };

template <class T>
constexpr element_type element_type_of() {
  static_assert(std::same_as<T, double> || std::same_as<T, float> || std::same_as<T, int>,
                "heddle: a field holds double, float or int");
  if (std::same_as<T, int>) {
    return element_type::int32;
  }
  return std::same_as<T, float> ? element_type::float32 : element_type::float64;
}

template <class Where>
concept on_grid = std::same_as<typename Where::domain_type, staggered_grid>;

}  // namespace detail

/// Any field, for lists of them.
class HEDDLE_API any_field {
 public:
  [[nodiscard]] const std::string& name() const;

  /// For Heddle's own headers. Null once it has been moved from.
  [[nodiscard]] grids::Field* state() const noexcept { return state_.get(); }

 protected:
  struct label {
    detail::element_type type;
    std::string name;
    std::string units;
  };

  any_field(const staggered_grid& on, detail::point_kind kind, label given);
  any_field(const mesh& on, detail::element_shape kind, label given);
  any_field(any_field&&) noexcept = default;
  any_field& operator=(any_field&&) noexcept = default;
  ~any_field() = default;

  [[nodiscard]] box indices() const;
  void gather(std::span<std::byte> all) const;
  /// `fill` gets the start of a row of this rank's, its range of i, its j and its k.
  void assign_rows(const std::function<void(std::byte*, interval, int, int)>& fill);
  /// `fill` gets a dof's address and its position.
  void assign_dofs(const std::function<void(std::byte*, vector3)>& fill);

 private:
  std::shared_ptr<grids::Field> state_;
};

namespace detail {
HEDDLE_API std::size_t position_in(const box& indices, std::int64_t i, std::int64_t j,
                                   std::int64_t k);
}

/// A copy of a whole field, on the host. It does not follow later changes.
template <class T>
struct snapshot {
  /// Of i, j and k, with the external points. On a mesh, i numbers the dofs whatever the ranks.
  box indices;
  /// With i fastest, and k slowest.
  std::vector<T> values;

  /// Throws `heddle::error` outside the indices.
  [[nodiscard]] T operator()(std::int64_t i, std::int64_t j = 0, std::int64_t k = 0) const {
    return values[detail::position_in(indices, i, j, k)];
  }
};

/// `Where` is a kind of point or a function space. It starts as zeros. It can be moved and
/// swapped, and the built-in `copy` copies its values.
template <class Where, class T = double>
class field : public any_field {
 public:
  using where = Where;
  using value_type = T;

  /// The name is for messages, schedules and files.
  field(const typename Where::domain_type& on, std::string its_name, std::string units = "")
      : any_field(on, Where::kind,
                  {detail::element_type_of<T>(), std::move(its_name), std::move(units)}) {}

  /// Gives every rank all of it, as the kernels invoked so far leave it.
  [[nodiscard]] snapshot<T> read() const {
    snapshot<T> all{indices(), {}};
    all.values.resize(static_cast<std::size_t>(all.indices[0].size() * all.indices[1].size() *
                                               all.indices[2].size()));
    gather(std::as_writable_bytes(std::span(all.values)));
    return all;
  }

  /// Sets each point to `value(i, j)` or `value(i, j, k)`, and each dof to `value(position)`. It is
  /// called on this thread, for this rank's part.
  template <class Function>
  void assign(Function value) {
    if constexpr (detail::on_grid<Where>) {
      assign_rows([&](std::byte* first, interval is, int j, int k) {
        T* next = reinterpret_cast<T*>(first);
        for (auto i = static_cast<int>(is.begin); i < is.end; ++i) {
          *next++ = static_cast<T>(value_at(value, i, j, k));
        }
      });
    } else {
      assign_dofs([&](std::byte* dof, vector3 position) {
        *reinterpret_cast<T*>(dof) = static_cast<T>(value(position));
      });
    }
  }

 private:
  static auto value_at(auto& value, int i, int j, [[maybe_unused]] int k) {
    if constexpr (Where::kind.is_layered) {
      return value(i, j, k);
    } else {
      return value(i, j);
    }
  }
};

using t_field = field<t_points>;
using u_field = field<u_points>;
using v_field = field<v_points>;
using f_field = field<f_points>;

/// Says what each cell is.
using mask_field = field<t_points, int>;
inline constexpr int dry = 0;
inline constexpr int wet = 1;
inline constexpr int open_sea = -1;

}  // namespace grid
}  // namespace heddle
