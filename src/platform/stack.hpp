// Keeps deeply nested scopes from overflowing a thread's stack.
#pragma once

namespace heddle::platform {

/// Whether the calling thread has nearly used up its stack. False on a stack of the user's making.
/// A thread's first call takes locks, so it is not for signal handlers.
[[nodiscard]] bool stack_is_low() noexcept;

/// Calls `function(argument)` on this thread, but on a new stack of 8 MB.
void call_on_new_stack(void (*function)(void*) noexcept, void* argument) noexcept;

}  // namespace heddle::platform
