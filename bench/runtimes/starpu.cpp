#include <starpu.h>

#include "support/openblas.hpp"
#include "workloads/all.hpp"

namespace {

/// StarPU orders the tasks by their handles. On CPUs alone the data never moves, so a task uses
/// its pointers directly.
class Flow {
 public:
  template <class T>
  struct Token {
    T* data;
    starpu_data_handle_t handle;
  };

  Flow() = default;
  Flow(const Flow&) = delete;
  Flow& operator=(const Flow&) = delete;
  ~Flow() { std::ranges::for_each(handles_, starpu_data_unregister); }

  template <class T>
  Token<T> track(T* data, std::size_t /*count*/) {
    starpu_void_data_register(&handles_.emplace_back());
    return {data, handles_.back()};
  }
  Token<double> track_tile(double* data, int /*side*/, int /*ld*/) { return track(data, 0); }

  static void run(auto program) {
    program();
    starpu_task_wait_for_all();
  }

  static void task(auto body, auto written, auto... read) {
    const auto call = [=] { body(written.data, read.data...); };
    using Call = std::remove_const_t<decltype(call)>;
    static starpu_codelet codelet = make_codelet<Call>(1 + sizeof...(read));

    starpu_task* task = starpu_task_create();
    task->cl = &codelet;
    task->cl_arg = ::new (std::malloc(sizeof call)) Call(call);
    task->cl_arg_free = 1;
    std::ranges::copy(std::array{written.handle, read.handle...}, task->handles);
    bench::require(starpu_task_submit(task) == 0, "StarPU refused a task");
  }

 private:
  template <class Call>
  static starpu_codelet make_codelet(int buffers) {
    starpu_codelet codelet{};
    starpu_codelet_init(&codelet);
    codelet.cpu_funcs[0] = [](void** /*buffers*/, void* call) { (*static_cast<Call*>(call))(); };
    codelet.nbuffers = buffers;
    std::fill_n(codelet.modes, buffers, STARPU_R);
    codelet.modes[0] = STARPU_RW;
    return codelet;
  }

  std::vector<starpu_data_handle_t> handles_;
};

}  // namespace

int main(int argc, char** argv) {
  demo::prepare_openblas(argv);
  bench::require(starpu_init(nullptr) == 0, "StarPU did not start");
  const int status = bench::dispatch(bench::dataflow_workloads<Flow>(), argc, argv);
  starpu_shutdown();
  return status;
}
