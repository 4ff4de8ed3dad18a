// An empty OpenCL kernel, enqueued by hand and as a task. Figures are microseconds for each.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <heddle/heddle.hpp>

#include "harness.hpp"

namespace {

constexpr int repeats = 5;
constexpr const char* source = "kernel void nothing() {}";

/// `run(count)` returns when that many kernels have finished.
void time_launches(const char* name, int count, int batch, auto run) {
  const auto all = [&] {
    for (int done = 0; done < count; done += batch) {
      run(batch);
    }
  };
  bench::report(name,
                1e6 * bench::best_of(repeats, [&] { return bench::seconds_of(all); }) / count);
}

void by_hand(const bench::Arguments& /*none*/) {
  cl_platform_id platform = nullptr;
  cl_device_id device = nullptr;
  clGetPlatformIDs(1, &platform, nullptr);
  bench::require(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, nullptr) == CL_SUCCESS,
                 "no device");
  cl_context context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
  cl_command_queue queue = clCreateCommandQueue(context, device, 0, nullptr);
  const char* text = source;
  cl_program program = clCreateProgramWithSource(context, 1, &text, nullptr, nullptr);
  clBuildProgram(program, 1, &device, "", nullptr, nullptr);
  cl_kernel kernel = clCreateKernel(program, "nothing", nullptr);
  const auto run = [&](int count) {
    constexpr std::size_t one = 1;
    for (int launch = 0; launch < count; ++launch) {
      const cl_int status =
          clEnqueueNDRangeKernel(queue, kernel, 1, nullptr, &one, nullptr, 0, nullptr, nullptr);
      bench::require(status == CL_SUCCESS, "a launch");
    }
    clFinish(queue);
  };
  time_launches("independent", 10000, 10000, run);
  time_launches("chained", 2000, 2000, run);  // The queue is in order.
  time_launches("awaited", 1000, 1, run);
}

const heddle::task nothing{
    "nothing", heddle::opencl([](heddle::opencl_queue& queue, const auto&... /*token*/) {
      queue.launch({source, "nothing"}, {1});
    })};

void as_tasks(const bench::Arguments& /*none*/) {
  const auto run = [](int count) {
    heddle::scope tasks;
    for (int launch = 0; launch < count; ++launch) {
      tasks.spawn(nothing);
    }
  };
  time_launches("independent", 10000, 10000, run);
  time_launches("chained", 2000, 2000, [](int count) {
    int token = 0;
    heddle::scope tasks;
    for (int launch = 0; launch < count; ++launch) {
      tasks.spawn(nothing, heddle::ordering_only(heddle::inout(token)));
    }
  });
  time_launches("awaited", 1000, 1, run);
  bench::require(heddle::device_statistics().tasks == std::uint64_t{13000} * repeats,
                 "the tasks run");
}

}  // namespace

int main(int argc, char** argv) {
  return bench::dispatch({{"by_hand", by_hand}, {"as_tasks", as_tasks}}, argc, argv);
}
