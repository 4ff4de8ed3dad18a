// Task reductions. The runtime provides a zeroed block of copies for each thread; the compiler's
// code initialises them, and combines them afterwards.
#include <cstring>
#include <memory>
#include <optional>

#include "openmp/gcc/abi.hpp"
#include "platform/address.hpp"

namespace heddle::openmp::gcc {
namespace {

/// The layout of a ReductionArray.
struct Table {
  struct Item {
    std::uintptr_t original;
    std::uintptr_t offset;  // In a thread's block.
    std::uintptr_t unused;
  };

  std::uintptr_t count;
  std::uintptr_t block_bytes;
  std::uintptr_t blocks;  // At first, their alignment.
  std::array<std::uintptr_t, 4> unused;

  static Table& at(ReductionArray array) noexcept { return *reinterpret_cast<Table*>(array); }
  [[nodiscard]] std::span<const Item> items() const noexcept {
    return {reinterpret_cast<const Item*>(this + 1), count};
  }

  [[nodiscard]] Block allocate_blocks() const {
    const std::size_t bytes = block_bytes * Task::current().team->size();
    Block block({.bytes = bytes, .alignment = blocks});
    std::memset(block.data(), 0, bytes);
    return block;
  }
};

class Copies final : public Reductions {
 public:
  struct Found {
    std::uintptr_t copy;  // The calling thread's.
    std::uintptr_t original;
  };

  /// Without an `owner`, the program frees the blocks.
  explicit Copies(const Table& table, std::shared_ptr<Block> owner = nullptr)
      : table_(table), owner_(std::move(owner)) {}

  /// `address` is a variable, or any thread's copy of it.
  [[nodiscard]] std::optional<Found> find(std::uintptr_t address, const Task& task) const noexcept {
    const std::uintptr_t own_block = table_.blocks + (task.rank * table_.block_bytes);
    const std::uintptr_t within = address - table_.blocks;
    const bool is_copy = within < table_.block_bytes * task.team->size();
    const std::uintptr_t offset = is_copy ? within % table_.block_bytes : 0;
    for (const Table::Item& item : table_.items()) {
      if (is_copy ? item.offset == offset : item.original == address) {
        return Found{.copy = own_block + item.offset, .original = item.original};
      }
    }
    return is_copy ? std::optional(Found{.copy = own_block + offset, .original = 0}) : std::nullopt;
  }

 private:
  const Table& table_;
  std::shared_ptr<Block> owner_;
};

Copies::Found find_copy(const void* address) noexcept {
  const Task& task = Task::current();
  for (const TaskGroup* group = &task.group(); group != nullptr; group = group->outer) {
    if (const auto* copies = dynamic_cast<const Copies*>(group->reductions.get())) {
      if (const auto found = copies->find(platform::address_of(address), task)) {
        return *found;
      }
    }
  }
  stop("an in_reduction clause names a variable that no enclosing construct reduces");
}

void begin_implicit_group(std::unique_ptr<Copies> copies) {
  TaskGroup& group = begin_group();
  group.is_implicit = true;
  group.reductions = std::move(copies);
}

/// `parallel reduction(task, ...)`. The array's address starts the region's data.
struct ReducingRegion {
  Job job{};
  unsigned threads = 0;

  static void run(void* self) {
    auto& region = *static_cast<ReducingRegion*>(self);
    Table& table = Table::at(*static_cast<ReductionArray*>(region.job.data));
    Member& member = Member::current();
    member.enter_workshare([&](Workshare& /*fresh*/) {
      table.blocks = platform::address_of(table.allocate_blocks().release());
      region.threads = member.region.size();
    });
    begin_implicit_group(std::make_unique<Copies>(table));
    region.job.code(region.job.data);
    end_group();
  }
};

}  // namespace

void register_reductions(ReductionArray array) {
  Table& table = Table::at(array);
  table.blocks = platform::address_of(table.allocate_blocks().release());
  Task::current().group().reductions = std::make_unique<Copies>(table);
}

void skip_reductions(ReductionArray array) noexcept { Table::at(array).blocks = 0; }

void begin_extras(ReductionArray reductions, void** memory) {
  Member& member = Member::current();
  if (reductions != nullptr) {
    Table& table = Table::at(reductions);  // Each member has its own.
    auto blocks = member.share([&] { return std::make_shared<Block>(table.allocate_blocks()); });
    table.blocks = platform::address_of(blocks->data());
    begin_implicit_group(std::make_unique<Copies>(table, std::move(blocks)));
  }
  if (memory != nullptr) {
    const auto bytes = platform::address_of(*memory);
    const std::shared_ptr<Block> block = member.share([&] {
      auto made = std::make_shared<Block>(Layout{.bytes = bytes});
      std::memset(made->data(), 0, bytes);
      return made;
    });
    *memory = block->data();
    member.scratch = block;
  }
}

HEDDLE_ENTRY void GOMP_taskgroup_reduction_register(ReductionArray array) {
  register_reductions(array);
}

HEDDLE_ENTRY void GOMP_taskgroup_reduction_unregister(ReductionArray array) {
  std::free(platform::pointer_to(Table::at(array).blocks));
}

/// Replaces each address by that of the calling thread's copy. The first `originals` of them also
/// get the variable's own address, after the last.
HEDDLE_ENTRY void GOMP_task_reduction_remap(std::size_t count, std::size_t originals,
                                            void** addresses) {
  for (std::size_t index = 0; index < count; ++index) {
    const Copies::Found found = find_copy(addresses[index]);
    addresses[index] = platform::pointer_to(found.copy);
    if (index < originals) {
      addresses[count + index] = platform::pointer_to(found.original);
    }
  }
}

HEDDLE_ENTRY unsigned GOMP_parallel_reductions(Body body, void* data, unsigned threads,
                                               unsigned flags) {
  ReducingRegion region{.job = {body, data}};
  TeamRequest request = team_request(threads, flags);
  request.body = reinterpret_cast<void (*)()>(body);
  run_parallel(request, {ReducingRegion::run, &region});
  return region.threads;
}

HEDDLE_ENTRY void GOMP_scope_start(ReductionArray reductions) { begin_extras(reductions, nullptr); }

HEDDLE_ENTRY void GOMP_workshare_task_reduction_unregister(bool is_cancelled) {
  end_group();
  if (!is_cancelled) {
    Member::current().barrier();
  }
}

}  // namespace heddle::openmp::gcc
