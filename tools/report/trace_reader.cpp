#include "trace_reader.hpp"

#include <fmt/format.h>

#include <cstring>
#include <stdexcept>

namespace heddle::report {
namespace {

/// 35 days. The times of 3,000 such threads then add up in 63 bits.
constexpr Nanoseconds latest_time = Nanoseconds{3'000'000} * 1'000'000'000;
/// OpenMP's made-up items lie past the addresses that a program can have, but below this.
constexpr std::uint64_t address_limit = std::uint64_t{1} << 59U;
constexpr std::uint64_t most_lines = std::uint64_t{1} << 32U;

[[noreturn]] void reject_damage(std::ptrdiff_t offset, std::string_view cause) {
  throw std::invalid_argument(fmt::format("it is damaged at byte {}: {}", offset, cause));
}

template <class Header>
Header take_header(std::span<const std::byte>& bytes) {
  Header header;
  std::memcpy(&header, bytes.data(), sizeof header);
  bytes = bytes.subspan(sizeof header);
  return header;
}

void check_file_header(std::span<const std::byte>& bytes) {
  if (bytes.empty()) {
    throw std::invalid_argument("it is empty");
  }
  const trace::FileHeader expected;
  const auto header = bytes.size() >= sizeof expected ? take_header<trace::FileHeader>(bytes)
                                                      : trace::FileHeader{.magic = {}};
  if (header.magic != expected.magic || header.version == 0) {
    throw std::invalid_argument("it is not a Heddle trace; HEDDLE_TRACE=FILE records one");
  }
  if (header.version > expected.version) {
    throw std::invalid_argument(
        fmt::format("it has format version {}, and this Heddle reads up to {}; use a newer one",
                    header.version, expected.version));
  }
}

/// Whether `count` things, `stride` apart, are in order and in memory. Gives their extent.
bool fits(std::uint64_t count, std::uint64_t stride, std::uint64_t& extent) noexcept {
  if (count <= 1) {
    return count == 1 && stride == 0;
  }
  if (stride < extent || stride > address_limit / count) {
    return false;
  }
  extent += (count - 1) * stride;
  return true;
}

bool is_possible(const deps::Region& region) noexcept {
  std::uint64_t extent = region.width;
  return region.base < address_limit && extent > 0 && extent < address_limit &&
         fits(region.lines, region.stride, extent) &&
         fits(region.planes, region.plane_stride, extent) &&
         region.lines * region.planes < most_lines;
}

}  // namespace

std::map<std::uint32_t, Cursor> streams_of(std::span<const std::byte> file) {
  std::span<const std::byte> left = file;
  check_file_header(left);
  std::map<std::uint32_t, Cursor> streams;
  while (left.size() >= sizeof(trace::BlockHeader)) {
    const std::ptrdiff_t offset = left.data() - file.data();
    const auto header = take_header<trace::BlockHeader>(left);
    if (header.header_sum != trace::sum_of_fields(header)) {
      reject_damage(offset, "a block's header does not match its checksum");
    }
    if (header.length > left.size()) {
      break;
    }
    const std::span<const std::byte> events = left.first(header.length);
    if (header.events_sum != trace::checksum(events)) {
      reject_damage(offset, "a block's events do not match their checksum");
    }
    if (header.reserved != 0) {
      throw std::invalid_argument("a block is of a kind that this Heddle does not know");
    }
    streams.try_emplace(header.stream, file.data()).first->second.add_block(events);
    left = left.subspan(header.length);
  }
  return streams;
}

bool Cursor::advance() {
  while (left_.empty()) {
    if (blocks_begun_ == blocks_.size()) {
      return false;
    }
    left_ = blocks_[blocks_begun_++];
  }
  event_start_ = left_.data();
  const std::uint8_t tag = read_byte();
  if (tag == 0 || tag >= trace::event_limit) {
    reject(fmt::format("there is no event of type {}", tag));
  }
  event_ = static_cast<trace::Event>(tag);
  const std::uint64_t step = read_number();
  if (step > static_cast<std::uint64_t>(latest_time - time_)) {
    reject("an event's time is more than 34 days into the run");
  }
  time_ += static_cast<Nanoseconds>(step);
  read_row(rows_[tag]);
  for (std::size_t index = 0; index < trace::text_count(event_); ++index) {
    texts_[index] = read_text();
  }
  accesses_.clear();
  for (std::uint64_t count = trace::has_accesses(event_) ? read_number() : 0; count > 0; --count) {
    accesses_.push_back(read_access());
  }
  return true;
}

std::uint32_t Cursor::field_below(std::size_t index, std::size_t limit) const {
  if (field(index) >= limit) {
    reject(fmt::format("field {} of an event is {}, but must be below {}", index + 1, field(index),
                       limit));
  }
  return static_cast<std::uint32_t>(field(index));
}

void Cursor::reject(std::string_view cause) const { reject_damage(event_start_ - file_, cause); }

inline std::uint8_t Cursor::read_byte() {
  if (left_.empty()) [[unlikely]] {
    reject("an event runs past its block");
  }
  const auto byte = static_cast<std::uint8_t>(left_.front());
  left_ = left_.subspan(1);
  return byte;
}

inline std::uint64_t Cursor::read_number() {
  std::uint64_t number = 0;
  for (unsigned shift = 0; shift < 64; shift += 7) {
    const std::uint8_t byte = read_byte();
    number |= std::uint64_t{byte & 0x7fU} << shift;
    if (byte < 0x80) {
      return number;
    }
  }
  reject("a number has more than 64 bits");
}

inline void Cursor::read_row(trace::Row& last) {
  for (unsigned changed = read_byte(); changed != 0; changed &= changed - 1) {
    const std::uint64_t folded = read_number();
    last[static_cast<std::size_t>(std::countr_zero(changed))] +=
        (folded >> 1U) ^ (0 - (folded & 1U));
  }
}

std::string_view Cursor::read_text() {
  const std::uint64_t length = read_number();
  if (length > left_.size()) {
    reject("a text runs past its block");
  }
  const std::string_view text(reinterpret_cast<const char*>(left_.data()), length);
  left_ = left_.subspan(length);
  return text;
}

deps::Access Cursor::read_access() {
  read_row(rows_.front());
  const auto [base, width, lines, stride, planes, plane_stride, group, moves] = rows_.front();
  deps::Access access{.bytes = {base, width, lines, stride, planes, plane_stride},
                      .group = group,
                      .moves = static_cast<detail::motion>(moves)};
  if (!is_possible(access.bytes) || moves > static_cast<std::uint64_t>(detail::motion::fold)) {
    reject("an access has an impossible shape");
  }
  normalise(access.bytes);
  return access;
}

}  // namespace heddle::report
