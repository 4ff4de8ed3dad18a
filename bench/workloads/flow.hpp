// Dataflow workloads are written once, against a "flow" that each runtime implements:
//
//   flow.track(data, count)                a token for some data; outside the timing
//   flow.track_tile(data, side, ld)        the same for a square block of a column-major matrix
//   flow.run(program)                      calls `program`, and waits for its tasks
//   flow.task(body, written, read...)      from `program`; calls body with each token's pointer
#pragma once

#include <cstddef>
#include <utility>

namespace bench {

template <class Flow, class T>
using TokenOf = decltype(std::declval<Flow&>().track(std::declval<T*>(), 1));

/// Tokens for a runtime that knows data by its address alone.
struct AddressTokens {
  template <class T>
  static T* track(T* data, std::size_t /*count*/) {
    return data;
  }
  static double* track_tile(double* data, int /*side*/, int /*ld*/) { return data; }
};

/// The sequential program, which gives the right result and the time to beat.
struct SerialFlow : AddressTokens {
  static void run(auto program) { program(); }
  static void task(auto body, auto* written, auto*... read) { body(written, read...); }
};

}  // namespace bench
