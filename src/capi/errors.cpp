#include "capi/errors.hpp"

#include <memory>
#include <new>
#include <string>

#include "platform/errors.hpp"

namespace heddle::capi {
namespace {

/// On the heap, since a library that dlopen loads gets little thread storage.
std::string& last_message() {
  thread_local const auto message = std::make_unique<std::string>();
  return *message;
}

int explain(int code, const char* message) noexcept {
  last_message() = message;
  explained_code = code;
  return code;
}

}  // namespace

__thread int explained_code __attribute__((tls_model("initial-exec"))) = HEDDLE_OK;

void throw_failure(int code, const char* what) {
  if (explained_code == code) {
    throw platform::CodedFailure(code, last_message());
  }
  throw platform::CodedFailure(code, std::string(what) + " returned " + std::to_string(code));
}

int note_exception() noexcept {
  try {
    throw;
  } catch (const platform::CodedFailure& failure) {
    return explain(failure.code, failure.what());
  } catch (const error& fault) {
    return explain(HEDDLE_ERROR, fault.what());
  } catch (const std::bad_alloc&) {
    return explain(HEDDLE_ERROR_MEMORY, "out of memory");
  } catch (...) {
    return explain(HEDDLE_ERROR_EXCEPTION, platform::message_of(std::current_exception()).c_str());
  }
}

void reject_null(const char* what) { throw error(std::string(what) + " is null"); }

}  // namespace heddle::capi

const char* heddle_message() { return heddle::capi::last_message().c_str(); }

int heddle_fail(int code, const char* message) {
  return heddle::capi::explain(code, message != nullptr ? message : "");
}
