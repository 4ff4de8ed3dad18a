#include "grid/staggered/scratch_rows.hpp"

#include <limits>
#include <map>

namespace heddle::grids {
namespace {

constexpr int no_row = std::numeric_limits<int>::max() / 2;

/// The rows of a buffer that have a place, and where free places of their size are kept.
struct Held {
  int first = no_row;
  int past = no_row;
  std::vector<std::uint32_t>* free = nullptr;
};

/// One step's dealings with one scratch buffer. Rows count from the sweep's position.
struct Touch {
  std::size_t buffer;
  int written_to;  // Where the rows that it writes end.
  int kept_from;   // After it, no step wants a row below this again.
};

int lowest_row(const Step& step, const BufferUse& use) {
  return step.extent.north - use.around.south;
}

/// By step. Of a buffer's users, those up to this step have moved on to the next position.
std::vector<std::vector<Touch>> touches_of(const Batch& batch, int stride,
                                           std::span<const ScratchBuffer> buffers) {
  std::vector<std::vector<std::pair<std::size_t, int>>> users(buffers.size());
  for (std::size_t at = 0; at < batch.steps.size(); ++at) {
    for (const BufferUse& use : batch.steps[at].uses) {
      users[use.buffer].emplace_back(at, lowest_row(batch.steps[at], use));
    }
  }
  std::vector<std::vector<Touch>> touches(batch.steps.size());
  for (std::size_t at = 0; at < batch.steps.size(); ++at) {
    for (const BufferUse& use : batch.steps[at].uses) {
      Touch touch{use.buffer, use.is_written ? batch.steps[at].extent.north + stride : -no_row,
                  no_row};
      for (const auto& [user, lowest] : users[use.buffer]) {
        touch.kept_from = std::min(touch.kept_from, lowest + (user <= at ? stride : 0));
      }
      if (buffers[use.buffer].row_lines > 0) {
        touches[at].push_back(touch);
      }
    }
  }
  return touches;
}

class RowPlacer {
 public:
  RowPlacer(const Batch& batch, std::span<const ScratchBuffer> buffers)
      : buffers_(buffers), held_(buffers.size()) {
    for (const Step& step : batch.steps) {
      for (const BufferUse& use : step.uses) {
        Held& held = held_[use.buffer];
        held.first = held.past = std::min(held.first, -step.extent.south - use.around.south);
        const bool is_layered = batch.buffers[use.buffer].shape.kind.is_layered;
        held.free = &free_[{buffers[use.buffer].row_lines, is_layered}];
      }
    }
  }

  /// A step's results never take the places of rows that it reads.
  void run_step(std::span<const Touch> touches, int position) {
    for (const Touch& touch : touches) {
      for (Held& held = held_[touch.buffer]; held.past < position + touch.written_to; ++held.past) {
        buffers_[touch.buffer].row_0[held.past] =
            take(*held.free, buffers_[touch.buffer].row_lines);
      }
    }
    for (const Touch& touch : touches) {
      Held& held = held_[touch.buffer];
      for (; held.first < std::min(position + touch.kept_from, held.past); ++held.first) {
        held.free->push_back(buffers_[touch.buffer].row_0[held.first]);
      }
    }
  }

  [[nodiscard]] std::size_t lines() const noexcept { return lines_; }

 private:
  std::uint32_t take(std::vector<std::uint32_t>& free, std::size_t row_lines) {
    if (free.empty()) {
      return static_cast<std::uint32_t>(std::exchange(lines_, lines_ + row_lines));
    }
    const std::uint32_t place = free.back();
    free.pop_back();
    return place;
  }

  std::span<const ScratchBuffer> buffers_;
  std::vector<Held> held_;
  // By size and by whether they have levels. Rows that share a place thus agree on where each level
  // is, which a sweep up the levels needs.
  std::map<std::pair<std::size_t, bool>, std::vector<std::uint32_t>> free_;
  std::size_t lines_ = 0;
};

}  // namespace

std::size_t place_rows(const Batch& batch, Progress sweep, std::span<const ScratchBuffer> buffers) {
  const std::vector<std::vector<Touch>> touches = touches_of(batch, sweep.stride, buffers);
  RowPlacer placer(batch, buffers);
  for (int position = sweep.first; position < sweep.height; position += sweep.stride) {
    for (const std::vector<Touch>& of_step : touches) {
      placer.run_step(of_step, position);
    }
  }
  return placer.lines();
}

}  // namespace heddle::grids
