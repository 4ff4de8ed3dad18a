#include <algorithm>
#include <exception>
#include <heddle/array/transfer.hpp>

#include "array/exchange.hpp"
#include "array/mpi.hpp"
#include "platform/errors.hpp"
#include "platform/polling.hpp"

namespace heddle {
namespace {

/// It cannot be given up, since MPI may be using the arrays. But the wait hides the exception.
void warn_unless_soon_over(transfer& pending) {
  const platform::Instant deadline = platform::Clock::now() + std::chrono::seconds(5);
  platform::poll_until({}, [&] { return pending.test() || platform::Clock::now() > deadline; });
  if (!pending.test()) {
    platform::warn(
        "an exception has been thrown on this rank, and cannot be caught until a transfer ends; "
        "the other ranks have not yet done their part of it");
  }
}

}  // namespace

transfer::transfer(std::shared_ptr<arrays::Exchange> exchange) noexcept
    : exchange_(std::move(exchange)) {}

transfer& transfer::operator=(transfer&& other) noexcept {
  const transfer old(std::exchange(exchange_, std::move(other.exchange_)));
  return *this;
}

transfer::~transfer() {
  if (!exchange_) {
    return;
  }
  try {
    if (std::uncaught_exceptions() > 0) {
      warn_unless_soon_over(*this);
    }
    wait();
  } catch (const std::exception& fault) {
    platform::warn("a transfer that nobody waited for failed: " + platform::cause_of(fault));
  }
}

bool transfer::test() {
  if (exchange_) {
    const arrays::Turn turn;
    // Not held during the call, so that a failure is reported once.
    if (std::shared_ptr exchange = std::move(exchange_); !exchange->test()) {
      exchange_ = std::move(exchange);
    }
  }
  return !exchange_;
}

void transfer::wait() {
  if (exchange_) {
    const arrays::Turn turn;
    std::exchange(exchange_, nullptr)->wait();
  }
}

box transfer::settled(box part) const {
  if (!exchange_) {
    return part;
  }
  const box& limits = exchange_->settled();
  for (std::size_t d = 0; d < part.size(); ++d) {
    const interval limit = limits.size() == part.size() ? limits[d] : interval();
    part[d] = index_set(part[d]).within(limit).bounds();
  }
  return part;
}

}  // namespace heddle
