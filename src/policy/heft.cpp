// Heterogeneous earliest finish time, as XKaapi applies it: to each batch as it becomes ready.
#include "policy/plan.hpp"
#include "policy/policies.hpp"

namespace heddle::policy {
namespace {

class Heft final : public placement_policy {
 public:
  void place(const ready_batch& batch) override {
    Plan plan(batch.executors);
    plan.add_greedily(tasks_to_plan(batch));
    plan.carry_out();
  }
};

}  // namespace

std::unique_ptr<placement_policy> make_heft() { return std::make_unique<Heft>(); }

}  // namespace heddle::policy
