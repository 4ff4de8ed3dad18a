// The C interface of OpenCL, with exceptions.
#pragma once

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <string>
#include <string_view>
#include <vector>

#include "devices/device.hpp"

namespace heddle::devices {

/// Throws a Fault.
void check(cl_int status, std::string_view action);

/// For the calls that fill an array: `query(bytes, array, &bytes_needed)`.
template <class T>
std::vector<T> array_from(std::string_view action, auto query) {
  std::size_t bytes = 0;
  check(query(std::size_t{0}, nullptr, &bytes), action);
  std::vector<T> values(bytes / sizeof(T));
  check(query(bytes, values.data(), nullptr), action);
  return values;
}

std::string text_from(std::string_view action, auto query) {
  std::vector<char> letters = array_from<char>(action, query);
  letters.push_back('\0');
  return letters.data();
}

template <class T>
T property_of(cl_device_id device, cl_device_info name) {
  T value{};
  // NOLINTNEXTLINE(bugprone-sizeof-expression): some properties are handles.
  check(clGetDeviceInfo(device, name, sizeof value, static_cast<void*>(&value), nullptr),
        "clGetDeviceInfo");
  return value;
}

/// A device, and the context that it shares with the others of its platform.
struct Handles {
  cl_context context;
  cl_device_id device;
};

/// Queues last as long as the process.
cl_command_queue open_queue(const Handles& handles, cl_command_queue_properties properties);

}  // namespace heddle::devices
