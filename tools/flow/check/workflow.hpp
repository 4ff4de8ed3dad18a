#pragma once

#include <optional>
#include <vector>

#include "check/order.hpp"
#include "language/catalog.hpp"

namespace heddle::flow {

/// An application that has been read, unrolled and checked.
class Workflow {
 public:
  struct Request {
    fs::path application;
    std::vector<fs::path> folders;  // If there are none, the application's own.
    std::vector<std::string> definitions;
    std::optional<int> ranks;
    bool allows_races = false;
  };

  /// Prints its warnings. Throws Fault with them, and with every error, if there is one.
  explicit Workflow(const Request& request);

  /// Those that some task calls.
  [[nodiscard]] std::vector<const Component*> components() const;

  const Component* application = nullptr;
  Graph graph;
  std::optional<Order> order;
  bool has_races = false;

 private:
  Definitions definitions_;
  Findings findings_;
  Catalog catalog_;
};

}  // namespace heddle::flow
