// The trace file, for its writer and its reader. docs/traces.md describes it in full.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <heddle/detail/region.hpp>
#include <span>

namespace heddle::platform::trace {

static_assert(std::endian::native == std::endian::little, "headers are written as they lie");

inline constexpr std::uint32_t format_version = 1;

struct FileHeader {
  std::array<char, 8> magic{'H', 'E', 'D', 'D', 'L', 'E', 'T', 'R'};
  std::uint32_t version = format_version;
};

/// A block holds whole events of one stream.
struct BlockHeader {
  std::uint32_t length = 0;
  std::uint32_t reserved = 0;
  std::uint32_t stream = 0;
  std::uint32_t events_sum = 0;
  std::uint32_t header_sum = 0;  // Of the fields above. It tells a damaged length from a cut file.
};

/// It describes the run. Every other stream is a thread's.
inline constexpr std::uint32_t process_stream = 0;

/// The comments give each event's fields, and then its texts.
enum class Event : std::uint8_t {
  run = 1,    // workers, cores, process; command
  site,       // Construct, code's stamp and offset, caller's stamp and offset; name, both modules
  source,     // site, line; symbol, file
  device,     // rank, Resource; name
  alive,      //
  finish,     // nanoseconds that the run took
  thread,     // Role, worker
  leave,      //
  spawn,      // task, scope, site, priority; label; accesses
  start,      // task
  end,        //
  wait,       // scope, Reason; accesses
  resume,     //
  hand_over,  // scope, heir
  fork,       // scope, site, members
  member,     // scope, rank
  piece,      // scope, steps
  share,      // Share, iterations
  steal,      // victim
  sleep,      //
  wake,       //
  launch,     // task, device
  land,       // task, nanoseconds, device less that of the launch, nanoseconds since it ended
  transfer,   // device, 1 if it goes to the host, bytes, tag
  arrive,     // tag
};
/// What a `device` event describes. All but the first are another rank's.
enum class Resource : std::uint8_t { device, worker, link };

inline constexpr std::size_t event_limit = static_cast<std::size_t>(Event::arrive) + 1;

enum class Construct : std::uint8_t { task, loop, region, openmp_task };
enum class Role : std::uint8_t { worker, application, main };
enum class Reason : std::uint8_t { tasks, data, room, barrier, lock, turn };
inline constexpr std::size_t reason_limit = static_cast<std::size_t>(Reason::turn) + 1;
/// What a member of a team is doing its share of.
enum class Share : std::uint8_t { nothing, single, static_loop, dynamic_loop, master };

inline constexpr std::size_t most_texts = 3;

constexpr std::size_t text_count(Event event) noexcept {
  switch (event) {
    case Event::site:
      return 3;
    case Event::source:
      return 2;
    case Event::run:
    case Event::device:
    case Event::spawn:
      return 1;
    default:
      return 0;
  }
}

constexpr bool has_accesses(Event event) noexcept {
  return event == Event::spawn || event == Event::wait;
}

/// An event's fields, or an access. It is stored as its difference from the last of its type.
using Row = std::array<std::uint64_t, 8>;

/// The last rows of a stream, by event. The first is that of an access.
using LastRows = std::array<Row, event_limit>;

inline Row row_of(const detail::access& access) noexcept {
  const detail::region& bytes = access.bytes;
  return {bytes.base,   bytes.width,        bytes.lines,  bytes.stride,
          bytes.planes, bytes.plane_stride, access.group, static_cast<std::uint64_t>(access.moves)};
}

/// Adler-32.
inline std::uint32_t checksum(std::span<const std::byte> bytes) noexcept {
  constexpr std::uint32_t prime = 65521;
  constexpr std::size_t longest_without_overflow = 5552;
  std::uint32_t low = 1;
  std::uint32_t high = 0;
  while (!bytes.empty()) {
    const std::size_t length = std::min(bytes.size(), longest_without_overflow);
    for (const std::byte byte : bytes.first(length)) {
      low += static_cast<std::uint32_t>(byte);
      high += low;
    }
    low %= prime;
    high %= prime;
    bytes = bytes.subspan(length);
  }
  return (high << 16U) | low;
}

inline std::uint32_t sum_of_fields(const BlockHeader& header) noexcept {
  return checksum(std::as_bytes(std::span(&header, 1)).first(offsetof(BlockHeader, header_sum)));
}

}  // namespace heddle::platform::trace
