#include <heddle/heddle.hpp>
#include <span>

#include "support/openblas.hpp"
#include "workloads/all.hpp"

namespace {

/// With `AlwaysGraph`, a priority keeps the scope a graph: every task's dependences are computed,
/// even where Heddle would rather run tiny tasks in creation order.
template <bool AlwaysGraph>
class Flow {
 public:
  template <class T>
  static std::span<T> track(T* data, std::size_t count) {
    return {data, count};
  }
  static heddle::tile<double> track_tile(double* data, int side, int ld) {
    return {data, side, side, ld};
  }

  void run(auto program) {
    heddle::scope tasks;
    tasks_ = &tasks;
    if (AlwaysGraph) {
      tasks.spawn(heddle::options{.priority = 1}, [] {});
    }
    program();
    tasks.wait();
    tasks_ = nullptr;
  }

  void task(auto body, auto written, auto... read) {
    tasks_->spawn([body](auto... views) { body(start_of(views)...); }, heddle::inout(written),
                  heddle::in(read)...);
  }

 private:
  template <class T>
  static T* start_of(std::span<T> view) {
    return view.data();
  }
  template <class T>
  static T* start_of(heddle::tile<T> view) {
    return view.data;
  }

  heddle::scope* tasks_ = nullptr;
};

long fib(int n) {
  if (n < 2) {
    return n;
  }
  long a;
  long b;
  heddle::scope tasks;
  tasks.spawn([&] { a = fib(n - 1); });
  tasks.spawn([&] { b = fib(n - 2); });
  tasks.wait();
  return a + b;
}

void axpy(int n, double a, const double* x, double* y) {
  heddle::parallel_for(0, n, [=](int i) { y[i] += a * x[i]; });
}

/// The compiler must load `a` again after every store, which might have changed it.
void axpy_by_reference(int n, double a, const double* x, double* y) {
  heddle::parallel_for(0, n, [&](int i) { y[i] += a * x[i]; });
}

void uneven(const bench::Arguments& /*none*/) {
  bench::time_uneven("serial", [](std::size_t count, auto body) {
    for (std::size_t i = 0; i < count; ++i) {
      body(i);
    }
  });
  bench::time_uneven("ms",
                     [](std::size_t count, auto body) { heddle::parallel_for(0, count, body); });
}

}  // namespace

int main(int argc, char** argv) {
  demo::prepare_openblas(argv);
  bench::Workloads workloads = bench::dataflow_workloads<Flow<false>>();
  workloads["wavefront_default"] = workloads["wavefront"];
  workloads["wavefront"] = bench::wavefront<Flow<true>>;
  workloads["fib"] = [](const auto& arguments) { bench::time_fib(arguments, fib); };
  workloads["axpy"] = [](const auto& arguments) { bench::time_axpy(arguments, axpy); };
  workloads["axpy_by_reference"] = [](const auto& arguments) {
    bench::time_axpy(arguments, axpy_by_reference);
  };
  workloads["uneven"] = uneven;
  return bench::dispatch(workloads, argc, argv);
}
