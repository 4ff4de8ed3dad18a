// The queue that OpenCL implementations get, and the kernels that it builds for them.
#include "devices/opencl/kernels.hpp"

#include <deque>
#include <heddle/device_queues.hpp>
#include <limits>
#include <map>
#include <utility>

namespace heddle::devices {
namespace {

template <class Value>
using ByText = std::map<std::string, Value, std::less<>>;

template <class Value>
Value& entry_for(ByText<Value>& table, std::string_view text) {
  const auto found = table.find(text);
  return found != table.end() ? found->second : table[std::string(text)];
}

class Program {
 public:
  cl_kernel kernel(const Handles& handles, const opencl_kernel& wanted) {
    cl_kernel& made = entry_for(kernels_, wanted.name);
    if (made != nullptr) {
      return made;
    }
    const std::string name(wanted.name);
    if (program_ == nullptr) {
      build(handles, wanted);
    }
    if (!build_failure_.empty()) {
      throw Fault("the kernel \"" + name + "\" does not build: " + build_failure_);
    }
    cl_int status = CL_SUCCESS;
    made = clCreateKernel(program_, name.c_str(), &status);
    check(status, "looking for the kernel \"" + name + "\"");
    return made;
  }

 private:
  void build(const Handles& handles, const opencl_kernel& wanted) {
    const std::string source(wanted.source);
    const char* text = source.c_str();
    cl_int status = CL_SUCCESS;
    program_ = clCreateProgramWithSource(handles.context, 1, &text, nullptr, &status);
    check(status, "clCreateProgramWithSource");
    try {
      const std::string options(wanted.build_options);
      check(clBuildProgram(program_, 1, &handles.device, options.c_str(), nullptr, nullptr),
            "clBuildProgram");
    } catch (const Fault& fault) {
      build_failure_ = fault.what();
      build_failure_ +=
          "\n" + text_from("clGetProgramBuildInfo", [&](auto... result) {
            return clGetProgramBuildInfo(program_, handles.device, CL_PROGRAM_BUILD_LOG, result...);
          });
    }
  }

  cl_program program_ = nullptr;
  std::string build_failure_;  // Kept, since a thousand tasks may ask for it.
  ByText<cl_kernel> kernels_;
};

class OpenclKernels final : public KernelStream, private opencl_queue {
 public:
  OpenclKernels(const Handles& handles, int index)
      : opencl_queue(index),
        handles_(handles),
        queue_(open_queue(handles, CL_QUEUE_PROFILING_ENABLE)) {}

  void* queue() override { return static_cast<opencl_queue*>(this); }

  void mark() override {
    cl_event marker = nullptr;
    if (const cl_int status = clEnqueueMarkerWithWaitList(queue_, 0, nullptr, &marker);
        status != CL_SUCCESS) {
      clFinish(queue_);
      check(status, "its work");
    }
    marks_.emplace_back(marker, clReleaseEvent);
    clFlush(queue_);  // The wait reports what goes wrong here.
  }

  double await_mark() override {
    const Mark oldest = std::move(marks_.front());
    marks_.pop_front();
    cl_event marker = oldest.get();
    check(clWaitForEvents(1, &marker), "its work");
    cl_ulong end = 0;
    clGetEventProfilingInfo(marker, CL_PROFILING_COMMAND_END, sizeof end, &end, nullptr);
    const cl_ulong start = std::exchange(last_end_, end);
    return start != 0 && end > start ? static_cast<double>(end - start) / 1e9
                                     : std::numeric_limits<double>::infinity();
  }

 private:
  using Mark = std::unique_ptr<_cl_event, cl_int (*)(cl_event)>;

  [[nodiscard]] cl_command_queue get() const noexcept override { return queue_; }

  cl_kernel build(const opencl_kernel& kernel) override {
    return entry_for(entry_for(programs_, kernel.source), kernel.build_options)
        .kernel(handles_, kernel);
  }

  void enqueue(const opencl_kernel& kernel, const opencl_range& range,
               std::span<const std::span<const std::byte>> arguments) override {
    cl_kernel built = build(kernel);
    const auto check_for = [&](cl_int status, const auto& action) {
      if (status != CL_SUCCESS) {
        check(status, action() + " the kernel \"" + std::string(kernel.name) + "\"");
      }
    };
    cl_uint count = 0;
    clGetKernelInfo(built, CL_KERNEL_NUM_ARGS, sizeof count, &count, nullptr);
    if (count != arguments.size()) {  // It would keep the others from an earlier task.
      throw Fault("the kernel \"" + std::string(kernel.name) + "\" takes " + std::to_string(count) +
                  " arguments, and is given " + std::to_string(arguments.size()) +
                  "; a span, tile or brick counts as two");
    }
    count = 0;
    for (const std::span<const std::byte> bytes : arguments) {
      check_for(clSetKernelArg(built, count, bytes.size(), bytes.data()),
                [&] { return "setting argument " + std::to_string(count) + " of"; });
      ++count;
    }
    const bool has_groups = range.group[0] != 0;
    std::array<std::size_t, 3> global = range.sizes;
    std::array<std::size_t, 3> local{};
    for (unsigned axis = 0; axis < range.dimensions; ++axis) {
      local[axis] = std::max<std::size_t>(range.group[axis], 1);
      global[axis] = (global[axis] + local[axis] - 1) / local[axis] * local[axis];
      if (global[axis] == 0) {
        return;
      }
    }
    check_for(clEnqueueNDRangeKernel(queue_, built, range.dimensions, nullptr, global.data(),
                                     has_groups ? local.data() : nullptr, 0, nullptr, nullptr),
              [] { return std::string("launching"); });
  }

  Handles handles_;
  cl_command_queue queue_;
  ByText<ByText<Program>> programs_;  // By source, and then by options.
  std::deque<Mark> marks_;
  cl_ulong last_end_ = 0;
};

}  // namespace

std::unique_ptr<KernelStream> open_opencl_kernels(const Handles& handles, int index) {
  return std::make_unique<OpenclKernels>(handles, index);
}

}  // namespace heddle::devices
