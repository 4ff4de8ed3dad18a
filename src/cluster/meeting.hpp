// How the ranks begin: each says what it has, and rank 0 decides whether they can work together.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "cluster/network.hpp"
#include "devices/registry.hpp"

namespace heddle::cluster {

struct Member {
  std::string fault{};  // Why it cannot serve, if it cannot.
  std::size_t memory = 0;
  std::size_t workers = 0;
  std::vector<detail::processor_set> devices{};
};

/// On the other ranks. It starts the workers and the devices, and tells of any fault. False
/// if there was one.
[[nodiscard]] bool introduce_self(Network& network, const devices::Catalogue& own);

/// On rank 0: by rank, from 1. It has heard them all even if it throws `heddle::error`.
[[nodiscard]] std::vector<Member> meet_members(Network& network, const devices::Catalogue& own);

}  // namespace heddle::cluster
