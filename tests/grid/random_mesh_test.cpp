// Random chains of kernels on random meshes. The plain schedule on one rank gives the bits.
#include "grid/fake_launches.hpp"

namespace test {
namespace {

using Nodes = field<w0<1>>;
using Circulations = field<w1<1>, float>;
using Fluxes = field<w2<0>>;
using Cells = field<w3<0>>;

template <class Field>
HEDDLE_KERNEL double gathered(const auto& in, int k) {
  double value = 0;
  for (int dof = 0; dof < Field::where::dofs; ++dof) {
    value += in(dof, k) / (dof + 2.0);
  }
  return value / (1 + (value * value));
}

template <class Field>
HEDDLE_KERNEL void add_to_each(const auto& out, int k, double value) {
  for (int dof = 0; dof < Field::where::dofs; ++dof) {
    out(dof, k) += static_cast<typename Field::value_type>(value / (dof + 3));
  }
}

template <class Out, class In>
HEDDLE_KERNEL void add_in_cell(increments<column<Out>> out, reads<column<In>, neighbours> in,
                               cell here) {
  for (int k = 0; k < here.layers(); ++k) {
    add_to_each<Out>(out, k, gathered<In>(in, k) + gathered<In>(in.across(k % 4), k));
  }
}

template <class Out, class In>
HEDDLE_KERNEL void set_in_cell(writes<column<Out>> out, reads<column<In>> in, cell here,
                               sum total) {
  for (int k = 0; k < here.layers(); ++k) {
    out(0, k) = gathered<In>(in, k) + here.position({0.5, 0.5, 0.5}, k).x;
    total += gathered<In>(in, k);
  }
}

template <class Out, class In>
HEDDLE_KERNEL void add_on_edge(increments<sides<Out>> out, reads<sides<In>> in, edge here,
                               sum total) {
  for (int k = 0; k < here.layers(); ++k) {
    const double jump =
        gathered<In>(in.first, k) - (gathered<In>(in.second, k) / (here.side_of_first + 1));
    add_to_each<Out>(out.first, k, jump);
    add_to_each<Out>(out.second, k, -jump / 3);
    total += jump;
  }
}

template <class Field>
HEDDLE_KERNEL void blend_dofs(updates<Field> out, reads<Field> in, maximum most) {
  out() = (out() / 3) + (in() / 7);
  most.include(static_cast<double>(out()));
}

template <class Field>
HEDDLE_KERNEL void shrink_dofs(writes<Field> out, reads<Field> in) {
  out() = in() / 3;
}

class MeshProgram {
 public:
  explicit MeshProgram(const mesh& on) {
    std::apply([&](auto&... lists) { (fill(lists, on), ...); }, lists_);
  }

  AnyCall any_call_of(Dice& dice) {
    static constexpr std::array makers{
        &MeshProgram::make<add_in_cell<Nodes, Cells>, Nodes, Cells, false>,
        &MeshProgram::make<add_in_cell<Circulations, Nodes>, Circulations, Nodes, false>,
        &MeshProgram::make<add_in_cell<Cells, Circulations>, Cells, Circulations, false>,
        &MeshProgram::make<set_in_cell<Cells, Fluxes>, Cells, Fluxes, true>,
        &MeshProgram::make<set_in_cell<Nodes, Nodes>, Nodes, Nodes, true>,
        &MeshProgram::make<add_on_edge<Cells, Nodes>, Cells, Nodes, true>,
        &MeshProgram::make<add_on_edge<Fluxes, Cells>, Fluxes, Cells, true>,
        &MeshProgram::make<blend_dofs<Nodes>, Nodes, Nodes, true>,
        &MeshProgram::make<shrink_dofs<Nodes>, Nodes, Nodes, false>,
        &MeshProgram::make<shrink_dofs<Cells>, Cells, Cells, false>};
    return (this->*dice.among(makers))(dice);
  }

  [[nodiscard]] std::vector<double> all() const {
    std::vector<double> values{total_};
    const auto add = [&](const auto& list) {
      for (const auto& each : list) {
        std::ranges::copy(each.read().values, std::back_inserter(values));
      }
    };
    std::apply([&](const auto&... lists) { (add(lists), ...); }, lists_);
    return values;
  }

 private:
  static void fill(auto& list, const mesh& on) {
    for (int count = 1; count <= 3; ++count) {
      list.emplace_back(on, "field").assign([=](vector3 at) {
        return (count * at.x) - (at.y * at.z);
      });
    }
  }

  template <auto Function, class Out, class In, bool Reduces>
  AnyCall make(Dice& dice) {
    const auto first = static_cast<std::size_t>(dice.from(0, 2));
    const auto second = (first + static_cast<std::size_t>(dice.from(1, 2))) % 3;
    Out& out = std::get<std::deque<Out>>(lists_)[first];
    const In& in = std::get<std::deque<In>>(lists_)[second];
    if constexpr (Reduces) {
      return any_call<Function>(over::internal, out, in, total_);
    } else {
      return any_call<Function>(over::internal, out, in);
    }
  }

  std::tuple<std::deque<Nodes>, std::deque<Circulations>, std::deque<Fluxes>, std::deque<Cells>>
      lists_;
  double total_ = 0;
};

/// The same calls for the same dice.
std::array<AnyCall, 6> six_calls(MeshProgram& program, Dice dice) {
  const auto next = [&] { return program.any_call_of(dice); };
  return {next(), next(), next(), next(), next(), next()};
}

void compare_with_one_rank(const auto& shape, Dice& dice) {
  MeshProgram plain{mesh(shape, this_rank())};
  MeshProgram spread{mesh(shape)};
  for (int turn = 0; turn < 4; ++turn) {
    const Dice for_calls(static_cast<unsigned>(dice.from(0, 1 << 30)));
    const auto as_schedule = [](const auto&... calls) { return schedule(calls...); };
    std::apply(as_schedule, six_calls(plain, for_calls)).run();
    if (dice.one_in(3)) {
      std::apply([](const auto&... calls) { test::invoke(calls...); },
                 six_calls(spread, for_calls));
    } else {
      schedule plan = std::apply(as_schedule, six_calls(spread, for_calls));
      transform_at_random(plan, dice);
      plan.run();
    }
  }
  ASSERT_TRUE(spread.all() == plain.all());
}

TEST(RandomMeshes, HaveTheSameBitsUnderEverySchedule) {
  const std::uint64_t device_tasks = heddle::device_statistics().tasks;
  for_seeds(20, [](Dice& dice) {
    const int layers = dice.from(1, 2);
    if (dice.one_in(2)) {
      compare_with_one_rank(cubed_sphere{.cells = dice.from(1, 9), .layers = layers}, dice);
    } else {
      compare_with_one_rank(periodic_plane{dice.from(3, 26), dice.from(3, 18), layers}, dice);
    }
  });
  expect_device_work_since(device_tasks);
}

}  // namespace
}  // namespace test
