// NVIDIA GPUs, through the CUDA runtime and each device's primary context, which user code shares.
#include <cuda_runtime_api.h>

#include <algorithm>
#include <array>
#include <deque>
#include <future>
#include <heddle/device_queues.hpp>
#include <limits>
#include <utility>

#include "devices/device.hpp"
#include "platform/address.hpp"

namespace heddle::devices {
namespace {

/// For the handles and workspaces of cuBLAS and its like, and for kernels as they load.
constexpr std::size_t headroom_bytes = std::size_t{1} << 30U;

/// Also clears the error, which the program's own next check would otherwise find.
bool succeeds(cudaError_t status) noexcept {
  if (status != cudaSuccess) {
    cudaGetLastError();
  }
  return status == cudaSuccess;
}

void check(cudaError_t status, const std::string& action) {
  if (!succeeds(status)) {
    throw Fault(action + " gave " + cudaGetErrorName(status) + " (" + cudaGetErrorString(status) +
                ")");
  }
}

/// For calls from the program's threads, whose current device must stay as it is. Setting it back
/// would not do: that creates a context on a device that nobody may want.
auto on_device(int device, auto action) {
  const auto visit = [&] {
    check(cudaSetDevice(device), "cudaSetDevice");
    return action();
  };
  return std::async(std::launch::async, visit).get();
}

/// False if it throws.
bool try_on_device(int device, auto action) noexcept {
  try {
    on_device(device, action);
    return true;
  } catch (const std::exception&) {
    return false;
  }
}

/// Streams and their memory last as long as the process.
cudaStream_t open_stream(int device, unsigned flags) {
  check(cudaSetDevice(device), "cudaSetDevice");
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, flags), "cudaStreamCreateWithFlags");
  return stream;
}

/// A thread that waits for such an event sleeps, and leaves its core to the workers.
cudaEvent_t make_event(unsigned flags) {
  cudaEvent_t event = nullptr;
  check(cudaEventCreateWithFlags(&event, flags | cudaEventBlockingSync),
        "cudaEventCreateWithFlags");
  return event;
}

class CudaCopies final : public CopyStream {
 public:
  CudaCopies(int device, std::size_t staging_bytes)
      : stream_(open_stream(device, cudaStreamNonBlocking)),
        done_(make_event(cudaEventDisableTiming)),
        staging_bytes_(staging_bytes) {
    int pitch = 0;
    check(cudaDeviceGetAttribute(&pitch, cudaDevAttrMaxPitch, device), "cudaDeviceGetAttribute");
    greatest_pitch_ = static_cast<std::size_t>(pitch);
  }

  std::span<std::byte> staging() override {
    if (staging_ == nullptr) {
      check(cudaHostAlloc(&staging_, staging_bytes_, cudaHostAllocPortable), "cudaHostAlloc");
    }
    return {static_cast<std::byte*>(staging_), staging_bytes_};
  }

  /// With unified addressing the runtime tells the memories apart itself, peers included.
  void copy(void* from, void* to, const data::Piece& piece) override {
    const auto* source =
        platform::pointer_to<std::byte>(platform::address_of(from) + piece.from.offset);
    auto* target = platform::pointer_to<std::byte>(platform::address_of(to) + piece.to.offset);
    const std::size_t most_pitch = std::max(piece.from.pitch, piece.to.pitch);
    if (piece.lines == 1 || most_pitch == piece.width) {
      copy_line(source, target, piece.width * piece.lines);
    } else if (most_pitch <= greatest_pitch_) {
      check(cudaMemcpy2DAsync(target, piece.to.pitch, source, piece.from.pitch, piece.width,
                              piece.lines, cudaMemcpyDefault, stream_),
            "cudaMemcpy2DAsync");
    } else {
      for (std::size_t line = 0; line < piece.lines; ++line) {
        copy_line(source + (line * piece.from.pitch), target + (line * piece.to.pitch),
                  piece.width);
      }
    }
  }

  void finish() override {
    if (!succeeds(cudaEventRecord(done_, stream_))) {
      check(cudaStreamSynchronize(stream_), "a copy");
      return;
    }
    check(cudaEventSynchronize(done_), "a copy");
  }

 private:
  void copy_line(const std::byte* source, std::byte* target, std::size_t bytes) {
    check(cudaMemcpyAsync(target, source, bytes, cudaMemcpyDefault, stream_), "cudaMemcpyAsync");
  }

  cudaStream_t stream_;
  cudaEvent_t done_;
  void* staging_ = nullptr;
  std::size_t staging_bytes_;
  std::size_t greatest_pitch_ = 0;
};

class CudaKernels final : public KernelStream {
 public:
  /// A blocking stream, so that a mark also waits for a kernel launched with no stream.
  explicit CudaKernels(int device) : queue_(device, open_stream(device, cudaStreamDefault)) {}

  void* queue() override { return &queue_; }

  void mark() override {
    try {
      if (spares_.empty()) {
        spares_.push_back(make_event(cudaEventDefault));
      }
      check(cudaEventRecord(spares_.back(), queue_.get()), "its work");
    } catch (const Fault&) {
      succeeds(cudaStreamSynchronize(queue_.get()));
      throw;
    }
    marks_.push_back(spares_.back());
    spares_.pop_back();
  }

  double await_mark() override {
    cudaEvent_t before = std::exchange(last_passed_, marks_.front());
    marks_.pop_front();
    if (before != nullptr) {
      spares_.push_back(before);
    }
    check(cudaEventSynchronize(last_passed_), "its work");
    float milliseconds = 0;
    const bool is_timed =
        before != nullptr && succeeds(cudaEventElapsedTime(&milliseconds, before, last_passed_));
    return is_timed ? milliseconds / 1e3 : std::numeric_limits<double>::infinity();
  }

 private:
  cuda_stream queue_;
  std::deque<cudaEvent_t> marks_;
  cudaEvent_t last_passed_ = nullptr;
  std::vector<cudaEvent_t> spares_;
};

class CudaDevice final : public Device {
 public:
  /// With that device current.
  CudaDevice(int index, std::span<const int> all) : index_(index) {
    std::size_t free = 0;
    std::size_t total = 0;
    check(cudaMemGetInfo(&free, &total), "cudaMemGetInfo");
    capacity = largest_buffer = free - std::min(std::max(headroom_bytes, free / 16), free / 2);
    // Without access, copies between the two still work, by way of the host.
    for (const int peer : all) {
      int is_reachable = 0;
      if (peer != index && succeeds(cudaDeviceCanAccessPeer(&is_reachable, index, peer)) &&
          is_reachable != 0) {
        succeeds(cudaDeviceEnablePeerAccess(peer, 0));
      }
    }
  }

  void* allocate(std::size_t bytes) override {
    void* buffer = nullptr;
    on_device(index_, [&] {
      check(cudaMalloc(&buffer, bytes), "allocating " + std::to_string(bytes) + " bytes");
    });
    return buffer;
  }

  void release(void* buffer) noexcept override {
    try_on_device(index_, [&] { check(cudaFree(buffer), "cudaFree"); });
  }

  [[nodiscard]] bool can_copy_from(const Memory& other) const noexcept override {
    return static_cast<const Device&>(other).info.kind == processor::cuda;
  }

  std::unique_ptr<CopyStream> open_copy_stream(std::size_t staging_bytes) override {
    return std::make_unique<CudaCopies>(index_, staging_bytes);
  }

  std::unique_ptr<KernelStream> open_kernel_stream() override {
    return std::make_unique<CudaKernels>(index_);
  }

  bool is_pinned(std::span<const std::byte> range) noexcept override {
    return std::ranges::all_of(std::array{&range.front(), &range.back()}, [](const std::byte* end) {
      cudaPointerAttributes attributes{};
      return succeeds(cudaPointerGetAttributes(&attributes, end)) &&
             attributes.type == cudaMemoryTypeHost;
    });
  }

  /// A fault in a kernel is sticky: every later call in its context reports it.
  bool is_lost() noexcept override {
    return !try_on_device(index_, [] { check(cudaDeviceSynchronize(), "cudaDeviceSynchronize"); });
  }

 private:
  int index_;
};

class CudaDriver final : public Driver {
 public:
  std::vector<Offer> list() override {
    int count = 0;
    check(cudaGetDeviceCount(&count), "cudaGetDeviceCount");
    std::vector<Offer> offers;
    for (int index = 0; index < count; ++index) {
      cudaDeviceProp properties{};
      check(cudaGetDeviceProperties(&properties, index), "cudaGetDeviceProperties");
      offers.push_back({.model = properties.name, .is_gpu = true, .is_nvidia = true});
    }
    return offers;
  }

  std::vector<std::unique_ptr<Device>> open(std::span<const int> indices) override {
    std::vector<std::unique_ptr<Device>> devices;
    for (const int index : indices) {
      devices.push_back(
          on_device(index, [&] { return std::make_unique<CudaDevice>(index, indices); }));
    }
    return devices;
  }
};

}  // namespace
}  // namespace heddle::devices

heddle::devices::Driver* heddle_device_driver() {
  static heddle::devices::CudaDriver driver;
  return &driver;
}
