#include "platform/trace.hpp"

#include <pthread.h>

#include <atomic>
#include <csignal>
#include <list>
#include <mutex>
#include <thread>
#include <vector>

#include "platform/clock.hpp"
#include "platform/trace_encoder.hpp"
#include "platform/trace_file.hpp"

namespace heddle::platform::trace {
namespace {

constexpr std::size_t buffer_bytes = std::size_t{64} << 10U;
/// A run that is killed loses no more than this.
constexpr Duration flush_period = std::chrono::milliseconds(100);

struct Stream {
  explicit Stream(std::uint32_t its_number) : number(its_number) {}

  const std::uint32_t number;
  Encoder encoder;
  std::vector<std::byte> buffer;  // Resized only by its thread, under the recording's lock.
  std::atomic<std::size_t> used{0};
  std::size_t flushed = 0;  // Under the recording's lock.
};

/// Never destroyed, since threads may still emit while the process ends.
struct Recording {
  explicit Recording(const std::string& path) : file(path) {}

  std::mutex mutex;  // Guards the rest.
  File file;
  Stream process{process_stream};
  std::list<Stream> threads;
  std::uint32_t streams_made = 0;
};

constinit Instant run_start{};
constinit std::atomic<Recording*> recording{nullptr};  // Null unless it is open.
constinit Recording* last_recording = nullptr;         // For leak checkers.
[[gnu::tls_model("initial-exec")]] thread_local constinit Stream* own_stream = nullptr;

/// The time before the first task is part of the run.
[[gnu::constructor]] void start_the_clock() {
  run_start = Clock::now();
  pthread_atfork(nullptr, nullptr, [] {
    if (Recording* parents = recording.exchange(nullptr)) {
      parents->file.close();
    }
    own_stream = nullptr;
    run_start = Clock::now();
  });
}

std::uint64_t time_into_run() noexcept {
  return static_cast<std::uint64_t>(std::chrono::nanoseconds(Clock::now() - run_start).count());
}

/// These two need the recording's lock.
void flush(Recording& all, Stream& stream) noexcept {
  const std::size_t used = stream.used.load(std::memory_order_acquire);  // Pairs with append().
  if (used > stream.flushed) {
    const auto events = std::span(stream.buffer).subspan(stream.flushed, used - stream.flushed);
    all.file.write_block(stream.number, events);
    stream.flushed = used;
  }
  if (!all.file.is_open()) {
    recording.store(nullptr, std::memory_order_relaxed);
  }
}

void empty_for(Recording& all, Stream& stream, std::size_t bytes) {
  flush(all, stream);
  stream.buffer.resize(std::max(bytes, buffer_bytes));
  stream.used.store(0, std::memory_order_relaxed);
  stream.flushed = 0;
}

void append(Stream& stream, const Entry& entry) noexcept {
  std::byte* const start = stream.buffer.data();
  const std::byte* end =
      stream.encoder.write(start + stream.used.load(std::memory_order_relaxed), entry);
  stream.used.store(static_cast<std::size_t>(end - start), std::memory_order_release);
}

[[gnu::noinline]] void make_room(Recording& all, std::size_t bytes) {
  const std::lock_guard guard(all.mutex);
  if (own_stream == nullptr) {
    own_stream = &all.threads.emplace_back(++all.streams_made);
  }
  empty_for(all, *own_stream, bytes);
}

void flush_threads(Recording& all) noexcept {
  const std::lock_guard guard(all.mutex);
  for (Stream& stream : all.threads) {
    flush(all, stream);
  }
}

void flush_regularly(Recording& all) {
  pthread_setname_np(pthread_self(), "heddle trace");
  sigset_t every_signal;
  sigfillset(&every_signal);
  pthread_sigmask(SIG_BLOCK, &every_signal, nullptr);
  while (is_open()) {
    std::this_thread::sleep_for(flush_period);
    flush_threads(all);
    describe(Event::alive, {}, {});
  }
}

}  // namespace

void open(const std::string& path) {
  last_recording = new Recording(path);
  recording.store(last_recording, std::memory_order_release);
  std::thread(flush_regularly, std::ref(*last_recording)).detach();
}

void restart_clock() noexcept {
  if (last_recording == nullptr) {
    run_start = Clock::now();
  }
}

bool is_open() noexcept { return recording.load(std::memory_order_relaxed) != nullptr; }

void emit(Event event, Fields fields, Texts texts,
          std::span<const detail::access> accesses) noexcept {
  Recording* all = recording.load(std::memory_order_acquire);  // Pairs with open().
  if (all == nullptr) {
    return;
  }
  const Entry entry{event, time_into_run(), fields, texts, accesses};
  const std::size_t bytes = Encoder::most_bytes(entry);
  if (own_stream == nullptr ||
      own_stream->used.load(std::memory_order_relaxed) + bytes > own_stream->buffer.size()) {
    make_room(*all, bytes);
  }
  append(*own_stream, entry);
}

void describe(Event event, Fields fields, Texts texts) noexcept {
  if (Recording* all = recording.load(std::memory_order_acquire)) {
    const std::lock_guard guard(all->mutex);
    const Entry entry{event, time_into_run(), fields, texts, {}};
    empty_for(*all, all->process, Encoder::most_bytes(entry));
    append(all->process, entry);
    flush(*all, all->process);
  }
}

void end_thread() noexcept {
  emit(Event::leave);
  if (Recording* all = recording.load(std::memory_order_acquire)) {
    const std::lock_guard guard(all->mutex);
    flush(*all, *own_stream);
    all->threads.remove_if([](const Stream& stream) { return &stream == own_stream; });
    own_stream = nullptr;
  }
}

void close(void (*last_words)()) noexcept {
  Recording* all = recording.load(std::memory_order_acquire);
  if (all == nullptr) {
    return;
  }
  const std::uint64_t length = time_into_run();
  flush_threads(*all);
  last_words();
  describe(Event::finish, {length}, {});
  const std::lock_guard guard(all->mutex);
  all->file.close();
  recording.store(nullptr, std::memory_order_relaxed);
}

}  // namespace heddle::platform::trace
