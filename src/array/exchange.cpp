#include "array/exchange.hpp"

#include <algorithm>
#include <array>
#include <heddle/error.hpp>

#include "array/mpi.hpp"
#include "array/text.hpp"
#include "platform/polling.hpp"

namespace heddle::arrays {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t chunk_bytes = std::size_t{256} << 10;
constexpr std::size_t chunks_at_a_time = 4;
/// An owner may nap between its turns, so it posts many of the chunks that need no buffer.
constexpr std::size_t chunks_for_a_nap = 64;
constexpr std::size_t staging_bytes = std::size_t{16} << 10;  // It stays in the first cache.

/// MPI moves a chunk only while it is polled, so naps begin well after the time that one takes.
constexpr platform::Patience patience{.spin = 2ms};

/// One that has failed stays for good, since MPI may still use its buffers. The list is never
/// destroyed, since static objects may wait.
std::vector<std::shared_ptr<Exchange>>& on_their_way() {
  static auto& all = *new std::vector<std::shared_ptr<Exchange>>;
  return all;
}

/// Whatever moves starts the patience afresh.
void advance_until(const auto& is_done) {
  while (!is_done()) {
    platform::poll_until(patience, [&] { return Exchange::advance_all() || is_done(); });
  }
}

}  // namespace

void Message::add(Selection part) {
  bytes_ += part.bytes();
  parts_.push_back(std::move(part));
}

std::byte* Message::in_place(std::byte* stored) const noexcept {
  const bool is_one_piece = parts_.size() == 1 && parts_.front().is_contiguous();
  return is_one_piece ? stored + parts_.front().offset() : nullptr;
}

void Message::for_each_part(std::size_t skip, auto packed, const auto& visit) const {
  for (const Selection& part : parts_) {
    const std::size_t skipped = std::min(skip, part.bytes());
    const std::size_t bytes = std::min(part.bytes() - skipped, packed.size());
    visit(part, skipped, packed.first(bytes));
    packed = packed.subspan(bytes);
    skip -= skipped;
  }
}

void Message::pack(const std::byte* stored, std::size_t skip, std::span<std::byte> packed) const {
  for_each_part(skip, packed, [&](const Selection& part, std::size_t skipped, auto bytes) {
    part.pack(stored, skipped, bytes);
  });
}

void Message::unpack(std::byte* stored, std::size_t skip, std::span<const std::byte> packed) const {
  for_each_part(skip, packed, [&](const Selection& part, std::size_t skipped, auto bytes) {
    part.unpack(stored, skipped, bytes);
  });
}

void Plan::add(Way way, int peer, Selection part) {
  if (part.bytes() > 0) {
    messages[static_cast<int>(way)][peer].add(std::move(part));
  }
}

Exchange::Exchange(std::shared_ptr<Context> context, Plan plan, Bytes from, Bytes to, Mover mover)
    : context_(std::move(context)),
      plan_(std::move(plan)),
      from_(std::move(from)),
      to_(std::move(to)),
      mover_(mover) {
  // Receives come first. Each rank starts with the next, so that they do not all pick on rank 0.
  for (const Way way : {Way::in, Way::out}) {
    for (const bool is_later : {true, false}) {
      for (const auto& [peer, message] : plan_.messages[static_cast<int>(way)]) {
        if (peer != context_->rank() && (peer > context_->rank()) == is_later) {
          add_stream(way, peer, message);
        }
      }
    }
  }
  requests_.assign(slots_.size(), MPI_REQUEST_NULL);
  finished_.resize(slots_.size());
  statuses_.resize(slots_.size());
}

void Exchange::add_stream(Way way, int peer, const Message& message) {
  std::byte* const in_place = message.in_place(way == Way::out ? from_.get() : to_.get());
  const std::size_t chunks = (message.bytes() + chunk_bytes - 1) / chunk_bytes;
  const bool posts_ahead = mover_ == Mover::owner && in_place != nullptr;
  const std::size_t slots = std::min(chunks, posts_ahead ? chunks_for_a_nap : chunks_at_a_time);
  for (std::size_t chunk = 0; chunk < slots; ++chunk) {
    Slot& slot = slots_.emplace_back(Slot{.stream = streams_.size(), .buffer = nullptr});
    if (in_place == nullptr) {
      slot.buffer =
          std::make_unique_for_overwrite<std::byte[]>(std::min(message.bytes(), chunk_bytes));
    }
  }
  streams_.push_back({.message = &message, .peer = peer, .way = way, .in_place = in_place});
}

void Exchange::start() {
  if (!has_ended()) {
    throw error("an array's halos are still on their way; wait before exchanging them again");
  }
  for (Stream& stream : streams_) {
    stream.tag = context_->next_tag(stream.peer, stream.way);
    stream.posted = 0;
  }
  const auto& sends = plan_.messages[static_cast<int>(Way::out)];
  const auto own = sends.find(context_->rank());
  own_bytes_left_ = own != sends.end() ? own->second.bytes() : 0;
  const bool is_within_one_array = from_.get() == to_.get();  // As halos are.
  while (own_bytes_left_ > 0 && (is_within_one_array || !context_->has_mpi())) {
    advance_own_copy();
  }
  if (mover_ == Mover::any_wait && (!slots_.empty() || own_bytes_left_ > 0)) {
    on_their_way().push_back(shared_from_this());
  }
  for (std::size_t slot = 0; slot < slots_.size(); ++slot) {
    post(slot);
  }
}

transfer Exchange::launch() {
  start();
  return context_->has_mpi() ? transfer(shared_from_this()) : transfer();
}

/// MPI matches chunks with one tag in the order in which they are posted.
void Exchange::post(std::size_t index) {
  Slot& slot = slots_[index];
  Stream& stream = streams_[slot.stream];
  slot.skip = stream.posted;
  slot.bytes = std::min(chunk_bytes, stream.message->bytes() - stream.posted);
  if (slot.bytes == 0) {
    return;
  }
  stream.posted += slot.bytes;
  ++chunks_on_their_way_;
  std::byte* const chunk = slot.buffer ? slot.buffer.get() : stream.in_place + slot.skip;
  const auto count = static_cast<int>(slot.bytes);
  MPI_Request* const request = &requests_[index];
  if (stream.way == Way::in) {
    check(MPI_Irecv(chunk, count, MPI_BYTE, stream.peer, stream.tag, context_->wire(), request),
          "receive");
    return;
  }
  if (slot.buffer) {
    stream.message->pack(from_.get(), slot.skip, {chunk, slot.bytes});
  }
  check(MPI_Isend(chunk, count, MPI_BYTE, stream.peer, stream.tag, context_->wire(), request),
        "send");
}

void Exchange::land(const Slot& slot, const MPI_Status& status) {
  const Stream& stream = streams_[slot.stream];
  int fault = MPI_SUCCESS;
  if (status.MPI_ERROR != MPI_SUCCESS) {
    MPI_Error_class(status.MPI_ERROR, &fault);
  }
  if (fault != MPI_ERR_TRUNCATE) {
    check(status.MPI_ERROR, "move a part of an array");
  }
  if (stream.way == Way::out) {
    return;
  }
  int bytes = 0;
  MPI_Get_count(&status, MPI_BYTE, &bytes);
  if (fault == MPI_ERR_TRUNCATE || std::cmp_not_equal(bytes, slot.bytes)) {
    throw error("rank " + text_of(stream.peer) + " sent another part of an array than rank " +
                text_of(context_->rank()) +
                " expected; every rank must give the same layouts, and make the same calls in the "
                "same order");
  }
  if (slot.buffer) {
    stream.message->unpack(to_.get(), slot.skip, {slot.buffer.get(), slot.bytes});
  }
}

bool Exchange::advance_messages() {
  if (chunks_on_their_way_ == 0) {
    return false;
  }
  int count = 0;
  const int code = MPI_Testsome(static_cast<int>(requests_.size()), requests_.data(), &count,
                                finished_.data(), statuses_.data());
  if (code != MPI_ERR_IN_STATUS) {
    check(code, "move a part of an array");
  }
  for (std::size_t each = 0; std::cmp_less(each, count); ++each) {
    const auto slot = static_cast<std::size_t>(finished_[each]);
    if (code == MPI_SUCCESS) {
      statuses_[each].MPI_ERROR = MPI_SUCCESS;  // MPI leaves it unset.
    }
    land(slots_[slot], statuses_[each]);
    --chunks_on_their_way_;
    post(slot);
  }
  return count > 0;
}

/// A chunk at a time, so that the messages keep flowing.
bool Exchange::advance_own_copy() {
  if (own_bytes_left_ == 0) {
    return false;
  }
  const Message& out = plan_.messages[static_cast<int>(Way::out)].at(context_->rank());
  const Message& in = plan_.messages[static_cast<int>(Way::in)].at(context_->rank());
  const std::size_t skip = out.bytes() - own_bytes_left_;
  const std::size_t bytes = std::min(own_bytes_left_, chunk_bytes);
  own_bytes_left_ -= bytes;
  if (std::byte* const target = in.in_place(to_.get())) {
    out.pack(from_.get(), skip, {target + skip, bytes});
  } else if (const std::byte* const source = out.in_place(from_.get())) {
    in.unpack(to_.get(), skip, {source + skip, bytes});
  } else {
    std::array<std::byte, staging_bytes> staging;  // NOLINT(*-member-init): it is written first.
    for (std::size_t done = 0; done < bytes; done += staging_bytes) {
      const std::span part(staging.data(), std::min(staging_bytes, bytes - done));
      out.pack(from_.get(), skip + done, part);
      in.unpack(to_.get(), skip + done, part);
    }
  }
  return true;
}

bool Exchange::advance() noexcept {
  if (failure_) {
    return false;
  }
  try {
    const bool has_copied = advance_own_copy();
    return advance_messages() || has_copied;
  } catch (...) {
    failure_ = std::current_exception();
    return true;
  }
}

bool Exchange::advance_all() {
  bool has_moved = false;
  for (const std::shared_ptr<Exchange>& each : on_their_way()) {
    has_moved |= each->advance();
  }
  if (has_moved) {
    std::erase_if(on_their_way(), [](auto& each) { return !each->failure_ && each->has_ended(); });
  }
  return has_moved;
}

bool Exchange::has_ended() const {
  if (failure_) {
    std::rethrow_exception(failure_);
  }
  return chunks_on_their_way_ == 0 && own_bytes_left_ == 0;
}

bool Exchange::test() {
  advance_all();
  return has_ended();
}

void Exchange::wait() {
  advance_until([this] { return has_ended(); });
}

void await(MPI_Request& request) {
  advance_until([&] {
    int has_ended = 0;
    check(MPI_Test(&request, &has_ended, MPI_STATUS_IGNORE), "reach the other ranks");
    return has_ended != 0;
  });
}

}  // namespace heddle::arrays
