// OpenCL 1.2 devices. Those of one platform share a context, so that they can copy to each other.
#include <algorithm>
#include <array>
#include <map>

#include "devices/opencl/kernels.hpp"
#include "platform/address.hpp"

namespace heddle::devices {
namespace {

using Triple = std::array<std::size_t, 3>;

constexpr cl_uint nvidia_vendor = 0x10de;
constexpr cl_int no_platform = -1001;  // The loader's CL_PLATFORM_NOT_FOUND_KHR.

cl_mem make_buffer(cl_context context, cl_mem_flags flags, std::size_t bytes) {
  cl_int status = CL_SUCCESS;
  cl_mem buffer = clCreateBuffer(context, flags, bytes, nullptr, &status);
  check(status, "allocating " + std::to_string(bytes) + " bytes");
  return buffer;
}

class OpenclCopies final : public CopyStream {
 public:
  OpenclCopies(const Handles& handles, std::size_t staging_bytes)
      : context_(handles.context), queue_(open_queue(handles, 0)), staging_bytes_(staging_bytes) {}

  /// A mapped buffer in host memory is how drivers hand out pinned memory.
  std::span<std::byte> staging() override {
    if (staging_ == nullptr) {
      cl_mem buffer = make_buffer(context_, CL_MEM_ALLOC_HOST_PTR, staging_bytes_);
      cl_int status = CL_SUCCESS;
      staging_ = clEnqueueMapBuffer(queue_, buffer, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0,
                                    staging_bytes_, 0, nullptr, nullptr, &status);
      check(status, "clEnqueueMapBuffer");
    }
    return {static_cast<std::byte*>(staging_), staging_bytes_};
  }

  void copy(void* from, void* to, const data::Piece& piece) override {
    auto* const source = static_cast<cl_mem>(from);
    auto* const target = static_cast<cl_mem>(to);
    const Triple from_origin{piece.from.offset, 0, 0};
    const Triple to_origin{piece.to.offset, 0, 0};
    const Triple zero{};
    const Triple shape{piece.width, piece.lines, 1};
    if (from == nullptr) {
      check(clEnqueueWriteBufferRect(queue_, target, CL_FALSE, to_origin.data(), zero.data(),
                                     shape.data(), piece.to.pitch, 0, piece.from.pitch, 0,
                                     platform::pointer_to(piece.from.offset), 0, nullptr, nullptr),
            "clEnqueueWriteBufferRect");
    } else if (to == nullptr) {
      check(clEnqueueReadBufferRect(queue_, source, CL_FALSE, from_origin.data(), zero.data(),
                                    shape.data(), piece.from.pitch, 0, piece.to.pitch, 0,
                                    platform::pointer_to(piece.to.offset), 0, nullptr, nullptr),
            "clEnqueueReadBufferRect");
    } else {
      check(clEnqueueCopyBufferRect(queue_, source, target, from_origin.data(), to_origin.data(),
                                    shape.data(), piece.from.pitch, 0, piece.to.pitch, 0, 0,
                                    nullptr, nullptr),
            "clEnqueueCopyBufferRect");
    }
  }

  /// Only an event tells whether the commands succeeded.
  void finish() override {
    cl_event marker = nullptr;
    cl_int status = clEnqueueMarkerWithWaitList(queue_, 0, nullptr, &marker);
    if (status == CL_SUCCESS) {
      status = clWaitForEvents(1, &marker);
      clReleaseEvent(marker);
    } else {
      clFinish(queue_);
    }
    check(status, "a copy");
  }

 private:
  cl_context context_;
  cl_command_queue queue_;
  void* staging_ = nullptr;
  std::size_t staging_bytes_;
};

class OpenclDevice final : public Device {
 public:
  /// OpenCL does not say how much is free.
  explicit OpenclDevice(const Handles& handles) : handles_(handles) {
    capacity = property_of<cl_ulong>(handles.device, CL_DEVICE_GLOBAL_MEM_SIZE) / 4 * 3;
    largest_buffer = property_of<cl_ulong>(handles.device, CL_DEVICE_MAX_MEM_ALLOC_SIZE);
  }

  void* allocate(std::size_t bytes) override {
    return make_buffer(handles_.context, CL_MEM_READ_WRITE, bytes);
  }
  void release(void* buffer) noexcept override { clReleaseMemObject(static_cast<cl_mem>(buffer)); }

  [[nodiscard]] bool can_copy_from(const Memory& other) const noexcept override {
    return static_cast<const Device&>(other).info.kind == processor::opencl &&
           static_cast<const OpenclDevice&>(other).handles_.context == handles_.context;
  }

  std::unique_ptr<CopyStream> open_copy_stream(std::size_t staging_bytes) override {
    return std::make_unique<OpenclCopies>(handles_, staging_bytes);
  }

  std::unique_ptr<KernelStream> open_kernel_stream() override {
    return open_opencl_kernels(handles_, info.index);
  }

  bool is_pinned(std::span<const std::byte> /*range*/) noexcept override { return false; }

  bool is_lost() noexcept override {
    cl_bool is_available = CL_FALSE;
    clGetDeviceInfo(handles_.device, CL_DEVICE_AVAILABLE, sizeof is_available, &is_available,
                    nullptr);
    return is_available == CL_FALSE;
  }

 private:
  Handles handles_;
};

std::vector<cl_device_id> all_devices() {
  cl_uint count = 0;
  const cl_int status = clGetPlatformIDs(0, nullptr, &count);
  if (status == no_platform) {
    throw Fault("no OpenCL driver is installed");
  }
  check(status, "clGetPlatformIDs");
  std::vector<cl_platform_id> platforms(count);
  check(clGetPlatformIDs(count, platforms.data(), nullptr), "clGetPlatformIDs");
  std::vector<cl_device_id> devices;
  for (cl_platform_id each : platforms) {
    if (clGetDeviceIDs(each, CL_DEVICE_TYPE_ALL, 0, nullptr, &count) == CL_SUCCESS) {
      devices.resize(devices.size() + count);
      check(clGetDeviceIDs(each, CL_DEVICE_TYPE_ALL, count, &devices[devices.size() - count],
                           nullptr),
            "clGetDeviceIDs");
    }
  }
  return devices;
}

cl_context make_context(cl_platform_id owner, const std::vector<cl_device_id>& devices) {
  const std::array<cl_context_properties, 3> properties{
      CL_CONTEXT_PLATFORM, reinterpret_cast<cl_context_properties>(owner), 0};
  cl_int status = CL_SUCCESS;
  cl_context context = clCreateContext(properties.data(), static_cast<cl_uint>(devices.size()),
                                       devices.data(), nullptr, nullptr, &status);
  check(status, "clCreateContext");
  return context;
}

class OpenclDriver final : public Driver {
 public:
  std::vector<Offer> list() override {
    std::vector<Offer> offers;
    for (cl_device_id device : all_devices()) {
      const auto query_name = [&](auto... result) {
        return clGetDeviceInfo(device, CL_DEVICE_NAME, result...);
      };
      offers.push_back(
          {.model = text_from("clGetDeviceInfo", query_name),
           .is_gpu =
               (property_of<cl_device_type>(device, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_GPU) != 0,
           .is_nvidia = property_of<cl_uint>(device, CL_DEVICE_VENDOR_ID) == nvidia_vendor});
    }
    return offers;
  }

  std::vector<std::unique_ptr<Device>> open(std::span<const int> indices) override {
    const std::vector<cl_device_id> all = all_devices();
    const auto device_at = [&](int index) { return all.at(static_cast<std::size_t>(index)); };
    const auto platform_at = [&](int index) {
      return property_of<cl_platform_id>(device_at(index), CL_DEVICE_PLATFORM);
    };
    std::map<cl_platform_id, std::vector<cl_device_id>> by_platform;
    for (const int index : indices) {
      by_platform[platform_at(index)].push_back(device_at(index));
    }
    std::map<cl_platform_id, cl_context> contexts;
    for (const auto& [owner, members] : by_platform) {
      contexts[owner] = make_context(owner, members);
    }
    std::vector<std::unique_ptr<Device>> devices;
    for (const int index : indices) {
      devices.push_back(
          std::make_unique<OpenclDevice>(Handles{contexts[platform_at(index)], device_at(index)}));
    }
    return devices;
  }
};

}  // namespace
}  // namespace heddle::devices

heddle::devices::Driver* heddle_device_driver() {
  static heddle::devices::OpenclDriver driver;
  return &driver;
}
