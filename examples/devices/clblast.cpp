#include "devices/clblast.hpp"

#define CL_TARGET_OPENCL_VERSION 120
#include <clblast_c.h>

#include <heddle/error.hpp>
#include <string>

namespace demo::on_opencl::clblast {
namespace {

/// Each queue has one.
struct Library {
  explicit Library(heddle::opencl_queue& its_queue) : queue(its_queue.get()) {
    cl_device_id device = nullptr;
    cl_device_type type = 0;
    // NOLINTNEXTLINE(bugprone-sizeof-expression): it is a handle.
    clGetCommandQueueInfo(queue, CL_QUEUE_DEVICE, sizeof device, static_cast<void*>(&device),
                          nullptr);
    clGetDeviceInfo(device, CL_DEVICE_TYPE, sizeof type, &type, nullptr);
    is_used = insists_on_clblast || (type & CL_DEVICE_TYPE_GPU) != 0;
  }

  cl_command_queue queue;
  bool is_used;
};

std::size_t size(std::ptrdiff_t extent) { return static_cast<std::size_t>(extent); }

bool try_call(heddle::opencl_queue& queue, auto routine, auto... arguments) {
  auto& library = queue.local<Library>();
  if (!library.is_used) {
    return false;
  }
  const CLBlastStatusCode status =
      routine(CLBlastLayoutColMajor, arguments..., &library.queue, nullptr);
  if (status != CLBlastSuccess) {
    throw heddle::error("CLBlast reports status " + std::to_string(status));
  }
  return true;
}

}  // namespace

bool trsm(heddle::opencl_queue& queue, ConstTile d, Tile x) {
  return try_call(queue, CLBlastDtrsm, CLBlastSideRight, CLBlastTriangleLower, CLBlastTransposeYes,
                  CLBlastDiagonalNonUnit, size(x.rows), size(x.cols), 1.0, d.buffer, d.offset,
                  size(d.ld), x.buffer, x.offset, size(x.ld));
}

bool syrk(heddle::opencl_queue& queue, ConstTile x, Tile c) {
  return try_call(queue, CLBlastDsyrk, CLBlastTriangleLower, CLBlastTransposeNo, size(c.rows),
                  size(x.cols), -1.0, x.buffer, x.offset, size(x.ld), 1.0, c.buffer, c.offset,
                  size(c.ld));
}

bool gemm(heddle::opencl_queue& queue, double scale, ConstTile a, ConstTile b, bool transposes_b,
          Tile c) {
  return try_call(queue, CLBlastDgemm, CLBlastTransposeNo,
                  transposes_b ? CLBlastTransposeYes : CLBlastTransposeNo, size(c.rows),
                  size(c.cols), size(a.cols), scale, a.buffer, a.offset, size(a.ld), b.buffer,
                  b.offset, size(b.ld), 1.0, c.buffer, c.offset, size(c.ld));
}

}  // namespace demo::on_opencl::clblast
