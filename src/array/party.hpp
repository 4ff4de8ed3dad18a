// Nodes that work on one file, and fail together.
#pragma once

#include <algorithm>
#include <filesystem>
#include <heddle/array/node_grid.hpp>
#include <heddle/error.hpp>
#include <string>
#include <system_error>

#include "array/text.hpp"
#include "platform/errors.hpp"

namespace heddle::arrays {

/// Keeps a node's first failure, so that it can go on with the collective steps.
class Party {
 public:
  Party(node_grid grid, const char* verb, const std::filesystem::path& file)
      : grid_(std::move(grid)), title_(std::string("cannot ") + verb + " " + file.string()) {}

  [[nodiscard]] bool leads() const noexcept { return grid_.node() == 0; }

  /// It is skipped after a failure.
  void attempt(const auto& step) {
    try {
      if (failure_.empty()) {
        step();
      }
    } catch (const std::system_error& fault) {
      failure_ = fault.code().message();
    } catch (const std::exception& fault) {
      failure_ = platform::cause_of(fault);
    }
  }

  /// Collective. If any node has failed, all throw the first one's message.
  void agree() const {
    const int first =
        grid_.reduce(failure_.empty() ? grid_.size() : grid_.node(), std::ranges::min);
    if (first < grid_.size()) {
      const std::string place = first == 0 ? "" : " on node " + text_of(first);
      throw error(title_ + place + ": " + shared(failure_, first));
    }
  }

  /// Collective. The text that `root` has.
  [[nodiscard]] std::string shared(std::string text, int root = 0) const {
    text.resize(grid_.broadcast(text.size(), root));
    grid_.broadcast(std::span(text), root);
    return text;
  }

 private:
  node_grid grid_;
  std::string title_;
  std::string failure_;
};

}  // namespace heddle::arrays
