#include "array/shipment.hpp"

#include "array/array.hpp"
#include "array/plans.hpp"

namespace heddle::arrays {

Shipment::Shipment(const detail::untyped_array& from, const detail::untyped_array& to) {
  const Array& source = Array::of(from);
  const Array& target = Array::of(to);
  const box all = source.spread().checked({});
  Plan plan = plan_copy(spread_of(source.spread(), source.storage, all),
                        spread_of(target.spread(), target.storage, all),
                        std::vector<std::int64_t>(all.size()));
  exchange_ = std::make_shared<Exchange>(source.spread().grid().context, std::move(plan),
                                         source.bytes, target.bytes, Exchange::Mover::owner);
  exchange_->start();
}

bool Shipment::advance() noexcept { return exchange_->advance(); }

bool Shipment::has_ended() const { return exchange_->has_ended(); }

}  // namespace heddle::arrays
