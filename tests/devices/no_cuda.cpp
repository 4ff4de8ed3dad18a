// For a build with no CUDA toolkit, which has no CUDA devices to call these.
#include <cstdlib>

#include "devices/operations.hpp"

void test::launch_on_cuda(CUstream_st* /*stream*/, const Work& /*work*/) { std::abort(); }
std::uint32_t* test::allocate_cuda_state() { std::abort(); }
