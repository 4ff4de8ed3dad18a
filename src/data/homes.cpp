#include "data/homes.hpp"

#include <iterator>
#include <utility>

namespace heddle::data {

void Homes::add(const Region& region, Copy* home) {
  pieces_[region.base] = {.region = region, .home = home};
  elsewhere_ += home != nullptr ? region.width : 0;
}

void Homes::remove(const Region& region) {
  if (Resident* piece = find(region)) {
    end_visit(*piece);
    elsewhere_ -= piece->home != nullptr ? region.width : 0;
    pieces_.erase(region.base);
  }
}

Homes::Resident* Homes::find(const Region& region) noexcept {
  const auto after = pieces_.upper_bound(region.base);
  if (after == pieces_.begin()) {
    return nullptr;
  }
  Resident& piece = std::prev(after)->second;
  return region.base - piece.region.base < piece.region.width ? &piece : nullptr;
}

std::optional<Space> Homes::home_of(const Region& region) noexcept {
  const Resident* piece = find(region);
  if (piece == nullptr) {
    return std::nullopt;
  }
  return piece->home != nullptr ? piece->home->space : host;
}

Copy* Homes::copy_of(const Region& region) noexcept {
  const Resident* piece = find(region);
  return piece != nullptr ? piece->home : nullptr;
}

void Homes::visit(const Region& region) {
  if (Resident* piece = find(region); piece != nullptr && piece->home != nullptr) {
    end_visit(*piece);
    piece->visit = visitors_.insert(visitors_.end(), piece);
    visiting_ += piece->region.width;
  }
}

void Homes::end_visit(Resident& piece) noexcept {
  if (const auto place = std::exchange(piece.visit, std::nullopt)) {
    visitors_.erase(*place);
    visiting_ -= piece.region.width;
  }
}

void Homes::pin(std::span<const Access> accesses, Prerequisites& awaited) {
  bool has_visitor = false;
  for (const Access& access : accesses) {
    if (Resident* piece = find(access.bytes)) {
      ++piece->pins;
      has_visitor = has_visitor || piece->home != nullptr;
    }
  }
  if (has_visitor) {
    trim(&awaited);
  }
}

void Homes::unpin(std::span<const Access> accesses) noexcept {
  for (const Access& access : accesses) {
    if (Resident* piece = find(access.bytes)) {
      --piece->pins;
    }
  }
}

bool Homes::is_pinned(const Region& region) noexcept {
  const Resident* piece = find(region);
  return piece != nullptr && piece->pins > 0;
}

void Homes::trim(Prerequisites* awaited) {
  std::size_t leaving = 0;
  for (auto next = visitors_.begin();
       next != visitors_.end() && visiting_ - leaving > elsewhere_ / crowding;) {
    Resident& piece = **next++;
    if (piece.pins == 0 && !try_send_home(piece, awaited)) {
      leaving += piece.region.width;
    }
  }
}

/// The host's memory may go once the home has every byte, and no transfer reads or writes it.
bool Homes::try_send_home(Resident& piece, Prerequisites* awaited) {
  Copy& home = *piece.home;
  const ByteSet whole(piece.region);
  // A task that holds the copy may be writing what it lacks.
  if (home.valid.size() < whole.size() && home.users == 0) {
    router_.fill(home, whole - home.valid);
  }
  bool is_in_use = home.valid.size() < whole.size();
  for (const Copy* copy : index_.overlapping(piece.region)) {
    for (const std::shared_ptr<Transfer>& transfer : copy->transfers) {
      if (transfer->from == nullptr || transfer->to == nullptr) {
        is_in_use = true;
        if (awaited != nullptr) {
          awaited->outlast(transfer);
        }
      }
    }
  }
  if (!is_in_use) {
    home.dirty = whole;
    end_visit(piece);
    vacate(piece.region);
  }
  return !is_in_use;
}

}  // namespace heddle::data
