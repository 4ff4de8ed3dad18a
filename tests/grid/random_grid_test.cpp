// Random chains of kernels on random staggered grids, against a model of plain arrays.
#include <map>

#include "grid/fake_launches.hpp"

namespace test {
namespace {

using Shift = std::array<int, 3>;

template <int X, int Y, int Z>
Shift shift_of(offset<X, Y, Z> /*neighbour*/) {
  return {X, Y, Z};
}

/// Every value stays a small whole number, so that sums are exact in the model too.
HEDDLE_KERNEL int stirred(int value) { return ((value % 1009) + 1009) % 1009; }

template <class Out, class In, auto... Stencil>
HEDDLE_KERNEL void spread_out(writes<Out> out, reads<In, Stencil...> in, place here, int salt) {
  int value = salt + static_cast<int>(in()) + (3 * here.i()) + (5 * here.j()) + (7 * here.k());
  ((value = (2 * value) + static_cast<int>(in(Stencil))), ...);
  out() = static_cast<typename Out::value_type>(stirred(value));
}

template <class Out, class In, auto... Stencil>
HEDDLE_KERNEL void mix_in(updates<Out> out, reads<In, Stencil...> in, sum total, int salt) {
  int value = salt + static_cast<int>(in()) + (3 * static_cast<int>(out()));
  ((value = (2 * value) + static_cast<int>(in(Stencil))), ...);
  out() = static_cast<typename Out::value_type>(stirred(value));
  total += stirred(value);
}

using Deep = field<layered<t_points>>;
using DeepU = field<layered<u_points>, float>;

HEDDLE_KERNEL void accumulate_up(updates<column<Deep>> out, reads<column<DeepU>, east> in,
                                 writes<t_field> top) {
  int value = 0;
  for (int k = 0; k < out.levels(); ++k) {
    value = stirred(value + static_cast<int>(out(k)) + static_cast<int>(in(east, k)));
    out(k) = value;
  }
  top() = value;
}

/// A field as the manual describes it.
class Plain {
 public:
  Plain(const grid_shape& shape, detail::point_kind kind)
      : levels_(kind.is_layered ? shape.levels : 1),
        is_layered_(kind.is_layered),
        x_(axis_of(shape, shape.nx, shape.x_boundary, kind.is_on_x_face)),
        y_(axis_of(shape, shape.ny, shape.y_boundary, kind.is_on_y_face)) {
    for_each(over::all, [&](int i, int j, int k) { set(i, j, k, 0); });
  }

  [[nodiscard]] int at(int i, int j, int k) const {
    const auto found = values_.find({is_layered_ ? k : 0, y_.wrapped(j), x_.wrapped(i)});
    return found != values_.end() ? found->second : 0;
  }
  void set(int i, int j, int k, int value) { values_[{k, j, i}] = value; }

  void for_each(over region, const std::function<void(int, int, int)>& visit) const {
    for (int k = 0; k < levels_; ++k) {
      for (int j = y_.first - y_.rim; j < y_.past + y_.rim; ++j) {
        for (int i = x_.first - x_.rim; i < x_.past + x_.rim; ++i) {
          const bool is_internal = i >= x_.first && i < x_.past && j >= y_.first && j < y_.past;
          if (region == over::all || is_internal == (region == over::internal)) {
            visit(i, j, k);
          }
        }
      }
    }
  }

  [[nodiscard]] std::vector<double> all() const {
    std::vector<double> list;
    for_each(over::all, [&](int i, int j, int k) { list.push_back(at(i, j, k)); });
    return list;
  }

 private:
  struct Axis {
    [[nodiscard]] int wrapped(int index) const {
      return rim > 0 ? index : ((index % past) + past) % past;
    }

    int first;
    int past;
    int rim;
  };

  static Axis axis_of(const grid_shape& shape, int cells, boundary ends, bool is_on_face) {
    if (ends == boundary::periodic) {
      return {0, cells, 0};
    }
    const bool is_low = shape.offset == stagger::south_west;
    return {is_on_face && is_low ? 1 : 0, is_on_face && !is_low ? cells - 1 : cells,
            shape.external_depth};
  }

  int levels_;
  bool is_layered_;
  Axis x_;
  Axis y_;
  std::map<Shift, int> values_;
};

template <class Field>
struct Twin {
  explicit Twin(const staggered_grid& on)
      : real(on, "field"), plain(on.shape(), Field::where::kind) {}

  void check() const {
    const auto values = real.read().values;
    ASSERT_EQ(std::vector<double>(values.begin(), values.end()), plain.all());
  }

  void assign(int salt) {
    const auto value = [=](int i, int j, int k = 0) {
      return stirred(salt + (i * j) + (11 * i) + k);
    };
    real.assign(value);
    plain.for_each(over::all, [&](int i, int j, int k) { plain.set(i, j, k, value(i, j, k)); });
  }

  Field real;
  Plain plain;
};

struct Move {
  AnyCall call;
  std::function<void()> in_model;
};

class Program {
 public:
  Program(const grid_shape& shape, Dice& dice) : dice_(dice), grid_(shape) {
    for_each_list([&](auto& list) {
      for (int count = 0; count < 3; ++count) {
        list.emplace_back(grid_).assign(dice.from(0, 99));
      }
    });
  }

  void take_turn() {
    const std::vector<std::function<void()>> turns{
        [&] { invoke_some(dice_.from(1, 4), 1); },
        [&] { invoke_some(dice_.from(3, 8), dice_.one_in(3) ? 130 : 3); },  // Past a full queue.
        [&] { run_schedule(); },
        [&] { run_schedule(); },
        [&] { for_one([](auto& twin) { twin.check(); }); },
        [&] { for_one([&](auto& twin) { twin.assign(dice_.from(0, 99)); }); },
        [&] { for_one([&]<class T>(T& twin) { twin = T(grid_); }); }};
    dice_.among(turns)();
    ASSERT_EQ(total_, plain_total_);
  }

  void check_all() {
    for_each_list(
        [](auto& list) { std::ranges::for_each(list, [](auto& twin) { twin.check(); }); });
  }

 private:
  template <class Field>
  using List = std::deque<Twin<Field>>;

  void for_each_list(const auto& visit) {
    std::apply([&](auto&... lists) { (visit(lists), ...); }, lists_);
  }

  void for_one(const auto& visit) {
    int left = dice_.from(0, std::tuple_size_v<decltype(lists_)> - 1);
    for_each_list([&](auto& list) {
      if (left-- == 0) {
        visit(dice_.among(list));
      }
    });
  }

  template <class Field>
  Twin<Field>& pick(const void* other = nullptr) {
    Twin<Field>& twin = dice_.among(std::get<List<Field>>(lists_));
    return &twin != other ? twin : pick<Field>(other);
  }

  over any_region() {
    constexpr std::array regions{over::internal, over::internal, over::all, over::external};
    return dice_.among(regions);
  }

  static int through(const Plain& in, const std::vector<Shift>& stencil, Shift at, int value) {
    for (const auto [x, y, z] : stencil) {
      value = (2 * value) + in.at(at[0] + x, at[1] + y, at[2] + z);
    }
    return stirred(value);
  }

  template <class Out, class In, auto... Stencil>
  Move spreading() {
    Twin<Out>& out = pick<Out>();
    Twin<In>& in = pick<In>(sizeof...(Stencil) > 0 ? &out : nullptr);
    const over region = any_region();
    const int salt = dice_.from(0, 99);
    return {any_call<spread_out<Out, In, Stencil...>>(region, out.real, in.real, salt),
            [=, &out, &in] {
              out.plain.for_each(region, [&](int i, int j, int k) {
                const int first = salt + in.plain.at(i, j, k) + (3 * i) + (5 * j) + (7 * k);
                out.plain.set(i, j, k, through(in.plain, {shift_of(Stencil)...}, {i, j, k}, first));
              });
            }};
  }

  template <class Out, class In, auto... Stencil>
  Move mixing() {
    Twin<Out>& out = pick<Out>();
    Twin<In>& in = pick<In>(&out);
    const over region = any_region();
    return {any_call<mix_in<Out, In, Stencil...>>(region, out.real, in.real, total_, 1),
            [=, this, &out, &in] {
              out.plain.for_each(region, [&](int i, int j, int k) {
                const int first = 1 + in.plain.at(i, j, k) + (3 * out.plain.at(i, j, k));
                out.plain.set(i, j, k, through(in.plain, {shift_of(Stencil)...}, {i, j, k}, first));
                plain_total_ += out.plain.at(i, j, k);
              });
            }};
  }

  template <class Field>
  Move copying() {
    Twin<Field>& out = pick<Field>();
    Twin<Field>& in = pick<Field>();
    return {AnyCall(copy(out.real, in.real)), [&] { out.plain = in.plain; }};
  }

  Move up_columns() {
    Twin<Deep>& out = pick<Deep>();
    Twin<DeepU>& in = pick<DeepU>();
    Twin<t_field>& top = pick<t_field>();
    const over region = any_region();
    return {any_call<accumulate_up>(region, out.real, in.real, top.real), [=, &out, &in, &top] {
              out.plain.for_each(region, [&](int i, int j, int k) {
                const int below = out.plain.at(i, j, k - 1);
                out.plain.set(i, j, k,
                              stirred(below + out.plain.at(i, j, k) + in.plain.at(i + 1, j, k)));
                top.plain.set(i, j, 0, out.plain.at(i, j, k));
              });
            }};
  }

  Move any_move() {
    static constexpr std::array quiet{&Program::spreading<t_field, t_field>,
                                      &Program::spreading<t_field, t_field, west, north_east>,
                                      &Program::spreading<t_field, u_field, east>,
                                      &Program::spreading<u_field, t_field, west, at<0, -2>>,
                                      &Program::spreading<u_field, Corners, north, at<-3, 1>>,
                                      &Program::spreading<Corners, t_field, south_west>,
                                      &Program::spreading<Corners, u_field, at<17, -18>>,
                                      &Program::spreading<Deep, t_field, south>,
                                      &Program::spreading<DeepU, Deep, above, west>,
                                      &Program::spreading<Deep, Deep, at<1, 1, -1>>,
                                      &Program::copying<t_field>,
                                      &Program::copying<u_field>,
                                      &Program::copying<Deep>,
                                      &Program::up_columns};
    static constexpr std::array reducing{&Program::mixing<t_field, Corners, north_east>,
                                         &Program::mixing<DeepU, u_field>};
    return (this->*(dice_.one_in(12) ? dice_.among(reducing) : dice_.among(quiet)))();
  }

  void invoke_some(int count, int repeats) {
    std::vector<Move> moves;
    moves.reserve(static_cast<std::size_t>(count));
    while (count-- > 0) {
      moves.push_back(any_move());
    }
    const bool is_small = grid_.shape().nx * grid_.shape().ny < 50;
    for (int repeat = 0; repeat < (is_small ? repeats : std::min(repeats, 2)); ++repeat) {
      for (const Move& move : moves) {
        test::invoke(move.call);
        move.in_model();
      }
    }
  }

  void run_schedule() {
    const std::array moves{any_move(), any_move(), any_move(), any_move(), any_move(), any_move()};
    schedule plan = std::apply([](const auto&... each) { return schedule(each.call...); }, moves);
    transform_at_random(plan, dice_);
    for (int runs = dice_.from(1, 3); runs > 0; --runs) {
      plan.run();
      std::ranges::for_each(moves, [](const Move& move) { move.in_model(); });
    }
  }

  using Corners = field<f_points, int>;

  Dice& dice_;
  staggered_grid grid_;
  std::tuple<List<t_field>, List<u_field>, List<Corners>, List<Deep>, List<DeepU>> lists_;
  double total_ = 0;
  double plain_total_ = 0;
};

grid_shape any_shape(Dice& dice) {
  const auto ends = [&] { return dice.one_in(2) ? boundary::closed : boundary::periodic; };
  return {.nx = dice.from(1, dice.one_in(2) ? 5 : 50),
          .ny = dice.from(1, dice.one_in(2) ? 4 : 12),
          .levels = dice.from(1, 3),
          .x_boundary = ends(),
          .y_boundary = ends(),
          .external_depth = dice.from(1, 2),
          .offset = dice.one_in(2) ? stagger::north_east : stagger::south_west};
}

TEST(RandomGrids, GiveTheModelsValuesUnderEverySchedule) {
  const std::uint64_t device_tasks = heddle::device_statistics().tasks;
  for_seeds(25, [](Dice& dice) {
    Program program(any_shape(dice), dice);
    for (int turn = 0; turn < 12; ++turn) {
      program.take_turn();
    }
    program.check_all();
  });
  expect_device_work_since(device_tasks);
}

}  // namespace
}  // namespace test
