// How a task's exception crosses the network: as its message, and its nearest standard type.
#pragma once

#include <exception>
#include <string>

#include "cluster/protocol.hpp"

namespace heddle::cluster {

void put_failure(Parcel& out, const std::exception_ptr& failure);

/// `context` goes before its message.
[[nodiscard]] std::exception_ptr take_failure(detail::parcel_reader& in,
                                              const std::string& context);

}  // namespace heddle::cluster
