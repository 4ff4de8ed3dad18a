#include "workflow/rank/rank.hpp"

#include <sys/prctl.h>

#include <thread>

#include "platform/cpus.hpp"
#include "platform/errors.hpp"
#include "platform/launch.hpp"
#include "workflow/archive.hpp"

namespace heddle::workflow {
namespace {

using namespace std::chrono_literals;

constexpr int tag_for_orders = 1;
constexpr int tag_for_reports = 2;

MPI_Comm duplicate_of_world() {
  MPI_Comm copy = MPI_COMM_NULL;
  MPI_Comm_dup(MPI_COMM_WORLD, &copy);
  return copy;
}

/// For each rank, the first rank of its host.
std::vector<int> find_hosts(int ranks) {
  MPI_Comm host = MPI_COMM_NULL;
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host);
  int first = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &first);
  MPI_Bcast(&first, 1, MPI_INT, 0, host);
  MPI_Comm_free(&host);
  std::vector<int> hosts(static_cast<std::size_t>(ranks));
  MPI_Allgather(&first, 1, MPI_INT, hosts.data(), 1, MPI_INT, MPI_COMM_WORLD);
  return hosts;
}

Mail::Letter letter_with(const auto& contents) {
  return std::make_shared<const detail::parcel>(packed(contents));
}

}  // namespace

/// No component can reach the real MPI_COMM_WORLD by its name, so the letters use that.
Rank::Rank(const Setup& setup, const Folder& folder, Warden& warden)
    : warden_(warden),
      patience_{.spin = 1ms,
                .is_crowded = platform::ranks_on_host() > platform::default_worker_count()},
      performer_(setup, folder, node_grid(MPI_COMM_WORLD), buffers_, warden),
      orders_(MPI_COMM_WORLD, tag_for_orders),
      reports_(MPI_COMM_WORLD, tag_for_reports),
      store_(setup, node_grid(duplicate_of_world()), buffers_) {
  const std::vector<int> hosts = find_hosts(setup.ranks);
  if (node_grid(MPI_COMM_WORLD).node() != 0) {
    return;
  }
  const auto send = [this](const Order& order, const std::set<int>& ranks) {
    const Mail::Letter letter = letter_with(order);
    for (const int rank : ranks) {
      orders_.send(letter, rank);
    }
  };
  const auto warn = [&warden](const std::string& text) { warden.warn_of_job(text); };
  Plan plan =
      unpacked<Plan>(std::as_bytes(std::span<const char>(files::read_whole(folder.plan()))));
  coordinator_.emplace(setup, std::move(plan), folder, hosts, Coordinator::Outlets{send, warn});
}

bool Rank::coordinate() {
  bool has_news = false;
  while (const Mail::Letter letter = reports_.receive()) {
    coordinator_->receive(unpacked<Report>(*letter));
    has_news = true;
  }
  return coordinator_->advance() || has_news;
}

bool Rank::take_turn() try {
  bool has_news = coordinator_ && coordinate();
  while (const Mail::Letter letter = orders_.receive()) {
    auto order = unpacked<Order>(*letter);
    is_stopping_ = order.verb == Order::Verb::stop;
    store_.accept(std::move(order));
    has_news = true;
  }
  static_cast<void>(orders_.is_drained() && reports_.is_drained());
  return store_.advance() || has_news;
} catch (const std::exception& fault) {
  warden_.end();
  warden_.fail(platform::cause_of(fault));
}

std::optional<Assignment> Rank::await_assignment() {
  std::optional<Assignment> next;
  bool has_ended = false;
  while (!next && !has_ended) {
    platform::poll_until(patience_, [&] {
      const std::lock_guard guard(mutex_);
      const bool has_news = take_turn();
      next = store_.take_assignment();
      has_ended = is_stopping_ && !store_.is_shipping() && orders_.is_drained();
      return has_news || next || has_ended;
    });
  }
  return next;
}

/// Its turns take time from the component, so it naps longer the less has been happening.
void Rank::run_courier(const std::stop_token& stop) {
  prctl(PR_SET_NAME, "flow courier");
  prctl(PR_SET_TIMERSLACK, 1000);
  const std::stop_callback wake(stop, [this] { courier_.unpark(); });
  for (platform::Instant last_news = platform::Clock::now(); !stop.stop_requested();) {
    platform::Duration nap = 1ms;
    if (is_performing_.load(std::memory_order_relaxed)) {
      const std::lock_guard guard(mutex_);
      while (is_performing_.load(std::memory_order_relaxed) && take_turn()) {
        last_news = platform::Clock::now();
      }
      const platform::Duration quiet = platform::Clock::now() - last_news;
      nap = std::clamp<platform::Duration>(quiet / 16, store_.is_shipping() ? 50us : 200us, 1ms);
    }
    courier_.park_for(nap);
  }
}

void Rank::serve() {
  const std::jthread courier([this](const std::stop_token& stop) { run_courier(stop); });
  while (std::optional<Assignment> assignment = await_assignment()) {
    is_performing_.store(true, std::memory_order_relaxed);
    const Report report = performer_.perform(*assignment);
    is_performing_.store(false, std::memory_order_relaxed);
    const std::lock_guard guard(mutex_);
    store_.keep_results(*assignment);
    reports_.send(letter_with(report), 0);
  }
}

}  // namespace heddle::workflow
