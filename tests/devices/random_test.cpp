// The random programs, with their tasks spread over the CPUs, every device and every node.
#include <atomic>
#include <map>
#include <mutex>

#include "devices/random_program.hpp"
#include "devices/tasks.hpp"

namespace test {
namespace {

/// On a device, tasks with a `concurrent` access take turns.
void add_concurrently(auto& on_device, const auto& block) { on_device(Operation::add, 0, block); }

/// On the CPUs they run together, unless there is a device or a node to which they could move.
void add_concurrently(OnCpu& cpu, const Brick& block) {
  for_each_cell(block, [&](Cell& cell) {
    cpu.state = stir(cpu.state, 1);
    std::atomic_ref(cell).fetch_add(cpu.state, std::memory_order_relaxed);
  });
}

/// Interpreter::compute(), as operations.
struct RandomStep {
  void operator()(auto&& apply, Cell salt, auto ins, auto outs, auto inouts, auto commutatives,
                  auto concurrents, auto sums, auto parities) const {
    apply(Operation::start, salt, sums);
    const auto to_each = [&](Operation operation, const auto& blocks) {
      for (const auto& block : blocks) {
        apply(operation, 0, block);
      }
    };
    to_each(Operation::read, ins);
    to_each(Operation::update, inouts);
    to_each(Operation::overwrite, outs);
    to_each(Operation::add, commutatives);
    for (const auto& block : concurrents) {
      add_concurrently(apply, block);
    }
    apply(Operation::add, 0, sums);
    apply(Operation::flip, 0, parities);
  }
};
const auto random_step = everywhere("random step", RandomStep{});

/// At least what the task needs on a device.
std::size_t bytes_spanned(const Step& step) {
  int cells = 0;
  for (const std::vector<Shape>& shapes : step.shapes) {
    for (const Shape& shape : shapes) {
      cells += ((shape.nz - 1) * shape.z_stride) + ((shape.ny - 1) * shape.y_stride) + shape.nx;
    }
  }
  return static_cast<std::size_t>(cells) * sizeof(Cell);
}

/// Each step's salt decides how it is spawned or awaited.
class DeviceInterpreter final : public Interpreter {
 public:
  DeviceInterpreter() : Interpreter(true) {}

 private:
  void spawn_step(heddle::scope& tasks, const Step& step) override {
    const heddle::device_info device =
        devices_.empty() ? heddle::device_info{} : devices_[step.salt / 8 % devices_.size()];
    if (!step.children.empty() && step.salt % 2 == 0) {
      spawn_in_two(tasks, step);
    } else if (!step.children.empty() || step.salt % 8 == 0) {
      Interpreter::spawn_step(tasks, step);
    } else if (step.salt % 8 < 4 && bytes_spanned(step) < device.cache_bytes) {
      spawn_as(tasks, step, random_step.on(device.kind), step.salt);
    } else {
      spawn_as(tasks, step, random_step, step.salt);
    }
  }

  /// A parent that only orders its children, and then the rest of the step.
  void spawn_in_two(heddle::scope& tasks, const Step& step) {
    const auto parent = [this, &step](Brick /*cover*/) {
      const Cell seen = run(step.children);
      const std::lock_guard guard(mutex_);
      seen_by_children_[&step] = seen;
    };
    tasks.spawn(parent, heddle::ordering_only(heddle::inout(step.shapes[inout][0].in(memory))));
    Interpreter::spawn_step(tasks, step);
  }

  Cell run_children(const Step& step) override {
    if (step.salt % 2 != 0) {
      return run(step.children);
    }
    const std::lock_guard guard(mutex_);
    return seen_by_children_.at(&step);
  }

  void wait_for_all(heddle::scope& tasks, const Step& step) override {
    step.salt % 2 == 0 ? tasks.wait() : tasks.wait(heddle::noflush);
    tasks.wait_on(heddle::in(step.shapes[in][0].in(memory)));
  }

  const std::vector<heddle::device_info> devices_ = heddle::devices_in_use();
  std::mutex mutex_;
  std::map<const Step*, Cell> seen_by_children_;
};

using RandomOnDevices = OnDevices;

TEST_F(RandomOnDevices, ProgramsGiveTheSequentialResult) {
  check_random_programs();
  EXPECT_GT(done().tasks, 0);
}

TEST(WithoutDevices, TheSameProgramsGiveTheSequentialResult) { check_random_programs(); }

}  // namespace

std::unique_ptr<Interpreter> make_device_interpreter() {
  return std::make_unique<DeviceInterpreter>();
}

void check_random_programs() {
  Generator generator(seed());
  for (int round = 0; round < 25 && !testing::Test::HasFailure(); ++round) {
    const std::vector<Step> program = generator.program(4 << generator.below(7), false);
    Interpreter expected(false);
    DeviceInterpreter actual;
    EXPECT_EQ(actual.run(program), expected.run(program)) << "round " << round;
    EXPECT_TRUE(actual.memory == expected.memory) << "round " << round;
  }
}

}  // namespace test
