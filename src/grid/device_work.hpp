// Kernels as named tasks on CUDA. The engine's directory moves their fields.
#pragma once

#include <functional>
#include <heddle/scope.hpp>
#include <span>
#include <vector>

#include "grid/accumulator.hpp"

namespace heddle::grids {

/// From addresses on the host to those of one task's copies.
class DeviceMap {
 public:
  void add(std::span<const std::byte> on_host, const std::byte* on_device) {
    copies_.emplace_back(on_host, on_device);
  }

  /// Null for one that the task did not declare.
  template <class T>
  T* operator()(T* on_host) const {
    return reinterpret_cast<T*>(find(reinterpret_cast<const std::byte*>(on_host)));
  }

 private:
  [[nodiscard]] std::byte* find(const std::byte* on_host) const;

  std::vector<std::pair<std::span<const std::byte>, const std::byte*>> copies_;
};

/// What one kernel reads and writes.
class DeviceLaunch {
 public:
  using Body = std::function<void(CUstream_st*, const DeviceMap&)>;

  explicit DeviceLaunch(const Call& call) : call_(call) {}

  void add(std::span<std::byte> field, Use how);
  void add_tables(std::initializer_list<std::span<const std::byte>> tables);
  /// Room for the next reduction's values.
  std::byte* add_values(std::size_t count);

 private:
  friend class DeviceWork;

  Call call_;
  std::vector<std::span<const std::byte>> read_;
  std::vector<std::span<std::byte>> written_;
  std::vector<std::vector<double>> values_;
};

/// Fields stay on the device for as long as it lasts.
class DeviceWork {
 public:
  using Fold = std::function<void(std::span<const double>, Accumulator&)>;

  /// Throws `heddle::error` if there is no CUDA device.
  void start(const DeviceLaunch& launch, DeviceLaunch::Body body);

  /// After it, the host may read and write these bytes.
  void bring_home(const auto& view) { tasks_.wait_on(view); }

  /// Collective. `fold` adds the values that count.
  void finish_reductions(DeviceLaunch& launch, const node_grid& nodes, const Fold& fold);

 private:
  scope tasks_;
};

}  // namespace heddle::grids
