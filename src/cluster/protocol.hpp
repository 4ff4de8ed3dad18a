// What rank 0 and the others say to each other. A letter is a run of these, each after its kind.
// One to rank 0 begins with the time on its sender's clock.
#pragma once

#include <cstddef>
#include <cstdint>
#include <heddle/detail/named_record.hpp>

#include "cluster/network.hpp"

namespace heddle::cluster {

using detail::put;

/// Rank 0 chooses them, from 1 up, so an allocation needs no reply.
using BufferId = std::uint64_t;

enum class Order : std::uint8_t { allocate, release, send, receive, copy, run, stop };
enum class Reply : std::uint8_t { arrived, finished };

struct Allocation {
  BufferId buffer = 0;
  std::size_t bytes = 0;
};

/// For send, receive and copy. Its pieces follow.
struct Move {
  int tag = 0;
  int peer = 0;
  BufferId from = 0;  // Zero if that is on another rank.
  BufferId to = 0;
};

/// Its operands follow, and then its arguments.
struct Assignment {
  std::uint64_t ticket = 0;
  std::uint32_t task = 0;
  std::uint32_t form = 0;
  std::uint64_t serial = 0;
  int priority = 0;
  detail::processor_set kinds = 0;
};

struct Operand {
  BufferId buffer = 0;
  std::size_t offset = 0;
  bool is_packed = true;
  bool is_written = false;
};

/// If it failed, the failure follows.
struct Outcome {
  std::uint64_t ticket = 0;
  double seconds = 0;
  double ended_at = 0;
  std::uint32_t executor = 0;
  bool has_failed = false;
};

}  // namespace heddle::cluster
