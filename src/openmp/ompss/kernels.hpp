#pragma once

namespace heddle::openmp::ompss {

/// After a CUDA task's body. It waits for any work that the body gave to the default stream, of
/// which the engine knows nothing, and notes a launch that has failed.
void finish_cuda_task();

}  // namespace heddle::openmp::ompss
