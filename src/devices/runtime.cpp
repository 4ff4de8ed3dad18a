#include "devices/runtime.hpp"

#include <algorithm>
#include <heddle/error.hpp>
#include <thread>

#include "devices/launcher.hpp"
#include "devices/mover.hpp"
#include "devices/scope.hpp"
#include "platform/clock.hpp"
#include "platform/cpus.hpp"
#include "platform/errors.hpp"
#include "platform/trace.hpp"
#include "sched/pool.hpp"

namespace heddle::devices {
namespace {

namespace trace = platform::trace;
using data::Direction;
using data::Space;

/// One thread copies host memory at about a tenth of the speed of a recent GPU's link. Even on few
/// cores, some must pack while others wait for it.
std::size_t movers_for(const Device& device, std::size_t devices) {
  const std::size_t cores = sched::Pool::instance().size() / devices;
  return device.is_gpu ? std::clamp<std::size_t>(cores, 4, 12) : 1;
}

std::vector<policy::Place> places_of(std::span<const std::unique_ptr<Device>> devices) {
  std::vector<policy::Place> places{
      {.model = platform::cpu_model(), .executors = sched::Pool::instance().size()}};
  for (const std::unique_ptr<Device>& device : devices) {
    places.push_back(
        {.kind = device->info.kind, .model = device->info.model, .memory = device.get()});
  }
  return places;
}

detail::processor_set kinds_among(std::span<const std::unique_ptr<Device>> devices) {
  detail::processor_set kinds = detail::only(processor::cpu);
  for (const std::unique_ptr<Device>& device : devices) {
    kinds |= detail::only(device->info.kind);
  }
  return kinds;
}

detail::processor_set kinds_among(std::span<const policy::NodePlace> nodes) {
  detail::processor_set kinds = 0;
  for (const policy::NodePlace& node : nodes) {
    kinds |= node.kinds;
  }
  return kinds;
}

}  // namespace

Runtime::Runtime(const platform::Settings& settings, std::vector<std::unique_ptr<Device>> devices,
                 std::unique_ptr<placement_policy> policy, std::vector<policy::NodePlace> others)
    : devices_(std::move(devices)),
      kinds_(kinds_among(devices_)),
      remote_kinds_(kinds_among(others)),
      scheduler_(places_of(devices_), with_own(std::move(others)), std::move(policy), costs_, now),
      bells_(devices_.size()) {
  for (const std::unique_ptr<Device>& device : devices_) {
    trace::describe(trace::Event::device, {}, {device->name});
  }
  load_costs(settings.costs);
}

bool Runtime::has_free_core() const noexcept {
  return busy_workers.load(std::memory_order_relaxed) < sched::Pool::instance().size();
}

std::vector<policy::NodePlace> Runtime::with_own(std::vector<policy::NodePlace> others) const {
  if (!others.empty()) {
    others.insert(others.begin(),
                  {.executors = sched::Pool::instance().size() + devices_.size(), .kinds = kinds_});
  }
  return others;
}

double Runtime::now() noexcept {
  return std::chrono::duration<double>(platform::Clock::now().time_since_epoch()).count();
}

void Runtime::submit(std::span<policy::Job* const> jobs, Space origin) {
  const Lock lock(*this);
  lock->submit(jobs, origin);
  lock->advance();
}

void Runtime::check_for_loss(Space space) {
  if (devices_[space - 1]->is_lost()) {
    const Lock lock(*this);
    lock->lose(space);
    lock->advance();
  }
}

// Threads.

void Runtime::start_threads() {
  try {
    for (Space space = 1; space <= devices_.size(); ++space) {
      Device& device = *devices_[space - 1];
      std::thread([this, space, &device] { Launcher(*this, space, device).serve(); }).detach();
      for (std::size_t count = movers_for(device, devices_.size()); count > 0; --count) {
        for (const Direction direction : {Direction::to_device, Direction::to_host}) {
          std::thread([=, this, &device] {
            Mover(*this, space, direction, device).serve();
          }).detach();
        }
      }
    }
  } catch (const std::system_error& fault) {
    throw error("cannot create the devices' threads: " + fault.code().message());
  }
}

void Runtime::Lock::end(data::Transfer& transfer, std::exception_ptr failure, double seconds) {
  (*this)->end(transfer, std::move(failure), seconds);
  runtime_.transfer_ended_.notify_all();
}

std::string Runtime::describe(const data::Transfer& transfer) {
  const auto name_of = [&](const data::Copy* copy) {
    return copy != nullptr ? devices_[copy->space - 1]->name : "the host";
  };
  const Lock lock(*this);
  const std::string writer(transfer.from != nullptr ? transfer.from->writer : "");
  return "copying " + std::to_string(transfer.bytes.size()) + " bytes " +
         (writer.empty() ? "" : "written by task \"" + writer + "\" ") + "from " +
         name_of(transfer.from) + " to " + name_of(transfer.to);
}

void Runtime::wake_threads() {
  if (courier_ != nullptr && scheduler_.directory.network().has_ready()) {
    courier_->wake();
  } else if (courier_ != nullptr && scheduler_.nodes.has_jobs_to_send()) {
    courier_->nudge();
  }
  for (Space space = 1; space <= devices_.size(); ++space) {
    Bells& bells = bells_[space - 1];
    if (scheduler_.has_launches(space)) {
      bells.launches.notify_one();
    }
    for (const Direction direction : {Direction::to_device, Direction::to_host}) {
      Dock& dock = bells.dock(direction);
      if (dock.has_parts_left()) {
        dock.bell.notify_all();
      } else if (scheduler_.directory.channel(space, direction).has_ready()) {
        dock.bell.notify_one();
      }
    }
  }
}

void Runtime::Lock::await_launches(Space space) {
  runtime_.bells_[space - 1].launches.wait(guard_, [&] { return (*this)->has_launches(space); });
}

/// Movers finish one transfer before they start the next, since tasks need them in that order.
std::shared_ptr<Haul> Runtime::Lock::await_haul(Space space, Direction direction) {
  data::Channel& channel = (*this)->directory.channel(space, direction);
  Dock& dock = runtime_.bells_[space - 1].dock(direction);
  while (!dock.has_parts_left()) {
    if (std::shared_ptr<data::Transfer> transfer = channel.take()) {
      dock.latest = std::make_shared<Haul>(std::move(transfer), now());
    } else {
      dock.bell.wait(guard_);
    }
  }
  return dock.latest;
}

std::exception_ptr Runtime::Lock::await(data::Prerequisites transfers) {
  if (!transfers.poll()) {
    runtime_.wake_threads();
    if (runtime_.courier_ != nullptr) {
      runtime_.courier_->wake();
    }
    runtime_.transfer_ended_.wait(guard_, [&] { return transfers.poll(); });
  }
  return transfers.failure();
}

// Data for the host.

std::exception_ptr Runtime::Lock::bring_home(std::span<const deps::Access> accesses,
                                             data::Owner* owner) {
  data::Directory& directory = (*this)->directory;
  const std::exception_ptr failure = await(directory.fetch(accesses, owner));
  return failure ? failure : await(directory.invalidate(accesses));
}

void Runtime::bring_home(std::span<const deps::Access> accesses) {
  if (const std::exception_ptr failure = Lock(*this).bring_home(accesses, nullptr)) {
    std::rethrow_exception(in_context(failure, "wait_on cannot bring the data back"));
  }
}

bool Runtime::hold_any(std::span<const deps::Access> accesses) noexcept {
  const Lock lock(*this);
  return std::ranges::any_of(accesses, [&](const deps::Access& access) {
    return lock->directory.holds_any_of(access.bytes);
  });
}

std::unique_ptr<deps::Dispatcher> Runtime::make_dispatcher(deps::Graph& graph) {
  return std::make_unique<Scope>(*this, graph);
}

void Runtime::set_has_left_data(bool& flag, bool value) noexcept {
  const std::lock_guard guard(watch_mutex_);
  if (std::exchange(flag, value) == value || !has_other_spaces()) {
    return;
  }
  scopes_leaving_data_ = value ? scopes_leaving_data_ + 1 : scopes_leaving_data_ - 1;
  if (scopes_leaving_data_ == (value ? 1 : 0)) {
    watch_all_scopes(value);
  }
}

}  // namespace heddle::devices
