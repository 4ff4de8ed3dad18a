#include "devices/scope.hpp"

#include <algorithm>
#include <utility>

#include "devices/runtime.hpp"
#include "sched/observation.hpp"

namespace heddle::devices {
namespace {

using data::Motion;

class NodeTask final : public Task {
 public:
  NodeTask(Scope& scope, deps::Node& its_node) : Task(scope, *its_node.record), node(its_node) {
    priority = node.priority;
    serial = node.ref().serial();
  }

  deps::Node& node;

 private:
  void enter(sched::TaskFrame& frame) noexcept override {
    if (!unmoved.empty()) {
      static_cast<Scope&>(employer).leave_data();
    }
    frame.set_running(&node);
  }

  bool call() noexcept override {
    sched::run(record);
    return !node.failed;
  }

  void record_failure() noexcept override { detail::task_threw(); }
};

bool only_orders(const deps::Access& access) noexcept { return access.moves == Motion::none; }

}  // namespace

void Scope::add_jobs(std::span<deps::Node* const> ready, std::vector<policy::Job*>& jobs) {
  for (deps::Node* node : ready) {
    jobs.push_back(new NodeTask(*this, *node));
  }
}

void Scope::submit(std::span<deps::Node* const> ready) noexcept {
  std::vector<policy::Job*> jobs;
  add_jobs(ready, jobs);
  runtime.submit(jobs, data::host);
}

void Scope::conclude(std::unique_ptr<Task> task, std::vector<policy::Job*>& released) noexcept {
  graph_.retain();
  const sched::SourceRef reference(&graph_);
  deps::Node& node = static_cast<NodeTask&>(*task).node;
  task.reset();
  std::vector<deps::Node*> ready;
  graph_.dispatch.finish(node, ready);
  add_jobs(ready, released);
}

bool Scope::run_one(sched::TaskFrame& frame, bool only_needed) noexcept {
  const auto suits = [&](const policy::Job& job) {
    const deps::Node& node = static_cast<const NodeTask&>(job).node;
    // A commutative task holds its data from when it is ready, so a needed one may be behind it.
    return !only_needed || node.commutative || node.needed.load(std::memory_order_relaxed);
  };
  return run_next(frame, suits, [&] { graph_.dispatch.withdraw_work(only_needed); });
}

// The owner's waits.

void Scope::bring_home(std::span<const deps::Access> accesses) {
  if (std::ranges::any_of(accesses, only_orders)) {
    leave_data();
  }
  runtime.bring_home(accesses);
}

void Scope::leave_data() noexcept { runtime.set_has_left_data(has_left_data_, true); }

/// The parent will not touch what it only orders, nor change what it only reads.
Scope::Legacy Scope::find_legacy() const {
  if (running().task == nullptr || running().frame != sched::opener_of(graph_.log())) {
    return {};
  }
  const Task& parent = *running().task;
  data::ByteSet kept;
  data::ByteSet written;
  for (const auto* accesses : {&parent.unmoved, &parent.moved}) {
    for (const deps::Access& access : *accesses) {
      (data::writes(access.moves) ? written : kept) |= data::ByteSet(access.bytes);
    }
  }
  return {.kept = kept - written, .heir = &parent.employer};
}

void Scope::expect_close() noexcept {
  legacy_ = find_legacy();
  if (legacy_.heir != nullptr && !running().task->unmoved.empty()) {
    return;
  }
  LastWriters writers;
  deps::Descriptions description(true);
  for (const deps::Node* node : graph_.window.unfinished()) {
    if (node->record != nullptr) {
      description.read_afresh(*node->record);
      note_writes(writers, description.accesses(), node->ref().serial());
    }
  }
  Runtime::Lock(runtime)->expect_flush(*this, std::move(writers));
}

std::exception_ptr Scope::close() noexcept {
  std::exception_ptr failure;
  {
    Runtime::Lock lock(runtime);
    failure = lock.await(lock->directory.begin_flush(*this, legacy_.kept));
    lock.await(lock->directory.end_flush(*this, legacy_.kept, legacy_.heir));
  }
  runtime.set_has_left_data(has_left_data_, false);
  return failure ? in_context(failure, "wait cannot bring the results back") : nullptr;
}

}  // namespace heddle::devices
