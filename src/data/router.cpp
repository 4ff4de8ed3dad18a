#include "data/router.hpp"

#include <algorithm>
#include <tuple>
#include <utility>

namespace heddle::data {
namespace {

bool is_being_filled(const Copy& copy) {
  return std::ranges::any_of(copy.transfers, [&](const auto& one) { return one->to == &copy; });
}

}  // namespace

/// The best first: on the same device, already filled, and least busy. So data that many devices
/// want spreads as a tree.
std::vector<Copy*> Router::sources_for(const Copy& copy) {
  std::vector<Copy*> sources = index_.overlapping(copy.region);
  std::erase(sources, &copy);
  std::ranges::sort(sources, {}, [&](const Copy* source) {
    return std::tuple(source->space != copy.space, is_being_filled(*source),
                      source->transfers.size(), source->serial);
  });
  return sources;
}

void Router::fill(Copy& copy, ByteSet missing) {
  const std::vector<Copy*> sources = sources_for(copy);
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

void Router::start_into(Copy& copy, Copy* source, const ByteSet& bytes, Prerequisites after) {
  if (bytes.empty()) {
    return;
  }
  for (const std::shared_ptr<Transfer>& earlier : copy.transfers) {
    after.follow(earlier);
  }
  if (source != nullptr) {
    for (const std::shared_ptr<Transfer>& earlier : source->transfers) {
      if (earlier->to == source) {
        after.need(earlier);
      }
    }
  }
  copy.valid |= bytes;
  enlist(std::make_shared<Transfer>(
             Transfer{.from = source, .to = &copy, .bytes = bytes, .after = std::move(after)}),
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
