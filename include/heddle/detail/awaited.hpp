// Turns the arguments of `wait_on` into accesses.
#pragma once

#include <cstddef>
#include <heddle/access.hpp>
#include <type_traits>
#include <utility>
#include <vector>

namespace heddle::detail {

template <class Argument>
void add_accesses(std::vector<access>& accesses, Argument argument, access_group group) {
  std::vector<std::byte> storage(argument.trailing_bytes());
  trailer room(storage.data());
  const auto declaration = argument.declare(room);
  description counted{.with_copy_only = true};
  declaration.describe(counted);

  std::vector<access> declared(counted.count);
  description filled{
      .accesses = declared.data(), .capacity = declared.size(), .with_copy_only = true};
  declaration.describe(filled);
  for (const access& one : declared) {
    const bool only_reads = group == groups::readers && one.group == groups::readers;
    const motion needed = only_reads ? motion::in : motion::inout;
    accesses.push_back({.bytes = one.bytes,
                        .group = only_reads ? group : groups::exclusive,
                        .moves = one.moves == motion::none ? motion::none : needed});
  }
}

/// The caller takes no part in reductions or commutative groups: it either reads or writes.
template <class Given>
void add_awaited(std::vector<access>& accesses, Given&& data) {
  if constexpr (std::is_base_of_v<mode_argument, std::remove_cvref_t<Given>>) {
    add_accesses(accesses, std::forward<Given>(data), groups::readers);
  } else {
    add_accesses(accesses, heddle::in(std::forward<Given>(data)), groups::exclusive);
  }
}

}  // namespace heddle::detail
