// A policy of a user's own: every task that can run on a device does, on the one that could start
// it first. That leaves the CPUs to the rest of the program.
//
//   g++ -std=c++20 -shared -fPIC devices_first.cpp $(pkg-config --cflags heddle) -o
//   devices_first.so HEDDLE_POLICY=./devices_first.so ./program
#include <heddle/policy.hpp>

namespace {

class DevicesFirst final : public heddle::placement_policy {
 public:
  void place(const heddle::ready_batch& batch) override {
    for (heddle::ready_task& task : batch.tasks) {
      for (std::size_t executor = 0; executor < batch.executors.size(); ++executor) {
        const heddle::prospect& there = task.on[executor];
        const bool suits = there.can_run && batch.executors[executor] != heddle::processor::cpu;
        if (suits && (!task.executor || delay(there) < delay(task.on[*task.executor]))) {
          task.executor = executor;
        }
      }
    }
  }

 private:
  static double delay(const heddle::prospect& there) { return there.wait + there.copy; }
};

}  // namespace

heddle::placement_policy* heddle_make_policy() { return new DevicesFirst; }
