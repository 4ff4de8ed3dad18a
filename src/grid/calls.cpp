#include "grid/calls.hpp"

#include <algorithm>
#include <heddle/error.hpp>
#include <heddle/grid/kernel.hpp>
#include <string_view>

#include "grid/domain.hpp"

namespace heddle::grids {
namespace {

[[noreturn]] void refuse(const Call& call, const std::string& cause) {
  throw error("the kernel " + name_of(*call.kernel) + " " + cause);
}

/// One point's value is stored after the kernel has read it. A column's are stored as it goes.
void check_alias(const Call& call, std::size_t first, std::size_t second) {
  const Operand& one = call.kernel->operands[first];
  const Operand& other = call.kernel->operands[second];
  if (one.how == Use::read && other.how == Use::read) {
    return;
  }
  if (!one.is_field()) {
    refuse(call, "was given one variable for two reductions");
  }
  const std::string& name = field_of(call, first).name;
  if (one.how != Use::read && other.how != Use::read) {
    refuse(call, "would write " + name + " through two of its arguments");
  }
  const bool visits_one_value =
      call.kernel->visits == Item::point || call.kernel->visits == Item::dof;
  if ((one.around | other.around) != Reach{} || !visits_one_value) {
    refuse(call, "would write " + name +
                     " while it reads other points of it, so the result would " +
                     "depend on their order; give it a copy to read");
  }
}

}  // namespace

/// GCC's ends in "[with auto Function = ns::f<T>]", and Clang's in "[Function = &ns::f]".
std::string name_of(const Kernel& kernel) {
  constexpr std::string_view marker = "Function = ";
  std::string_view text = kernel.signature();
  text.remove_prefix(text.find(marker) + marker.size());
  std::string name;
  int brackets = 0;
  for (const char letter : text.substr(0, text.size() - 1)) {
    brackets += letter == '<' ? 1 : 0;
    if (brackets == 0 && (letter == ':' || letter == '&')) {
      name.clear();
    } else if (brackets == 0) {
      name += letter;
    }
    brackets -= letter == '>' ? 1 : 0;
  }
  return name;
}

bool any_reduces(std::span<const Call> calls) noexcept {
  return std::ranges::any_of(calls, [](const Call& call) {
    return !std::ranges::all_of(call.kernel->operands, &Operand::is_field);
  });
}

std::size_t lead_of(const Kernel& kernel) noexcept {
  auto lead = std::ranges::find_if(kernel.operands, [](const Operand& each) {
    return each.is_field() && each.how != Use::read;
  });
  if (lead == kernel.operands.end()) {
    lead = std::ranges::find_if(kernel.operands, &Operand::is_field);
  }
  return static_cast<std::size_t>(lead - kernel.operands.begin());
}

Domain& checked(const Call& call) {
  const Field* first = nullptr;
  for (std::size_t at = 0; at < call.kernel->operands.size(); ++at) {
    if (call.operands[at] == nullptr) {
      refuse(call, "was given a field that had been moved from");
    }
    if (call.kernel->operands[at].is_field()) {
      const Field& field = field_of(call, at);
      first = first != nullptr ? first : &field;
      if (&field.domain != &first->domain) {
        refuse(call, "was given " + first->name + " and " + field.name +
                         ", which are fields of different grids");
      }
    }
    for (std::size_t earlier = 0; earlier < at; ++earlier) {
      if (call.operands[earlier] == call.operands[at]) {
        check_alias(call, earlier, at);
      }
    }
  }
  first->domain.check(call);
  return first->domain;
}

std::size_t best_instructions() noexcept {
  using enum grid::detail::instructions;
  auto best = baseline;
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512dq") &&
      __builtin_cpu_supports("avx512bw")) {
    best = avx512;
  } else if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
    best = avx2;
  }
#endif
  return static_cast<std::size_t>(best);
}

void CallList::push_back(const Call& call) {
  const Entry entry{call.kernel, operands_.size(), scalars_.size()};
  operands_.insert(operands_.end(), call.operands, call.operands + call.kernel->operands.size());
  scalars_.insert(scalars_.end(), call.scalars, call.scalars + call.kernel->scalar_bytes);
  entries_.push_back(entry);
  for_each_field_of(call, [](Field& field) { ++field.listings; });
}

void CallList::erase_front(std::size_t count) {
  for (std::size_t at = 0; at < count; ++at) {
    for_each_field_of((*this)[at], [](Field& field) { --field.listings; });
  }
  const Entry kept =
      count < size() ? entries_[count] : Entry{nullptr, operands_.size(), scalars_.size()};
  const auto erase = [](auto& list, std::size_t front) {
    list.erase(list.begin(), list.begin() + static_cast<std::ptrdiff_t>(front));
  };
  erase(entries_, count);
  erase(operands_, kept.operands);
  erase(scalars_, kept.scalars);
  for (Entry& entry : entries_) {
    entry.operands -= kept.operands;
    entry.scalars -= kept.scalars;
  }
}

}  // namespace heddle::grids

namespace heddle::grid {

void detail::require_no_stale_copy(const call& reducer, const call& later,
                                   std::span<const void* const> copied) {
  for (const void* operand : std::span(reducer.operands, reducer.kernel->operands.size())) {
    if (std::ranges::count(copied, operand) > 0) {
      grids::refuse(later, "would get a variable as it was before " +
                               grids::name_of(*reducer.kernel) +
                               " reduces into it; put the two in separate invokes");
    }
  }
}

void detail::invoke_calls(std::span<const call> calls) {
  for (const call& each : calls) {
    grids::checked(each);
  }
  const auto domain_of = [](const call& each) {
    return &grids::field_of(each, grids::lead_of(*each.kernel)).domain;
  };
  while (!calls.empty()) {
    grids::Domain* const domain = domain_of(calls.front());
    const auto other = std::ranges::find_if(
        calls.subspan(1), [&](const call& each) { return domain_of(each) != domain; });
    domain->invoke({calls.begin(), other});
    calls = {other, calls.end()};
  }
}

}  // namespace heddle::grid
