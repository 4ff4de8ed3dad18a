#include "workflow/rank/store.hpp"

#include <algorithm>
#include <utility>

#include "workflow/rank/layouts.hpp"

namespace heddle::workflow {

Shape shape_in_gang(const Setup& setup, const Order& order, std::size_t operand) {
  if (order.verb == Order::Verb::compute) {
    return setup.shapes[setup.routines[order.routine].parameters[operand].shape];
  }
  const Shape& held = setup.shapes[order.operands[operand].source_shape];
  return order.operands[operand].is_in_place ? held : in_strips(held, order.gang.size());
}

void Store::accept(Order order) {
  if (order.verb == Order::Verb::drop) {
    values_.erase(order.subject);
    return;
  }
  const auto place = std::ranges::find(order.gang, wire_.node());
  const bool is_member = place != order.gang.end();
  const auto member = static_cast<int>(place - order.gang.begin());
  std::vector<arrays::Bytes> memory(order.operands.size());
  for (std::size_t at = 0; at < memory.size(); ++at) {
    const Operand& operand = order.operands[at];
    if (operand.is_in_place && is_member) {
      memory[at] = values_.at(operand.source);
      if (order.verb == Order::Verb::compute) {
        values_.erase(operand.source);
      }
    } else if (operand.source != none && !operand.is_in_place) {
      memory[at] = ship(order, at, is_member);
    }
  }
  if (is_member) {
    assignment_ = {std::move(order), member, std::move(memory)};
  }
}

arrays::Bytes Store::ship(const Order& order, std::size_t operand, bool is_member) {
  const Operand& wanted = order.operands[operand];
  const auto held = values_.find(wanted.source);
  if (held == values_.end() && !is_member) {
    return nullptr;
  }
  const layout from =
      without_replicas(layout_on(wire_, wanted.holders, setup_.shapes[wanted.source_shape]));
  const layout to = layout_on(wire_, order.gang, shape_in_gang(setup_, order, operand));
  arrays::Bytes target = is_member ? buffers_.take(own_elements(to) * sizeof(double)) : nullptr;
  shipments_.push_back(
      {{doubles_in(held != values_.end() ? held->second : nullptr, from), doubles_in(target, to)},
       is_member});
  return target;
}

bool Store::advance() {
  bool has_moved = false;
  for (Underway& one : shipments_) {
    has_moved |= one.shipment.advance();
  }
  shipments_.remove_if([](const Underway& one) { return one.shipment.has_ended(); });
  return has_moved;
}

std::optional<Assignment> Store::take_assignment() {
  if (std::ranges::any_of(shipments_, &Underway::is_awaited)) {
    return std::nullopt;
  }
  return std::exchange(assignment_, std::nullopt);
}

void Store::keep_results(const Assignment& done) {
  for (std::size_t at = 0; at < done.memory.size(); ++at) {
    if (const Index value = done.order.operands[at].kept_as; value != none) {
      values_[value] = done.memory[at];
    }
  }
}

}  // namespace heddle::workflow
