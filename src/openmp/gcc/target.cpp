// `target` and `teams`. The host is the only device, so mapping data is nothing to do.
#include <cstring>

#include "openmp/gcc/abi.hpp"
#include "openmp/settings.hpp"

namespace heddle::openmp::gcc {
namespace {

constexpr unsigned nowait = 1;

void check_offload(int device) noexcept {
  constexpr int no_clause = -1;
  constexpr int if_clause_is_false = -2;
  device = device == no_clause ? Task::current().controls().default_device : device;
  if (settings().offload == Offload::mandatory && device != if_clause_is_false &&
      !is_host(device)) {
    stop("OMP_TARGET_OFFLOAD is mandatory, but there is no device " + std::to_string(device));
  }
}

/// The list ends with null. A word holds an id, and a value unless the next word is the value.
int thread_limit_in(void* const* arguments) noexcept {
  constexpr std::intptr_t device_mask = 0x7f;
  constexpr std::intptr_t value_follows = 0x80;
  constexpr std::intptr_t id_mask = 0xff00;
  constexpr std::intptr_t thread_limit = 0x200;
  while (arguments != nullptr && *arguments != nullptr) {
    const auto id = reinterpret_cast<std::intptr_t>(*arguments++);
    const auto value =
        (id & value_follows) != 0 ? reinterpret_cast<std::intptr_t>(*arguments++) : id >> 16;
    if ((id & (id_mask | device_mask)) == thread_limit) {
      return static_cast<int>(std::min<std::intptr_t>(value, unlimited));
    }
  }
  return 0;
}

/// The data of a target task. After it come its variables' addresses, and then copies of the
/// firstprivate ones.
struct TargetTask {
  Body body;
  int thread_limit;

  static void run(void* self) {
    auto* target = static_cast<TargetTask*>(self);
    run_target(target->thread_limit, {target->body, target + 1});
  }
};

struct Variables {
  std::span<void* const> addresses;
  const std::size_t* sizes;
  const unsigned short* kinds;

  /// Calls `place` with each firstprivate variable's index and offset in the task's data.
  Layout lay_out(const auto& place) const {
    constexpr unsigned firstprivate = 0x0c;
    Layout layout{.bytes = sizeof(TargetTask) + addresses.size_bytes(),
                  .alignment = alignof(void*)};
    for (std::size_t index = 0; index < addresses.size(); ++index) {
      if ((kinds[index] & 0xffU) == firstprivate && addresses[index] != nullptr) {
        const std::size_t alignment = std::size_t{1} << (kinds[index] >> 8U);
        const std::size_t offset = detail::round_up(layout.bytes, alignment);
        place(index, offset);
        layout = {.bytes = offset + sizes[index],
                  .alignment = std::max(layout.alignment, alignment)};
      }
    }
    return layout;
  }

  void copy_to(std::byte* data) const {
    auto* copies = reinterpret_cast<void**>(data + sizeof(TargetTask));
    std::ranges::copy(addresses, copies);
    lay_out([&](std::size_t index, std::size_t offset) {
      copies[index] = std::memcpy(data + offset, addresses[index], sizes[index]);
    });
  }
};

/// All that is left of a data directive is its place among the tasks.
void order_only(int device, unsigned flags, void** depend) {
  check_offload(device);
  Dependences dependences;
  read_dependences(depend, dependences);
  if (!dependences.empty()) {
    spawn_empty(dependences, (flags & nowait) == 0);
  }
}

void limit_threads(int limit) {
  if (limit > 0) {
    Task::current().change_controls([&](Controls& controls) { controls.thread_limit = limit; });
  }
}

LeagueRequest league_request(unsigned teams, unsigned thread_limit) noexcept {
  return {.teams = static_cast<int>(std::min<unsigned>(teams, unlimited)),
          .thread_limit = static_cast<int>(std::min<unsigned>(thread_limit, unlimited))};
}

}  // namespace

HEDDLE_ENTRY void GOMP_target_ext(int device, Body body, std::size_t count, void** addresses,
                                  const std::size_t* sizes, const unsigned short* kinds,
                                  unsigned flags, void** depend, void** arguments) {
  check_offload(device);
  Dependences dependences;
  read_dependences(depend, dependences);
  const Variables variables{.addresses = {addresses, count}, .sizes = sizes, .kinds = kinds};
  const TaskSpec spec{
      .body = TargetTask::run, .dependences = dependences, .is_undeferred = (flags & nowait) == 0};
  spawn(spec, variables.lay_out([](std::size_t, std::size_t) {}), [&](std::byte* data) {
    ::new (data) TargetTask{.body = body, .thread_limit = thread_limit_in(arguments)};
    variables.copy_to(data);
  });
}

HEDDLE_ENTRY void GOMP_target(int device, Body body, const void* /*table*/, std::size_t /*count*/,
                              void** addresses) {
  check_offload(device);
  run_target(0, {body, static_cast<void*>(addresses)});
}

HEDDLE_ENTRY void GOMP_target_update_ext(int device, std::size_t /*count*/, void** /*addresses*/,
                                         const std::size_t* /*sizes*/, const void* /*kinds*/,
                                         unsigned flags, void** depend) {
  order_only(device, flags, depend);
}

HEDDLE_ENTRY void GOMP_target_enter_exit_data(int device, std::size_t /*count*/,
                                              void** /*addresses*/, const std::size_t* /*sizes*/,
                                              const void* /*kinds*/, unsigned flags,
                                              void** depend) {
  order_only(device, flags, depend);
}

/// Every interop object is `omp_interop_none`.
HEDDLE_ENTRY void GOMP_interop(int device, int count, void*** objects, const int* /*types*/,
                               const char* /*preferences*/, int /*used_count*/, void** /*used*/,
                               int /*destroyed_count*/, void*** /*destroyed*/, unsigned flags,
                               void** depend) {
  for (void** object : std::span(objects, static_cast<std::size_t>(count))) {
    *object = nullptr;
  }
  order_only(device, flags, depend);
}

HEDDLE_ENTRY void GOMP_target_data(int device) { check_offload(device); }
HEDDLE_ENTRY void GOMP_target_data_ext(int device) { check_offload(device); }
HEDDLE_ENTRY void GOMP_target_update(int device) { check_offload(device); }
HEDDLE_ENTRY void GOMP_target_end_data() {}
HEDDLE_ENTRY void* GOMP_target_map_indirect_ptr(void* function) { return function; }

// A program's images for other devices go unused.
HEDDLE_ENTRY void GOMP_offload_register() {}
HEDDLE_ENTRY void GOMP_offload_register_ver() {}
HEDDLE_ENTRY void GOMP_offload_unregister() {}
HEDDLE_ENTRY void GOMP_offload_unregister_ver() {}

HEDDLE_ENTRY void GOMP_teams_reg(Body body, void* data, unsigned teams, unsigned thread_limit) {
  run_teams(league_request(teams, thread_limit), {body, data});
}

/// Inside `target` before GCC 12, where the program runs just one team.
HEDDLE_ENTRY void GOMP_teams(unsigned teams, unsigned thread_limit) {
  limit_threads(league_request(teams, thread_limit).with_defaults().thread_limit);
}

/// Inside `target`. The program runs one more team for as long as this is true.
HEDDLE_ENTRY bool GOMP_teams4(unsigned least_teams, unsigned /*most_teams*/, unsigned thread_limit,
                              bool is_first) {
  Origin& origin = *Member::current().region.nesting().origin;
  if (is_first) {
    const LeagueRequest request = league_request(least_teams, thread_limit).with_defaults();
    limit_threads(request.thread_limit);
    origin.team_count = request.teams;
  }
  origin.team_number = is_first ? 0 : origin.team_number + 1;
  return origin.team_number < origin.team_count;
}

}  // namespace heddle::openmp::gcc
