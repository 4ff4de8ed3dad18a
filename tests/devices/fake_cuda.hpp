// For tests that bring their own kernels to the fake CUDA runtime.
#pragma once

#include <functional>

struct CUstream_st;

namespace test {

void enqueue_on_fake_device(CUstream_st* stream, std::function<void()> work);
void expect_on_fake_device(const void* address);

}  // namespace test
