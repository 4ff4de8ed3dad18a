#include "language/findings.hpp"

#include <algorithm>

namespace heddle::flow {

void Findings::add(const Fault& fault, Gravity gravity) {
  constexpr std::string_view mark = ": error: ";
  std::string text = fault.what();
  if (const std::size_t at = text.find(mark);
      gravity == Gravity::warning && at != std::string::npos) {
    text.replace(at, mark.size(), ": warning: ");
  }
  if (thrown_.empty() || thrown_.back() != text) {
    thrown_.push_back(std::move(text));
  }
  has_errors_ = has_errors_ || gravity == Gravity::error;
}

std::string Findings::text() const {
  std::string all;
  for (const std::string& line : thrown_) {
    all += line + '\n';
  }
  for (const auto& [key, finding] : found_) {
    all += finding.text;
    all += finding.count > 1 ? fmt::format("\n  And {} more like it.\n", finding.count - 1) : "\n";
  }
  return all;
}

}  // namespace heddle::flow
