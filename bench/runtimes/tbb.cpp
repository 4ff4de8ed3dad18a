#include <tbb/flow_graph.h>
#include <tbb/global_control.h>
#include <tbb/parallel_for.h>
#include <tbb/task_group.h>

#include <deque>

#include "support/openblas.hpp"
#include "workloads/all.hpp"

namespace {

/// oneTBB knows nothing of data, so this gives its flow graph the edges by hand.
class Flow {
  using Node = tbb::flow::continue_node<tbb::flow::continue_msg>;

  struct History {
    Node* writer = nullptr;
    std::vector<Node*> readers;
  };

 public:
  template <class T>
  struct Token {
    T* data;
    History* history;
  };

  template <class T>
  Token<T> track(T* data, std::size_t /*count*/) {
    return {data, &histories_.emplace_back()};
  }
  Token<double> track_tile(double* data, int /*side*/, int /*ld*/) { return track(data, 0); }

  void run(auto program) {
    program();
    for (Node* root : roots_) {
      root->try_put({});
    }
    graph_.wait_for_all();
    roots_.clear();
    nodes_.clear();
    for (History& history : histories_) {
      history.writer = nullptr;
      history.readers.clear();
    }
  }

  void task(auto body, auto written, auto... read) {
    Node& node = nodes_.emplace_back(
        graph_, [=](tbb::flow::continue_msg /*start*/) { body(written.data, read.data...); });
    predecessors_ = written.history->readers;
    if (predecessors_.empty()) {
      follow(written.history->writer);
    }
    (follow(read.history->writer), ...);
    for (Node* predecessor : predecessors_) {
      tbb::flow::make_edge(*predecessor, node);
    }
    if (predecessors_.empty()) {
      roots_.push_back(&node);
    }
    (read.history->readers.push_back(&node), ...);
    written.history->readers.clear();
    written.history->writer = &node;
  }

 private:
  void follow(Node* node) {
    if (node != nullptr && std::ranges::find(predecessors_, node) == predecessors_.end()) {
      predecessors_.push_back(node);
    }
  }

  tbb::flow::graph graph_;
  std::deque<History> histories_;
  std::deque<Node> nodes_;
  std::vector<Node*> roots_;
  std::vector<Node*> predecessors_;
};

long fib(int n) {
  if (n < 2) {
    return n;
  }
  long a = 0;
  long b = 0;
  tbb::task_group tasks;
  tasks.run([&] { a = fib(n - 1); });
  tasks.run([&] { b = fib(n - 2); });
  tasks.wait();
  return a + b;
}

void time_partitioner(const std::string& name, std::size_t grain, const auto& partitioner) {
  bench::time_uneven(name, [&](std::size_t count, auto body) {
    const auto run_range = [&](const tbb::blocked_range<std::size_t>& range) {
      for (std::size_t i = range.begin(); i < range.end(); ++i) {
        body(i);
      }
    };
    tbb::parallel_for(tbb::blocked_range<std::size_t>(0, count, grain), run_range, partitioner);
  });
}

void uneven(const bench::Arguments& /*none*/) {
  time_partitioner("auto", 1, tbb::auto_partitioner{});
  for (const std::size_t grain : {64, 256, 1024}) {
    time_partitioner("simple," + std::to_string(grain), grain, tbb::simple_partitioner{});
  }
}

}  // namespace

int main(int argc, char** argv) {
  demo::prepare_openblas(argv);
  const tbb::global_control limit(tbb::global_control::max_allowed_parallelism, bench::threads());
  bench::Workloads workloads = bench::dataflow_workloads<Flow>();
  workloads["fib"] = [](const auto& arguments) { bench::time_fib(arguments, fib); };
  workloads["uneven"] = uneven;
  return bench::dispatch(workloads, argc, argv);
}
