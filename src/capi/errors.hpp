// Between exceptions, which the engine carries, and the codes that C gets.
#pragma once

#include <heddle/heddle.h>

#include <heddle/error.hpp>

namespace heddle::capi {

/// The code that heddle_message() is about. Clear it before calling the user's function.
extern __thread int explained_code __attribute__((tls_model("initial-exec")));

/// For a user's function that has returned `code`.
[[noreturn]] void throw_failure(int code, const char* what);

/// From a handler: keeps the exception's message, and gives its code.
HEDDLE_API int note_exception() noexcept;

[[gnu::always_inline]] inline int guarded(const auto& action) noexcept {
  try {
    action();
    return HEDDLE_OK;
  } catch (...) {
    return note_exception();
  }
}

/// Calls a user's function, and throws if it fails.
[[gnu::always_inline]] inline void call_user(const char* what, auto function, auto... arguments) {
  explained_code = HEDDLE_OK;
  if (const int code = function(arguments...); code != HEDDLE_OK) [[unlikely]] {
    throw_failure(code, what);
  }
}

[[noreturn]] void reject_null(const char* what);

template <class Pointer>
Pointer given(Pointer pointer, const char* what) {
  if (pointer == nullptr) [[unlikely]] {
    reject_null(what);
  }
  return pointer;
}

}  // namespace heddle::capi
