// Writes a trace whose events have already happened.
#pragma once

#include <vector>

#include "platform/trace_encoder.hpp"
#include "platform/trace_file.hpp"
#include "report/trace_reader.hpp"

namespace heddle::flow {

namespace trace = platform::trace;
using report::Nanoseconds;

class TraceStream {
 public:
  TraceStream(trace::File& file, std::uint32_t number) : file_(file), number_(number) {}
  ~TraceStream() { flush(); }
  TraceStream(const TraceStream&) = delete;
  TraceStream& operator=(const TraceStream&) = delete;

  /// A time before that of the last event counts as that one.
  void add(Nanoseconds time, trace::Event event, trace::Fields fields = {}, trace::Texts texts = {},
           std::span<const detail::access> accesses = {}) {
    last_time_ = std::max(last_time_, time);
    const trace::Entry entry{event, static_cast<std::uint64_t>(last_time_), fields, texts,
                             accesses};
    const std::size_t used = bytes_.size();
    bytes_.resize(used + trace::Encoder::most_bytes(entry));
    bytes_.resize(static_cast<std::size_t>(encoder_.write(&bytes_[used], entry) - bytes_.data()));
    if (bytes_.size() > block_bytes) {
      flush();
    }
  }

 private:
  static constexpr std::size_t block_bytes = std::size_t{1} << 16U;

  void flush() {
    file_.write_block(number_, bytes_);
    bytes_.clear();
  }

  trace::File& file_;
  std::uint32_t number_;
  trace::Encoder encoder_;
  std::vector<std::byte> bytes_;
  Nanoseconds last_time_ = 0;
};

struct TraceWriter {
  explicit TraceWriter(const std::string& path) : file(path) {}

  [[nodiscard]] TraceStream new_stream() { return {file, ++streams}; }

  trace::File file;
  TraceStream process{file, trace::process_stream};

  // How many it has so far.
  std::uint32_t streams = 0;
  std::uint64_t sites = 0;
  std::uint64_t devices = 0;
  std::uint64_t processes = 0;
};

}  // namespace heddle::flow
