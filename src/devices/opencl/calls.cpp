#include "devices/opencl/calls.hpp"

#include <map>

namespace heddle::devices {
namespace {

std::string name_of(cl_int status) {
#define NAMED(code) {code, #code}
  const std::map<cl_int, const char*> names{
      NAMED(CL_DEVICE_NOT_AVAILABLE),    NAMED(CL_MEM_OBJECT_ALLOCATION_FAILURE),
      NAMED(CL_OUT_OF_RESOURCES),        NAMED(CL_OUT_OF_HOST_MEMORY),
      NAMED(CL_BUILD_PROGRAM_FAILURE),   NAMED(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST),
      NAMED(CL_INVALID_VALUE),           NAMED(CL_INVALID_MEM_OBJECT),
      NAMED(CL_INVALID_BUILD_OPTIONS),   NAMED(CL_INVALID_KERNEL_NAME),
      NAMED(CL_INVALID_ARG_INDEX),       NAMED(CL_INVALID_ARG_VALUE),
      NAMED(CL_INVALID_ARG_SIZE),        NAMED(CL_INVALID_KERNEL_ARGS),
      NAMED(CL_INVALID_WORK_GROUP_SIZE), NAMED(CL_INVALID_WORK_ITEM_SIZE),
      NAMED(CL_INVALID_BUFFER_SIZE),     NAMED(CL_INVALID_GLOBAL_WORK_SIZE)};
#undef NAMED
  const auto found = names.find(status);
  return found != names.end() ? found->second : "OpenCL error " + std::to_string(status);
}

}  // namespace

void check(cl_int status, std::string_view action) {
  if (status != CL_SUCCESS) {
    throw Fault(std::string(action) + " gave " + name_of(status));
  }
}

cl_command_queue open_queue(const Handles& handles, cl_command_queue_properties properties) {
  cl_int status = CL_SUCCESS;
  cl_command_queue queue =
      clCreateCommandQueue(handles.context, handles.device, properties, &status);
  check(status, "clCreateCommandQueue");
  return queue;
}

}  // namespace heddle::devices
