#include "cluster/server.hpp"

#include <thread>
#include <utility>

#include "platform/address.hpp"
#include "platform/errors.hpp"

namespace heddle::cluster {
namespace {

using data::Motion;
using data::Piece;

void add_access(std::vector<deps::Access>& accesses, std::uintptr_t base, const Piece& piece,
                Motion moves) {
  const Piece::Side& side = moves == Motion::in ? piece.from : piece.to;
  data::Region bytes{
      .base = base + side.offset, .width = piece.width, .lines = piece.lines, .stride = side.pitch};
  normalise(bytes);
  accesses.push_back({.bytes = bytes, .moves = moves});
}

}  // namespace

Server::Server(Network& network, const devices::Catalogue& catalogue)
    : network_(network),
      runtime_(devices::Runtime::instance()),
      pacer_([this] { return take_turn(); }),
      guests_(catalogue, pacer_),
      wire_(network) {
  devices::Runtime::Lock(runtime_).set_courier(pacer_);
}

void Server::serve() {
  std::thread thread([this] {
    pacer_.run(runtime_);
    guests_.dismiss();
  });
  guests_.serve();
  thread.join();
}

Pacer::Turn Server::take_turn() {
  const bool has_heard = listen();
  const bool has_waited = poll_devices();
  guests_.take_replies(replies_);
  const bool has_spoken = !replies_.empty();
  if (has_spoken) {
    post_replies();
  }
  if (!ready_.empty()) {
    guests_.submit(std::exchange(ready_, {}));
  }
  const bool is_moving = !wire_.is_idle() || !device_waits_.empty();
  return {.was_active = has_heard || has_waited || has_spoken,
          .traffic = is_moving ? Pacer::Traffic::blocks : Pacer::Traffic::tasks,
          .is_last = is_stopping_ && !is_moving};
}

void Server::post_replies() {
  Parcel letter;
  put(letter, devices::Runtime::now());
  detail::put_bytes(letter, replies_);
  replies_.clear();
  network_.post(0, std::move(letter));
}

bool Server::listen() {
  bool has_heard = false;
  while (const std::optional<Letter> letter = network_.next_letter()) {
    for (detail::parcel_reader in(letter->contents); !in.is_empty();) {
      obey(in.take<Order>(), in);
    }
    has_heard = true;
  }
  return wire_.poll() || has_heard;
}

void Server::obey(Order order, detail::parcel_reader& in) {
  switch (order) {
    case Order::allocate:
      return store_.allocate(in.take<Allocation>());
    case Order::release:
      return release(in.take<Allocation>().buffer);
    case Order::run:
      return accept_task(in);
    case Order::stop:
      is_stopping_ = true;
      return;
    default:
      const auto wanted = in.take<Move>();
      return move(order, wanted, in.take<std::vector<Piece>>());
  }
}

void Server::release(BufferId buffer) {
  store_.add({{.buffer = buffer, .writes = true}}, [this, buffer](Store::Step& step) {
    const std::span<std::byte> memory = store_.memory_of(buffer);
    const deps::Access all{
        .bytes = {.base = platform::address_of(memory.data()), .width = memory.size()},
        .moves = Motion::out};
    after_devices({&all, 1}, [this, buffer, &step] {
      store_.finish(step);
      store_.release(buffer);
    });
  });
}

void Server::move(Order order, const Move& move, std::vector<Piece> pieces) {
  std::vector<Store::Use> uses;
  std::vector<deps::Access> accesses;
  for (const auto& [buffer, moves] :
       {std::pair(move.from, Motion::in), std::pair(move.to, Motion::out)}) {
    if (buffer != 0) {
      uses.push_back({.buffer = buffer, .writes = moves == Motion::out});
      for (const Piece& piece : pieces) {
        add_access(accesses, platform::address_of(store_.memory_of(buffer).data()), piece, moves);
      }
    }
  }
  store_.add(std::move(uses), [=, this, pieces = std::move(pieces)](Store::Step& step) {
    after_devices(accesses, [=, this, &step] { start_move(order, move, pieces, step); });
  });
}

void Server::start_move(Order order, const Move& move, std::vector<Piece> pieces,
                        Store::Step& step) {
  const auto base_of = [&](BufferId buffer) {
    return platform::address_of(store_.memory_of(buffer).data());
  };
  const auto when_done = [this, order, tag = move.tag, &step] {
    if (order != Order::send) {
      put(replies_, Reply::arrived);
      put(replies_, tag);
    }
    store_.finish(step);
  };
  if (order == Order::copy) {
    for (Piece& piece : pieces) {
      piece.from.offset += base_of(move.from);
      piece.to.offset += base_of(move.to);
      data::copy_on_host(piece);
    }
    when_done();
  } else {
    wire_.start({.is_sender = order == Order::send,
                 .peer = move.peer,
                 .tag = move.tag,
                 .base = base_of(order == Order::send ? move.from : move.to),
                 .pieces = std::move(pieces),
                 .when_done = when_done});
  }
}

void Server::accept_task(detail::parcel_reader& in) {
  const auto assignment = in.take<Assignment>();
  const auto operands = in.take<std::vector<Operand>>();
  std::vector<detail::location> locations;
  locations.reserve(operands.size());
  for (const Operand& operand : operands) {
    locations.push_back({.buffer = store_.memory_of(operand.buffer).data(),
                         .offset = operand.offset,
                         .is_packed = operand.is_packed});
  }
  if (policy::Job* job =
          guests_.unpack(assignment, locations, in.take_bytes(in.take<std::size_t>()))) {
    store_.when_ready(operands, [this, job] { ready_.push_back(job); });
  }
}

void Server::after_devices(std::span<const deps::Access> accesses, std::function<void()> then) {
  if (runtime_.devices().empty()) {
    then();
    return;
  }
  const devices::Runtime::Lock lock(runtime_);
  data::Prerequisites transfers = lock->directory.fetch(accesses, nullptr);
  transfers.take_over(lock->directory.invalidate(accesses));
  lock->advance();
  device_waits_.push_back({std::move(transfers), std::move(then)});
}

bool Server::poll_devices() {
  std::list<DeviceWait> over;
  if (!device_waits_.empty()) {
    const devices::Runtime::Lock lock(runtime_);
    for (auto next = device_waits_.begin(); next != device_waits_.end();) {
      if (const auto wait = next++; wait->transfers.poll()) {
        over.splice(over.end(), device_waits_, wait);
      }
    }
  }
  for (const DeviceWait& wait : over) {
    if (const std::exception_ptr failure = wait.transfers.failure()) {
      platform::fatal("rank " + std::to_string(network_.rank) +
                      " has lost data: " + platform::cause_of(failure));
    }
    wait.then();
  }
  return !over.empty();
}

}  // namespace heddle::cluster
