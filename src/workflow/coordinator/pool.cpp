#include "workflow/coordinator/pool.hpp"

#include <algorithm>
#include <tuple>

namespace heddle::workflow {

Pool::Pool(const std::vector<int>& hosts) : busy_since_(hosts.size()), idle_(size()) {
  for (int rank = 0; rank < size(); ++rank) {
    ranks_on_hosts_[hosts[static_cast<std::size_t>(rank)]].push_back(rank);
  }
}

int Pool::busy_since(platform::Instant time) const {
  return static_cast<int>(std::ranges::count_if(
      busy_since_, [&](const auto& since) { return since && *since < time; }));
}

std::vector<int> Pool::choose(int count, const Nearness& nearness) const {
  const auto bytes_on = [&](int rank) { return nearness.contains(rank) ? nearness.at(rank) : 0; };
  std::vector<std::vector<int>> offers;  // Each host's idle ranks, the nearest first.
  for (const auto& [host, ranks] : ranks_on_hosts_) {
    std::vector<int>& offer = offers.emplace_back(ranks);
    std::erase_if(offer, [&](int rank) { return !is_idle(rank); });
    std::ranges::sort(offer, std::greater{},
                      [&](int rank) { return std::pair(bytes_on(rank), -rank); });
  }
  std::vector<int> gang;
  const auto wanted_of = [&](const std::vector<int>& offer) {
    return std::span(offer).first(
        std::min(offer.size(), static_cast<std::size_t>(count) - gang.size()));
  };
  const auto merit = [&](const std::vector<int>& offer) {
    std::size_t bytes = 0;
    for (const int rank : wanted_of(offer)) {
      bytes += bytes_on(rank);
    }
    return std::tuple(wanted_of(offer).size(), bytes, -std::ssize(offer));
  };
  while (std::ssize(gang) < count) {
    const auto best = std::ranges::max_element(offers, {}, merit);
    std::ranges::copy(wanted_of(*best), std::back_inserter(gang));
    offers.erase(best);
  }
  std::ranges::sort(gang);
  return gang;
}

void Pool::occupy(std::span<const int> gang, platform::Instant now) {
  for (const int rank : gang) {
    busy_since_[static_cast<std::size_t>(rank)] = now;
    --idle_;
  }
}

void Pool::release(std::span<const int> gang) {
  for (const int rank : gang) {
    busy_since_[static_cast<std::size_t>(rank)].reset();
    ++idle_;
  }
}

}  // namespace heddle::workflow
