#include "data/router.hpp"

#include <algorithm>
#include <ranges>
#include <tuple>
#include <utility>

namespace heddle::data {
namespace {

bool is_being_filled(const Copy& copy) {
  return std::ranges::any_of(copy.transfers, [&](const auto& one) { return one->to == &copy; });
}

/// When the copy could start to send, counted in transfers. Null stands for the host.
std::size_t next_round(const Copy* source, const Copy& with_transfers) {
  std::size_t round = 0;
  for (const std::shared_ptr<Transfer>& transfer : with_transfers.transfers) {
    if (transfer->from == source || transfer->to == source) {
      round = std::max(round, transfer->round + 1);
    }
  }
  return round;
}

}  // namespace

/// The best first: on the same device, already filled, and least busy.
std::vector<Copy*> Router::sources_for(const Copy& copy) {
  std::vector<Copy*> sources = index_.overlapping(copy.region);
  std::erase(sources, &copy);
  std::ranges::sort(sources, {}, [&](const Copy* source) {
    return std::tuple(source->space != copy.space, is_being_filled(*source),
                      source->transfers.size(), source->serial);
  });
  return sources;
}

/// Takes all the bytes from whoever can send them soonest, even if they are still on their way
/// there. So data that many nodes want spreads along a binomial tree.
bool Router::try_relay(Copy& copy, const ByteSet& missing, std::span<Copy* const> sources) {
  constexpr std::size_t never = SIZE_MAX;
  Copy* best = nullptr;
  std::size_t soonest = never;
  std::size_t from_host = 0;
  for (Copy* source : sources) {
    const bool has_all =
        is_node(source->space) && (missing & source->valid).size() == missing.size();
    const std::size_t round = source->space == copy.space ? 0 : next_round(source, *source);
    if (has_all && round < soonest) {
      best = source;
      soonest = round;
    }
    const bool is_stale = !(missing & source->dirty).empty();
    from_host = is_stale ? never : std::max(from_host, next_round(nullptr, *source));
  }
  if (from_host < soonest) {
    start_into(copy, nullptr, missing, {}, from_host);
  } else if (best != nullptr) {
    start_into(copy, best, missing, {}, soonest);
  }
  return std::min(from_host, soonest) != never;
}

void Router::fill(Copy& copy, ByteSet missing) {
  const std::vector<Copy*> sources = sources_for(copy);
  if (is_node(copy.space) && try_relay(copy, missing, sources)) {
    return;
  }
  ByteSet stale_on_host;
  for (const Copy* source : sources) {
    stale_on_host |= missing & source->dirty;
  }
  for (Copy* source : sources) {
    const bool is_local = source->space == copy.space;
    if (is_local || memories_[copy.space - 1]->can_copy_from(*memories_[source->space - 1])) {
      const ByteSet bytes = (is_local ? missing : stale_on_host) & source->valid;
      start_into(copy, source, bytes, {});
      missing -= bytes;
      stale_on_host -= bytes;
    }
  }
  Prerequisites by_way_of_host;
  for (Copy* source : sources) {
    write_back(*source, stale_on_host, &by_way_of_host);
  }
  start_into(copy, nullptr, missing, std::move(by_way_of_host));
}

void Router::start_into(Copy& copy, Copy* source, const ByteSet& bytes, Prerequisites after,
                        std::size_t round) {
  if (bytes.empty()) {
    return;
  }
  for (const std::shared_ptr<Transfer>& earlier : std::views::reverse(copy.transfers)) {
    after.follow(earlier);
    if (earlier->to == &copy) {
      break;  // That one follows the rest.
    }
  }
  if (source != nullptr) {
    for (const std::shared_ptr<Transfer>& earlier : source->transfers) {
      if (earlier->to == source && !(earlier->bytes & bytes).empty()) {
        after.need(earlier);
      }
    }
  }
  copy.valid |= bytes;
  enlist(std::make_shared<Transfer>(Transfer{.from = source,
                                             .to = &copy,
                                             .bytes = bytes,
                                             .is_into_node = is_node(copy.space),
                                             .round = round,
                                             .after = std::move(after)}),
         true);
}

void Router::write_back(Copy& copy, const ByteSet& bytes, Prerequisites* awaited) {
  ByteSet left = bytes & copy.dirty;
  for (const std::shared_ptr<Transfer>& earlier : copy.transfers) {
    if (!(earlier->cleans & left).empty()) {
      left -= earlier->cleans;
      if (awaited != nullptr) {
        awaited->need(earlier);
        channel(copy.space, Direction::to_host).add(earlier, true);
      }
    }
  }
  if (left.empty()) {
    return;
  }
  const auto download =
      std::make_shared<Transfer>(Transfer{.from = &copy, .bytes = left, .cleans = left});
  follow_downloads(copy.region, download->after);  // One of an older value must not land last.
  for (const std::shared_ptr<Transfer>& earlier : copy.transfers) {
    if (copy.is_home && earlier->to == &copy) {
      download->after.need(earlier);  // Only a home is dirty before its bytes have arrived.
    }
  }
  enlist(download, awaited != nullptr);
  if (awaited != nullptr) {
    awaited->need(download);
  }
}

void Router::follow_downloads(const Region& region, Prerequisites& awaited) {
  for (const Copy* copy : index_.overlapping(region)) {
    for (const std::shared_ptr<Transfer>& transfer : copy->transfers) {
      if (transfer->is_download()) {
        awaited.follow(transfer);
        channel(copy->space, Direction::to_host).add(transfer, true);
      }
    }
  }
}

void Router::enlist(const std::shared_ptr<Transfer>& transfer, bool is_urgent) {
  for (Copy* copy : {transfer->from, transfer->to}) {
    if (copy != nullptr) {
      copy->transfers.push_back(transfer);
    }
  }
  Channel& route = transfer->is_download() ? channel(transfer->from->space, Direction::to_host)
                                           : channel(transfer->to->space, Direction::to_device);
  route.add(transfer, is_urgent);
}

void Router::end(Transfer& transfer, std::exception_ptr failure, device_totals& totals) {
  transfer.state = Transfer::State::ended;
  transfer.failure = std::move(failure);
  Copy* const from = transfer.from;
  Copy* const to = transfer.to;
  if (to == nullptr) {
    from->write_back_failure = transfer.failure;
  }
  if (transfer.failure) {
    if (to != nullptr) {
      to->valid -= transfer.bytes;
    }
  } else if (to == nullptr) {
    from->dirty -= transfer.cleans;
    totals.bytes_downloaded += transfer.bytes.size();
  } else if (from == nullptr) {
    totals.bytes_uploaded += transfer.bytes.size();
  } else if (from->space != to->space) {
    totals.bytes_between_devices += transfer.bytes.size();
  }
  for (Copy* copy : {from, to}) {
    if (copy != nullptr) {
      std::erase_if(copy->transfers, [&](const auto& one) { return one.get() == &transfer; });
    }
  }
}

}  // namespace heddle::data
