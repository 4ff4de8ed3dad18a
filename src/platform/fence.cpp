#include "platform/fence.hpp"

#include <linux/membarrier.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "platform/errors.hpp"

namespace heddle::platform {

bool enable_process_fence() noexcept {
  return syscall(SYS_membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED, 0, 0) == 0;
}

void process_fence() noexcept {
  detail::protocol_step();
  if (syscall(SYS_membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED, 0, 0) != 0) {
    fatal("the kernel allowed membarrier when the workers started, and now refuses it");
  }
  detail::protocol_step();
}

}  // namespace heddle::platform
