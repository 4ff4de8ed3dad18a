// The device routines. The host is the only device.
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <vector>

#include "openmp/api/fortran.hpp"
#include "openmp/gcc/abi.hpp"
#include "openmp/llvm/abi.hpp"

namespace heddle::openmp {
namespace {

constexpr const char* host_uid = "OMP_INITIAL_DEVICE";
constexpr int invalid_device = -4;

/// Where a block lies in an array of any rank.
struct Within {
  const std::size_t* offsets;
  const std::size_t* extents;
};

/// A copy between two arrays, as runs of bytes.
struct BlockCopy {
  struct Axis {
    std::size_t count;
    std::size_t to_stride;
    std::size_t from_stride;
  };

  BlockCopy(void* to_array, const void* from_array, std::size_t element_bytes,
            std::span<const std::size_t> counts, Within in_to, Within in_from)
      : to(static_cast<std::byte*>(to_array)),
        from(static_cast<const std::byte*>(from_array)),
        axes(counts.size()) {
    Axis axis{.count = 0, .to_stride = element_bytes, .from_stride = element_bytes};
    for (std::size_t index = counts.size(); index-- > 0;) {
      axis.count = counts[index];
      axes[index] = axis;
      to += in_to.offsets[index] * axis.to_stride;
      from += in_from.offsets[index] * axis.from_stride;
      axis.to_stride *= in_to.extents[index];
      axis.from_stride *= in_from.extents[index];
    }
  }

  void operator()() const noexcept { copy(to, from, axes); }

  static void copy(std::byte* target, const std::byte* source,
                   std::span<const Axis> left) noexcept {
    const Axis& axis = left.front();
    if (left.size() == 1) {
      std::memmove(target, source, axis.count * axis.to_stride);
      return;
    }
    for (std::size_t step = 0; step < axis.count; ++step) {
      copy(target + (step * axis.to_stride), source + (step * axis.from_stride), left.subspan(1));
    }
  }

  std::byte* to;
  const std::byte* from;
  std::vector<Axis> axes;
};

/// An array of `omp_depend_t`, whose layout depends on the compiler.
struct DependObjects {
  const std::byte* first = nullptr;
  int count = 0;
  bool is_from_gcc = true;

  [[nodiscard]] Dependences read() const {
    Dependences dependences;
    const std::size_t bytes = (is_from_gcc ? 2 : 1) * sizeof(void*);
    for (std::size_t index = 0; std::cmp_less(index, count); ++index) {
      (is_from_gcc ? gcc::read_depend_object : llvm::read_depend_object)(first + (index * bytes),
                                                                         dependences);
    }
    return dependences;
  }
};

template <class Action>
void run_as_task(DependObjects objects, Action action) {
  const Body body = [](void* data) {
    (*static_cast<Action*>(data))();
    std::destroy_at(static_cast<Action*>(data));
  };
  const Dependences dependences = objects.read();
  spawn({.body = body, .dependences = dependences, .runs_if_cancelled = true},
        {.bytes = sizeof(Action), .alignment = alignof(Action)},
        [&](std::byte* data) { ::new (data) Action(std::move(action)); });
}

auto plain_copy(void* to, const void* from, std::size_t bytes, std::size_t to_offset,
                std::size_t from_offset) noexcept {
  return [=] {
    std::memmove(static_cast<std::byte*>(to) + to_offset,
                 static_cast<const std::byte*>(from) + from_offset, bytes);
  };
}

/// What the two routines for blocks return, unless that is zero and there is something to copy.
int check_block_copy(const void* to, const void* from, int rank, int to_device, int from_device) {
  if (!is_host(to_device) || !is_host(from_device)) {
    return EINVAL;
  }
  if (to == nullptr && from == nullptr) {
    return unlimited;  // The program is asking how many dimensions there can be.
  }
  return to == nullptr || from == nullptr || rank < 1 ? EINVAL : 0;
}

}  // namespace

HEDDLE_QUERY(int, omp_get_num_devices, 0)
HEDDLE_QUERY(int, omp_get_initial_device, host_device)
HEDDLE_QUERY(int, omp_get_device_num, host_device)
HEDDLE_QUERY(int, omp_is_initial_device, 1)

HEDDLE_ENTRY void* omp_target_alloc(std::size_t bytes, int device) {
  return is_host(device) ? std::malloc(bytes) : nullptr;
}

HEDDLE_ENTRY void omp_target_free(void* memory, int device) {
  if (is_host(device)) {
    std::free(memory);
  }
}

HEDDLE_ENTRY int omp_target_is_present(const void* memory, int device) {
  return memory == nullptr || is_host(device) ? 1 : 0;
}

HEDDLE_ENTRY int omp_target_is_accessible(const void*, std::size_t, int device) {
  return is_host(device) ? 1 : 0;
}

HEDDLE_ENTRY void* omp_get_mapped_ptr(void* memory, int device) {
  return is_host(device) ? memory : nullptr;
}

HEDDLE_ENTRY int omp_target_associate_ptr() { return EINVAL; }
HEDDLE_ENTRY int omp_target_disassociate_ptr() { return EINVAL; }

HEDDLE_ENTRY void* omp_target_memset(void* memory, int value, std::size_t bytes, int device) {
  return is_host(device) ? std::memset(memory, value, bytes) : nullptr;
}

HEDDLE_ENTRY int omp_target_memcpy(void* to, const void* from, std::size_t bytes,
                                   std::size_t to_offset, std::size_t from_offset, int to_device,
                                   int from_device) {
  if (!is_host(to_device) || !is_host(from_device)) {
    return EINVAL;
  }
  plain_copy(to, from, bytes, to_offset, from_offset)();
  return 0;
}

HEDDLE_ENTRY int omp_target_memcpy_rect(
    void* to, const void* from, std::size_t element_bytes, int rank, const std::size_t* counts,
    const std::size_t* to_offsets, const std::size_t* from_offsets, const std::size_t* to_extents,
    const std::size_t* from_extents, int to_device, int from_device) {
  const int result = check_block_copy(to, from, rank, to_device, from_device);
  if (result == 0) {
    BlockCopy(to, from, element_bytes, {counts, static_cast<std::size_t>(rank)},
              {to_offsets, to_extents}, {from_offsets, from_extents})();
  }
  return result;
}

// Each of these has two bodies. versions.cmake gives LLVM's programs the one with the suffix.
#define ASYNC_ENTRIES(suffix, is_from_gcc)                                                         \
  HEDDLE_ENTRY void* omp_target_memset_async##suffix(void* memory, int value, std::size_t bytes,   \
                                                     int device, int count,                        \
                                                     const std::byte* objects) {                   \
    if (!is_host(device)) {                                                                        \
      return nullptr;                                                                              \
    }                                                                                              \
    run_as_task({objects, count, is_from_gcc}, [=] { std::memset(memory, value, bytes); });        \
    return memory;                                                                                 \
  }                                                                                                \
  HEDDLE_ENTRY int omp_target_memcpy_async##suffix(void* to, const void* from, std::size_t bytes,  \
                                                   std::size_t to_offset, std::size_t from_offset, \
                                                   int to_device, int from_device, int count,      \
                                                   const std::byte* objects) {                     \
    if (!is_host(to_device) || !is_host(from_device)) {                                            \
      return EINVAL;                                                                               \
    }                                                                                              \
    run_as_task({objects, count, is_from_gcc},                                                     \
                plain_copy(to, from, bytes, to_offset, from_offset));                              \
    return 0;                                                                                      \
  }                                                                                                \
  HEDDLE_ENTRY int omp_target_memcpy_rect_async##suffix(                                           \
      void* to, const void* from, std::size_t element_bytes, int rank, const std::size_t* counts,  \
      const std::size_t* to_offsets, const std::size_t* from_offsets,                              \
      const std::size_t* to_extents, const std::size_t* from_extents, int to_device,               \
      int from_device, int count, const std::byte* objects) {                                      \
    const int result = check_block_copy(to, from, rank, to_device, from_device);                   \
    if (result == 0) {                                                                             \
      run_as_task({objects, count, is_from_gcc},                                                   \
                  BlockCopy(to, from, element_bytes, {counts, static_cast<std::size_t>(rank)},     \
                            {to_offsets, to_extents}, {from_offsets, from_extents}));              \
    }                                                                                              \
    return result;                                                                                 \
  }

ASYNC_ENTRIES(, true)
ASYNC_ENTRIES(_llvm, false)

HEDDLE_ENTRY const char* omp_get_uid_from_device(int device) {
  return is_host(device) ? host_uid : nullptr;
}

HEDDLE_ENTRY int omp_get_device_from_uid(const char* uid) {
  return uid != nullptr && std::strcmp(uid, host_uid) == 0 ? host_device : invalid_device;
}

HEDDLE_ENTRY int omp_get_device_from_uid_(const char* uid, std::size_t length) {
  return std::string_view(uid, length) == host_uid ? host_device : invalid_device;
}

HEDDLE_ENTRY void omp_get_uid_from_device_(const char** uid, std::size_t* length, int device) {
  give_to_fortran(omp_get_uid_from_device(device), uid, length);
}

HEDDLE_ENTRY void omp_get_uid_from_device_8_(const char** uid, std::size_t* length,
                                             std::int64_t device) {
  omp_get_uid_from_device_(uid, length, narrow(device));
}

}  // namespace heddle::openmp
