#include "data/transfers.hpp"

#include <utility>

namespace heddle::data {

bool Prerequisites::poll() noexcept {
  for (; !all_.empty(); all_.pop_back()) {
    const auto& [transfer, bond] = all_.back();
    const bool is_in_sequence = transfer->is_into_node && bond != Bond::outlasts;
    if (transfer->state < (is_in_sequence ? Transfer::State::started : Transfer::State::ended)) {
      return false;
    }
    if (bond == Bond::needs && transfer->failure) {
      failure_ = transfer->failure;
    }
  }
  return true;
}

void Channel::add(const std::shared_ptr<Transfer>& transfer, bool is_urgent) {
  if (transfer->state == Transfer::State::queued && !transfer->is_urgent) {
    transfer->is_urgent = is_urgent;
    (is_urgent ? urgent_ : others_).push_back(transfer);
  }
}

const std::shared_ptr<Transfer>* Channel::first_ready() noexcept {
  for (Queue* queue : {&urgent_, &others_}) {
    while (!queue->empty() && queue->front()->state != Transfer::State::queued) {
      queue->pop_front();
    }
    for (const std::shared_ptr<Transfer>& transfer : *queue) {
      if (transfer->state == Transfer::State::queued && transfer->after.poll()) {
        return &transfer;
      }
    }
  }
  return nullptr;
}

std::shared_ptr<Transfer> Channel::take() noexcept {
  const std::shared_ptr<Transfer>* ready = first_ready();
  if (ready == nullptr) {
    return nullptr;
  }
  (*ready)->state = Transfer::State::started;
  return *ready;
}

}  // namespace heddle::data
