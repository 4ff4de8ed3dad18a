// Faults for the drivers to report. The test program defines their entry points itself, and the
// plugins call those: see faulty_opencl.cpp and fake_cuda.cpp.
#pragma once

#include <atomic>
#include <cstdint>

namespace test {

enum class Fault : std::uint8_t { none, allocation, upload, download, launch };

inline std::atomic<Fault> next_fault{Fault::none};
inline std::atomic<bool> devices_are_lost{false};

/// Whether this call fails. A fault strikes once. But a loss lasts, and so does a lack of memory,
/// since the cache tries again.
inline bool strikes(Fault fault) {
  if (fault == Fault::allocation && next_fault == fault) {
    return true;
  }
  return devices_are_lost || next_fault.compare_exchange_strong(fault, Fault::none);
}

}  // namespace test
