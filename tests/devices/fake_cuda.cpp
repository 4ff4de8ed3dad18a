// Two GPUs in host memory, in place of the CUDA runtime, so that the plugin runs with no driver.
//
// It holds the plugin to what the headers document. Work happens only when somebody waits for it,
// so a missing wait gives a wrong result.
#pragma GCC visibility push(default)
#include <cuda_runtime_api.h>
#pragma GCC visibility pop
#include <gtest/gtest.h>

#include <cstring>
#include <deque>
#include <functional>
#include <map>
#include <mutex>
#include <utility>
#include <vector>

#include "devices/fake_cuda.hpp"
#include "devices/faults.hpp"
#include "devices/operations.hpp"

// One thread uses each stream and its events.
struct CUstream_st {
  int device;
  std::deque<std::function<void()>> work;  // What has not run yet.
  std::size_t finished = 0;

  [[nodiscard]] std::size_t end() const { return finished + work.size(); }
};

struct CUevent_st {
  int device;
  bool is_timed;
  CUstream_st* stream = nullptr;
  std::size_t position = 0;
  std::chrono::steady_clock::time_point passed_at{};
};

namespace {

using test::strikes;

constexpr int pinned = -1;
constexpr int pageable = -2;
constexpr std::size_t most_pitch = 1000;  // Small, so that wide tiles go line by line.

thread_local int current_device = 0;
thread_local cudaError_t last_error = cudaSuccess;

struct Allocation {
  std::size_t bytes;
  int device;
};

struct Driver {
  std::mutex mutex;
  std::map<const char*, Allocation, std::greater<>> allocations;
  std::vector<std::shared_ptr<void>> handles;
};

Driver& driver() {
  static auto* const only = new Driver;
  return *only;
}

cudaError_t fail(cudaError_t code) { return last_error = code; }

cudaError_t health() {
  return test::devices_are_lost ? fail(cudaErrorIllegalAddress) : cudaSuccess;
}

template <class Handle>
Handle* keep(const Handle& made) {
  const std::lock_guard guard(driver().mutex);
  return static_cast<Handle*>(driver().handles.emplace_back(std::make_shared<Handle>(made)).get());
}

void* allocate(std::size_t bytes, int device) {
  auto* const start = static_cast<char*>(std::memset(std::malloc(bytes), 0xa5, bytes));
  const std::lock_guard guard(driver().mutex);
  driver().allocations[start] = {bytes, device};
  return start;
}

int device_of(const void* address, std::size_t bytes) {
  const auto* const start = static_cast<const char*>(address);
  const std::lock_guard guard(driver().mutex);
  const auto found = driver().allocations.lower_bound(start);
  if (found == driver().allocations.end() || start >= found->first + found->second.bytes) {
    return pageable;
  }
  EXPECT_LE(start + bytes - found->first, found->second.bytes) << "it runs past its allocation";
  return found->second.device;
}

cudaError_t run_until(CUstream_st& stream, std::size_t position) {
  for (; stream.finished < position; ++stream.finished) {
    stream.work.front()();
    stream.work.pop_front();
  }
  return health();
}

cudaError_t enqueue_copy(void* to, size_t to_pitch, const void* from, size_t from_pitch,
                         size_t width, size_t lines, cudaStream_t stream) {
  const int source = device_of(from, ((lines - 1) * from_pitch) + width);
  const int target = device_of(to, ((lines - 1) * to_pitch) + width);
  EXPECT_NE(std::min(source, target), pageable) << "such a copy would not overlap with others";
  EXPECT_EQ(stream->device, target >= 0 ? target : source);
  if (strikes(target < 0 ? test::Fault::download : test::Fault::upload)) {
    return fail(cudaErrorUnknown);
  }
  stream->work.emplace_back([=] {
    for (std::size_t line = 0; line < lines; ++line) {
      std::memcpy(static_cast<char*>(to) + (line * to_pitch),
                  static_cast<const char*>(from) + (line * from_pitch), width);
    }
  });
  return cudaSuccess;
}

}  // namespace

void test::launch_on_cuda(CUstream_st* stream, const Work& work) {
  EXPECT_EQ(stream->device, current_device);
  if (work.extents.nx > 0) {
    EXPECT_EQ(device_of(work.cells, 1), current_device);
  }
  if (strikes(Fault::launch)) {
    fail(cudaErrorLaunchOutOfResources);
  } else {
    stream->work.emplace_back([work] { perform(work); });
  }
}

void test::enqueue_on_fake_device(CUstream_st* stream, std::function<void()> work) {
  stream->work.push_back(std::move(work));
}

void test::expect_on_fake_device(const void* address) {
  EXPECT_EQ(device_of(address, 1), current_device);
}

std::uint32_t* test::allocate_cuda_state() {
  return static_cast<std::uint32_t*>(allocate(4, current_device));
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)

cudaError_t cudaGetLastError() { return std::exchange(last_error, cudaSuccess); }
const char* cudaGetErrorName(cudaError_t /*error*/) { return "cudaErrorFake"; }
const char* cudaGetErrorString(cudaError_t /*error*/) { return "injected"; }
cudaError_t cudaDeviceSynchronize() { return health(); }
cudaError_t cudaDeviceEnablePeerAccess(int /*peer*/, unsigned /*flags*/) {
  return fail(cudaErrorPeerAccessAlreadyEnabled);
}

cudaError_t cudaGetDeviceCount(int* count) {
  *count = 2;
  return cudaSuccess;
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int /*device*/) {
  std::strcpy(properties->name, "Fake GPU");
  return cudaSuccess;
}

cudaError_t cudaSetDevice(int device) {
  current_device = device;
  return cudaSuccess;
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int /*device*/) {
  *value = most_pitch;
  return attribute == cudaDevAttrMaxPitch ? cudaSuccess : fail(cudaErrorInvalidValue);
}

cudaError_t cudaDeviceCanAccessPeer(int* can, int device, int peer) {
  *can = device != peer ? 1 : 0;
  return cudaSuccess;
}

cudaError_t cudaMemGetInfo(size_t* free, size_t* total) {
  *free = *total = std::size_t{1} << 30U;
  return cudaSuccess;
}

cudaError_t cudaMalloc(void** result, size_t bytes) {
  if (strikes(test::Fault::allocation)) {
    return fail(cudaErrorMemoryAllocation);
  }
  *result = allocate(bytes, current_device);
  return cudaSuccess;
}

cudaError_t cudaHostAlloc(void** result, size_t bytes, unsigned /*flags*/) {
  *result = allocate(bytes, pinned);
  return cudaSuccess;
}

cudaError_t cudaFree(void* buffer) {
  const std::lock_guard guard(driver().mutex);
  EXPECT_EQ(driver().allocations.erase(static_cast<char*>(buffer)), 1);
  std::free(buffer);
  return cudaSuccess;
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* address) {
  attributes->type =
      device_of(address, 1) == pinned ? cudaMemoryTypeHost : cudaMemoryTypeUnregistered;
  return cudaSuccess;
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned /*flags*/) {
  *stream = keep(CUstream_st{.device = current_device, .work = {}});
  return cudaSuccess;
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  return stream != nullptr ? run_until(*stream, stream->end()) : health();
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t bytes, cudaMemcpyKind /*kind*/,
                            cudaStream_t stream) {
  return enqueue_copy(to, bytes, from, bytes, bytes, 1, stream);
}

cudaError_t cudaMemcpy2DAsync(void* to, size_t to_pitch, const void* from, size_t from_pitch,
                              size_t width, size_t lines, cudaMemcpyKind /*kind*/,
                              cudaStream_t stream) {
  if (width > std::min(to_pitch, from_pitch) || std::max(to_pitch, from_pitch) > most_pitch) {
    return fail(cudaErrorInvalidPitchValue);
  }
  return enqueue_copy(to, to_pitch, from, from_pitch, width, lines, stream);
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned flags) {
  *event =
      keep(CUevent_st{.device = current_device, .is_timed = (flags & cudaEventDisableTiming) == 0});
  return cudaSuccess;
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  EXPECT_EQ(event->device, stream->device);
  stream->work.emplace_back([event] { event->passed_at = std::chrono::steady_clock::now(); });
  event->stream = stream;
  event->position = stream->end();
  return health();
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
  return run_until(*event->stream, event->position);
}

cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t start, cudaEvent_t end) {
  for (const CUevent_st* event : {start, end}) {
    EXPECT_TRUE(event->is_timed && event->position <= event->stream->finished);
  }
  *milliseconds =
      std::chrono::duration<float, std::milli>(end->passed_at - start->passed_at).count();
  return cudaSuccess;
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
