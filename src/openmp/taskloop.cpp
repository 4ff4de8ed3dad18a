#include "openmp/taskloop.hpp"

#include <memory>
#include <utility>

#include "sched/team.hpp"

namespace heddle::openmp {
namespace {

/// Tasks are cheap, and many of them even out an uneven loop.
constexpr std::uint64_t tasks_per_thread = 16;
/// The last bundle then keeps the team waiting for less than 1% of an even loop.
constexpr std::uint64_t bundles_per_thread = 128;

std::uint64_t team_size() noexcept { return Task::current().team->size(); }

std::uint64_t task_count(std::uint64_t iterations, Grain grain) noexcept {
  switch (grain.kind) {
    case Grain::Kind::size:
      return std::max<std::uint64_t>(iterations / grain.amount, 1);
    case Grain::Kind::strict_size:
      return chunks_in(iterations, grain.amount);
    case Grain::Kind::tasks:
      return grain.amount;
    default:
      return team_size() == 1 ? 1 : tasks_per_thread * team_size();
  }
}

struct Recipe {
  TaskSpec spec;
  std::uintptr_t code;
  Layout layout;
  Cuts cuts;
  Stamp stamp;
};

struct Bundle {
  std::shared_ptr<const Recipe> recipe;
  Span tasks;

  static void run(void* data) {
    auto* bundle = static_cast<Bundle*>(data);
    const Recipe& recipe = *bundle->recipe;
    Task& self = *running_task;
    const Block room(recipe.layout);
    for (std::uint64_t task = bundle->tasks.begin; task < bundle->tasks.end; ++task) {
      if (self.is_cancelled()) {
        break;
      }
      run_undeferred(self, recipe.spec, recipe.stamp(room.data(), recipe.cuts.of(task)));
    }
    std::destroy_at(bundle);
  }

  static std::uintptr_t code(const detail::record& entry) noexcept {
    return static_cast<const Bundle*>(static_cast<const FullRecord&>(entry).data)->recipe->code;
  }
};

constexpr detail::record_kind bundle_kind = FullRecord::kind_with(Bundle::code);

}  // namespace

Cuts::Cuts(std::uint64_t iterations, Grain grain) noexcept
    : iterations_(iterations),
      tasks_(std::min(iterations, task_count(iterations, grain))),
      length_(grain.amount),
      longer_(0) {
  if (grain.kind != Grain::Kind::strict_size && tasks_ > 0) {
    length_ = iterations / tasks_;
    longer_ = iterations % tasks_;
  }
}

bool Cuts::are_worth_bundling() const noexcept {
  return tasks_ >= 2 * bundles_per_thread * team_size();
}

void spawn_in_bundles(const TaskSpec& spec, std::uintptr_t code, Layout layout, const Cuts& cuts,
                      Stamp stamp) {
  const auto recipe =
      std::make_shared<const Recipe>(Recipe{spec, code, layout, cuts, std::move(stamp)});
  const TaskSpec bundle_spec{.body = Bundle::run,
                             .kind = &bundle_kind,
                             .priority = spec.priority,
                             .is_undeferred = spec.is_undeferred,
                             .runs_if_cancelled = true};
  const std::uint64_t bundles = bundles_per_thread * team_size();
  for (std::uint64_t number = 0; number < bundles; ++number) {
    spawn(bundle_spec, {sizeof(Bundle), alignof(Bundle)}, [&](std::byte* room) {
      ::new (room) Bundle{.recipe = recipe, .tasks = block_of(cuts.tasks(), number, bundles)};
    });
  }
}

}  // namespace heddle::openmp
