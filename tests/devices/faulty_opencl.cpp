// Stands between the plugin and the real OpenCL library.
#define CL_TARGET_OPENCL_VERSION 120
#pragma GCC visibility push(default)
#include <CL/cl.h>
#pragma GCC visibility pop
#include <dlfcn.h>

#include "devices/faults.hpp"

#define REAL(name) reinterpret_cast<decltype(&(name))>(dlsym(RTLD_NEXT, #name))

using test::Fault;
using test::strikes;

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void* host,
                      cl_int* status) {
  if (flags == CL_MEM_READ_WRITE && status != nullptr && strikes(Fault::allocation)) {
    *status = CL_MEM_OBJECT_ALLOCATION_FAILURE;
    return nullptr;
  }
  return REAL(clCreateBuffer)(context, flags, size, host, status);
}

cl_int clEnqueueWriteBufferRect(cl_command_queue queue, cl_mem buffer, cl_bool blocks,
                                const size_t* origin, const size_t* host_origin,
                                const size_t* shape, size_t pitch, size_t slice, size_t host_pitch,
                                size_t host_slice, const void* host, cl_uint count,
                                const cl_event* events, cl_event* event) {
  static const auto real = REAL(clEnqueueWriteBufferRect);
  return strikes(Fault::upload) ? CL_OUT_OF_RESOURCES
                                : real(queue, buffer, blocks, origin, host_origin, shape, pitch,
                                       slice, host_pitch, host_slice, host, count, events, event);
}

cl_int clEnqueueReadBufferRect(cl_command_queue queue, cl_mem buffer, cl_bool blocks,
                               const size_t* origin, const size_t* host_origin, const size_t* shape,
                               size_t pitch, size_t slice, size_t host_pitch, size_t host_slice,
                               void* host, cl_uint count, const cl_event* events, cl_event* event) {
  static const auto real = REAL(clEnqueueReadBufferRect);
  return strikes(Fault::download) ? CL_OUT_OF_RESOURCES
                                  : real(queue, buffer, blocks, origin, host_origin, shape, pitch,
                                         slice, host_pitch, host_slice, host, count, events, event);
}

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                              const size_t* offset, const size_t* global, const size_t* local,
                              cl_uint count, const cl_event* events, cl_event* event) {
  static const auto real = REAL(clEnqueueNDRangeKernel);
  return strikes(Fault::launch)
             ? CL_OUT_OF_RESOURCES
             : real(queue, kernel, dimensions, offset, global, local, count, events, event);
}

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info name, size_t size, void* value,
                       size_t* needed) {
  return test::devices_are_lost ? CL_DEVICE_NOT_AVAILABLE
                                : REAL(clGetDeviceInfo)(device, name, size, value, needed);
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
