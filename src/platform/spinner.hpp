#pragma once

namespace heddle::platform {

/// Tells the processor that this thread is polling.
inline void relax() noexcept {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  asm volatile("isb");
#endif
}

/// Paces a polling loop. It soon yields, since the thread awaited may need this core.
class Spinner {
 public:
  /// With more threads than cores, spinning only delays the others, so it yields every time.
  explicit Spinner(bool is_crowded = false) noexcept;

  void pause() noexcept {
    if (++spins_ == spins_per_yield || is_crowded_) {
      yield();
    } else {
      relax();
    }
  }

 private:
  static constexpr unsigned spins_per_yield = 128;

  void yield() noexcept;

  unsigned spins_;
  bool is_crowded_;
};

}  // namespace heddle::platform
