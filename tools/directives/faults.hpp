// Messages about the user's source, in the form that editors know from compilers.
#pragma once

#include <fmt/format.h>

#include <stdexcept>
#include <string>
#include <string_view>

namespace heddle::directives {

struct Place {
  std::string file;
  std::size_t line = 0;
  std::size_t column = 0;

  [[nodiscard]] std::string say(std::string_view kind, std::string_view message) const {
    return fmt::format("{}:{}:{}: {}: {}", file, line, column, kind, message);
  }
};

/// Its text is one or more whole messages.
struct Fault : std::runtime_error {
  using runtime_error::runtime_error;
  Fault(const Place& place, std::string_view message) : Fault(place.say("error", message)) {}
};

inline void warn(const Place& place, std::string_view message) {
  fmt::print(stderr, "{}\n", place.say("warning", message));
}

/// Lets one run report every faulty directive.
class Faults {
 public:
  void add(std::string_view messages) {
    text_ += fmt::format("{}{}", text_.empty() ? "" : "\n", messages);
  }

  void attempt(const auto& action) {
    try {
      action();
    } catch (const Fault& fault) {
      add(fault.what());
    }
  }

  void throw_if_any() const {
    if (!text_.empty()) {
      throw Fault(text_);
    }
  }

 private:
  std::string text_;
};

}  // namespace heddle::directives
