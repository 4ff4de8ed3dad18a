#include "cluster/coordinator.hpp"

#include <algorithm>
#include <heddle/error.hpp>
#include <string>
#include <utility>

#include "cluster/failures.hpp"
#include "platform/address.hpp"
#include "platform/trace.hpp"

namespace heddle::cluster {
namespace {

namespace trace = platform::trace;
using devices::Runtime;
using devices::Task;

/// Bounds rank 0's packed blocks, and keeps an urgent transfer from queueing behind very many.
constexpr std::size_t most_weight = 8 * Wire::most_staged;
constexpr std::size_t least_weight = 4096;
constexpr std::size_t full_letter = std::size_t{1} << 20U;
constexpr std::size_t most_argument_bytes = std::size_t{1} << 30U;

std::uint64_t nanoseconds(double seconds) noexcept {
  return static_cast<std::uint64_t>(seconds * 1e9);
}

BufferId buffer_of(const data::Copy* copy) noexcept {
  return copy != nullptr ? platform::address_of(copy->buffer) : 0;
}

/// Where a copy starts in its buffer.
std::size_t skew_of(const data::Copy* copy) noexcept {
  return copy != nullptr ? copy->region.base % most_skew : 0;
}

const data::Region* packed_region(const data::Copy* copy) noexcept {
  return copy != nullptr ? &copy->region : nullptr;
}

}  // namespace

void* Coordinator::Node::allocate(std::size_t bytes) {
  const BufferId buffer = ++coordinator->buffers_made_;
  coordinator->memory_orders_.push_back({rank, Order::allocate, {buffer, bytes + most_skew}});
  return platform::pointer_to(buffer);
}

void Coordinator::Node::release(void* buffer) noexcept {
  coordinator->memory_orders_.push_back({rank, Order::release, {platform::address_of(buffer)}});
}

Coordinator::Coordinator(Network& network, std::span<const Member> members)
    : network_(network),
      pacer_([this] { return take_turn(); }),
      runtime_(Runtime::lead(make_places(members))),
      wire_(network),
      outboxes_(members.size() + 1) {
  name_lanes(members);
  Runtime::Lock(runtime_).set_courier(pacer_);
  thread_ = std::thread([this] { pacer_.run(runtime_); });
}

std::vector<policy::NodePlace> Coordinator::make_places(std::span<const Member> members) {
  std::vector<policy::NodePlace> places;
  for (const Member& member : members) {
    Node& node = nodes_.emplace_back();
    node.coordinator = this;
    node.rank = static_cast<int>(nodes_.size());
    node.name = "rank " + std::to_string(node.rank);
    node.capacity = node.largest_buffer = member.memory;
    node.is_node = true;
    places.push_back({.memory = &node, .executors = member.workers + member.devices.size()});
    for (const detail::processor_set kind : member.devices) {
      places.back().kinds |= kind;
    }
  }
  return places;
}

/// To a trace, a rank is one device for its link, and then one for each of its executors.
void Coordinator::name_lanes(std::span<const Member> members) {
  std::size_t lanes = runtime_.devices().size();
  for (Node& node : nodes_) {
    const auto add = [&](trace::Resource resource, const std::string& part) {
      trace::describe(trace::Event::device,
                      {static_cast<std::uint64_t>(node.rank), static_cast<std::uint64_t>(resource)},
                      {node.name + part});
      ++lanes;
    };
    const Member& member = members[static_cast<std::size_t>(node.rank - 1)];
    node.first_lane = lanes;
    add(trace::Resource::link, "");
    for (std::size_t worker = 0; worker < member.workers; ++worker) {
      add(trace::Resource::worker, " worker " + std::to_string(worker));
    }
    for (std::size_t device = 0; device < member.devices.size(); ++device) {
      add(trace::Resource::device, " device " + std::to_string(device));
    }
  }
}

int Coordinator::rank_of(data::Space space) const noexcept {
  return static_cast<int>(space - runtime_.devices().size());
}

const Coordinator::Node& Coordinator::node_of(int rank) const noexcept {
  return nodes_[static_cast<std::size_t>(rank - 1)];
}

bool Coordinator::is_idle() const noexcept {
  return tasks_away_ == 0 && free_tags_.size() == flights_.size();
}

Pacer::Turn Coordinator::take_turn() {
  const bool has_heard = listen();
  const Decisions decisions = decide(settle());
  for (const auto& [rank, order, allocation] : decisions.memory) {
    put(outbox(rank), order);
    put(outbox(rank), allocation);
  }
  for (const int tag : decisions.tags) {
    order_transfer(tag);
  }
  for (policy::Job* job : decisions.jobs) {
    order_task(static_cast<Task&>(*job));
  }
  const bool has_spoken = !addressed_.empty();
  post_all();
  const auto traffic = is_idle() ? Pacer::Traffic::none : Pacer::Traffic::tasks;
  // A piece may be on its way home when the program ends. Tasks are left only if one called exit.
  const bool may_stop = is_idle() || tasks_away_ > 0;
  return {.was_active = has_heard || has_spoken,
          .traffic = wire_.is_idle() ? traffic : Pacer::Traffic::blocks,
          .is_last = may_stop && is_stopping_.load(std::memory_order_relaxed)};
}

bool Coordinator::stop() noexcept {
  is_stopping_.store(true, std::memory_order_relaxed);
  pacer_.wake();
  thread_.join();
  return is_idle();
}

// Replies.

bool Coordinator::listen() {
  bool has_heard = wire_.poll();
  while (const std::optional<Letter> letter = network_.next_letter()) {
    read(*letter);
    has_heard = true;
  }
  return has_heard;
}

void Coordinator::read(const Letter& letter) {
  detail::parcel_reader in(letter.contents);
  for (const auto sent_at = in.take<double>(); !in.is_empty();) {
    if (in.take<Reply>() == Reply::arrived) {
      end_one_side(in.take<int>());
      continue;
    }
    const auto outcome = in.take<Outcome>();
    Task& task = *platform::pointer_to<Task>(outcome.ticket);
    if (outcome.has_failed) {
      task.failure = take_failure(in, task.title() + " failed on " + node_of(letter.sender).name);
    } else {
      task.seconds = outcome.seconds;
    }
    trace::emit(trace::Event::land,
                {platform::address_of(&task.record), nanoseconds(outcome.seconds), outcome.executor,
                 nanoseconds(sent_at - outcome.ended_at)});
    returned_.push_back(&task);
  }
}

void Coordinator::end_one_side(int tag) {
  if (--flights_[static_cast<std::size_t>(tag)].ends_left == 0) {
    trace::emit(trace::Event::arrive, {trace::field(tag + 1)});
    landed_.push_back(tag);
  }
}

/// Returns the jobs that this releases.
std::vector<policy::Job*> Coordinator::settle() {
  using Result = policy::Scheduler::Outcome;
  if (!landed_.empty() || !returned_.empty()) {
    Runtime::Lock lock(runtime_);
    for (const int tag : landed_) {
      const Flight flight = std::move(flights_[static_cast<std::size_t>(tag)]);
      lock.end(*flight.transfer, nullptr, 0);
      weight_in_flight_ -= flight.weight;
      free_tags_.push_back(tag);
    }
    for (Task* task : returned_) {
      lock->finish(*task, task->failure ? Result::failed : Result::done, task->seconds);
    }
  }
  std::vector<policy::Job*> released;
  for (Task* task : returned_) {
    Task::come_back(std::unique_ptr<Task>(task), released);
  }
  tasks_away_ -= returned_.size();
  landed_.clear();
  returned_.clear();
  return released;
}

// Orders.

/// In one hold of the lock, so that a buffer's orders leave in the sequence of the decisions.
Coordinator::Decisions Coordinator::decide(std::span<policy::Job* const> released) {
  Decisions decisions;
  Runtime::Lock lock(runtime_);
  lock->submit(released, data::host);
  lock->advance();
  data::Channel& channel = lock->directory.network();
  while (weight_in_flight_ < most_weight && flights_.size() - free_tags_.size() < network_.tags &&
         channel.has_ready()) {
    std::shared_ptr<data::Transfer> transfer = channel.take();
    if (const std::exception_ptr failure = transfer->after.failure()) {
      lock.end(*transfer, failure, 0);
    } else {
      decisions.tags.push_back(board(std::move(transfer)));
    }
  }
  decisions.jobs = lock->nodes.take_launches();
  decisions.memory = std::exchange(memory_orders_, {});
  return decisions;
}

/// Returns its tag.
int Coordinator::board(std::shared_ptr<data::Transfer> transfer) {
  if (free_tags_.empty()) {
    free_tags_.push_back(static_cast<int>(flights_.size()));
    flights_.emplace_back();
  }
  const int tag = free_tags_.back();
  free_tags_.pop_back();
  const bool is_upload = transfer->from == nullptr;
  const bool passes_here = is_upload || transfer->is_download();
  const std::size_t weight =
      passes_here ? std::clamp(transfer->bytes.size(), least_weight, Wire::most_staged) : 0;
  weight_in_flight_ += weight;
  flights_[static_cast<std::size_t>(tag)] = {
      .transfer = std::move(transfer), .ends_left = is_upload ? 2 : 1, .weight = weight};
  return tag;
}

void Coordinator::order_transfer(int tag) {
  const data::Transfer& transfer = *flights_[static_cast<std::size_t>(tag)].transfer;
  const int sender = transfer.from != nullptr ? rank_of(transfer.from->space) : 0;
  const int receiver = transfer.to != nullptr ? rank_of(transfer.to->space) : 0;
  std::vector<data::Piece> pieces =
      pieces_of(transfer.bytes, packed_region(transfer.from), packed_region(transfer.to));
  for (data::Piece& piece : pieces) {
    piece.from.offset += skew_of(transfer.from);
    piece.to.offset += skew_of(transfer.to);
  }
  trace::emit(trace::Event::transfer,
              {node_of(receiver != 0 ? receiver : sender).first_lane, receiver == 0 ? 1U : 0U,
               transfer.bytes.size(), trace::field(tag + 1)});
  const BufferId from = buffer_of(transfer.from);
  const BufferId to = buffer_of(transfer.to);
  if (sender == receiver) {
    order_move(sender, Order::copy, {.tag = tag, .from = from, .to = to}, pieces);
    return;
  }
  if (sender != 0) {
    order_move(sender, Order::send, {.tag = tag, .peer = receiver, .from = from}, pieces);
  }
  if (receiver != 0) {
    order_move(receiver, Order::receive, {.tag = tag, .peer = sender, .to = to}, pieces);
  }
  if (sender == 0 || receiver == 0) {
    wire_.start({.is_sender = sender == 0,
                 .peer = std::max(sender, receiver),
                 .tag = tag,
                 .pieces = std::move(pieces),
                 .when_done = [this, tag] { end_one_side(tag); }});
  }
}

void Coordinator::order_move(int rank, Order order, Move move,
                             const std::vector<data::Piece>& pieces) {
  Parcel& out = outbox(rank);
  put(out, order);
  put(out, move);
  put(out, pieces);
}

void Coordinator::order_task(Task& task) {
  ++tasks_away_;
  Parcel arguments;
  task.form()->can.pack(task.record, arguments);
  if (arguments.size() > most_argument_bytes) {
    task.failure = std::make_exception_ptr(error("its arguments without a mode are over 1 GiB"));
  }
  const int rank = rank_of(task.space);
  if (task.failure) {
    task.failure =
        devices::in_context(task.failure, task.title() + " cannot go to " + node_of(rank).name);
    returned_.push_back(&task);
    return;
  }
  std::vector<Operand> operands;
  operands.reserve(task.footprint.operands.size());
  for (const detail::location& at : task.locations()) {
    const std::size_t frame = task.footprint.operands[operands.size()].frame;
    operands.push_back({.buffer = platform::address_of(at.buffer),
                        .offset = at.offset + skew_of(task.claim->copies[frame]),
                        .is_packed = at.is_packed,
                        .is_written = !task.footprint.frames[frame].written.empty()});
  }
  trace::emit(trace::Event::launch,
              {platform::address_of(&task.record), node_of(rank).first_lane + 1});
  Parcel& out = outbox(rank);
  put(out, Order::run);
  put(out, Assignment{.ticket = platform::address_of(&task),
                      .task = task.type->number,
                      .form = task.form()->number,
                      .serial = task.serial,
                      .priority = task.priority,
                      .kinds = task.trip.kinds});
  put(out, operands);
  put(out, arguments);
  if (out.size() > full_letter) {
    post_all();
  }
}

Parcel& Coordinator::outbox(int rank) {
  Parcel& out = outboxes_[static_cast<std::size_t>(rank)];
  if (out.empty()) {
    addressed_.push_back(rank);
  }
  return out;
}

void Coordinator::post_all() {
  for (const int rank : addressed_) {
    network_.post(rank, std::exchange(outboxes_[static_cast<std::size_t>(rank)], {}));
  }
  addressed_.clear();
}

}  // namespace heddle::cluster
