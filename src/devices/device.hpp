// All that a plugin provides. Calls block, and throw a Fault if they fail.
#pragma once

#include <cstddef>
#include <heddle/detail/config.hpp>
#include <heddle/devices.hpp>
#include <memory>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "data/memory.hpp"
#include "data/pieces.hpp"

namespace heddle::devices {

/// What a driver reports. The runtime adds the task and the device.
class HEDDLE_API Fault : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// One thread's queue of copies.
class CopyStream {
 public:
  virtual ~CopyStream() = default;

  /// Host memory that the device reaches at full speed.
  [[nodiscard]] virtual std::span<std::byte> staging() = 0;
  /// Starts a copy between two buffers. A null one is the host, where an offset is an address.
  virtual void copy(void* from, void* to, const data::Piece& piece) = 0;
  /// Waits for the copies so far.
  virtual void finish() = 0;
};

/// One thread's queue of kernels, which run in order.
class KernelStream {
 public:
  virtual ~KernelStream() = default;

  /// The `cuda_stream` or `opencl_queue` that implementations get.
  [[nodiscard]] virtual void* queue() = 0;
  /// Puts a mark behind the work so far. If it throws, that work is over.
  virtual void mark() = 0;
  /// Waits for the oldest mark, and drops it even if it throws. Returns the seconds that the device
  /// counted since the mark before, or infinity if it cannot tell.
  virtual double await_mark() = 0;
};

/// Any thread.
class Device : public data::Memory {
 public:
  // A stream is opened by the thread that will use it.
  [[nodiscard]] virtual std::unique_ptr<CopyStream> open_copy_stream(std::size_t staging_bytes) = 0;
  [[nodiscard]] virtual std::unique_ptr<KernelStream> open_kernel_stream() = 0;

  /// Whether host memory can be copied as it is, with no staging.
  [[nodiscard]] virtual bool is_pinned(std::span<const std::byte> range) noexcept = 0;

  /// Asked after a fault.
  [[nodiscard]] virtual bool is_lost() noexcept = 0;

  device_info info;
  bool is_gpu = false;
};

struct Offer {
  std::string model;
  bool is_gpu = false;
  bool is_nvidia = false;
};

class Driver {
 public:
  /// By index. It throws if the driver is missing, with the reason.
  [[nodiscard]] virtual std::vector<Offer> list() = 0;
  /// Sets each one's `largest_buffer`, and a `capacity` that leaves room for libraries.
  [[nodiscard]] virtual std::vector<std::unique_ptr<Device>> open(std::span<const int> indices) = 0;

 protected:
  ~Driver() = default;
};

}  // namespace heddle::devices

/// A plugin's one export. Plugins are installed with the library, and match only that version.
extern "C" HEDDLE_API heddle::devices::Driver* heddle_device_driver();
