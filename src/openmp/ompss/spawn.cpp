#include "openmp/ompss/spawn.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>
#include <heddle/detail/log_writer.hpp>
#include <vector>

#include "capi/data.hpp"
#include "capi/record.hpp"
#include "openmp/entry.hpp"
#include "openmp/ompss/details.hpp"
#include "openmp/ompss/frame.hpp"
#include "openmp/ompss/kernels.hpp"
#include "openmp/ompss/sites.hpp"
#include "platform/address.hpp"
#include "sched/frames.hpp"

namespace heddle::openmp::ompss {
namespace {

using detail::round_up;

[[gnu::always_inline]] inline void call_body(Convention convention, void (*body)(),
                                             void* captures) noexcept {
  const auto gcc_body = reinterpret_cast<void (*)(void*)>(body);
  if (convention == Convention::gcc) [[likely]] {
    gcc_body(captures);
  } else if (convention == Convention::gcc_on_heap) {
    void* const real = *static_cast<void**>(captures);
    gcc_body(real);
    std::free(real);
  } else {
    call_clang_body(body, captures, convention == Convention::clang_on_heap);
  }
}

// The usual task stays on the CPUs, and has a few runs of bytes. Its record is less than half of a
// C task's, which counts when it moves between cores:  [SmallRecord][spans][captures]

struct alignas(detail::record_alignment) SmallRecord : detail::record {
  const heddle_ompss_site* site;
  void (*body)();
  int priority;
  std::uint8_t span_count;
  Convention convention;
  bool is_final;

  static const SmallRecord& of(const detail::record& entry) noexcept {
    return static_cast<const SmallRecord&>(entry);
  }
  [[nodiscard]] std::span<heddle_ompss_span> spans() const noexcept {
    return {reinterpret_cast<heddle_ompss_span*>(const_cast<SmallRecord*>(this) + 1), span_count};
  }
  [[nodiscard]] void* captures() const noexcept { return spans().data() + span_count; }
};

void run_small(detail::record& entry) noexcept {
  const SmallRecord& task = SmallRecord::of(entry);
  const Frame frame(task.is_final);
  call_body(task.convention, task.body, task.captures());
}

void describe_small(const detail::record& entry, detail::description& out) noexcept {
  const SmallRecord& task = SmallRecord::of(entry);
  out.priority = task.priority;
  out.commutative = false;
  out.label = {task.site->name, task.site->name_length};
  for (const auto [first, bytes_and_mode] : task.spans()) {
    const detail::mode mode = capi::plain_modes[bytes_and_mode % 8];
    out.add({platform::address_of(const_cast<const void*>(first)), bytes_and_mode / 8}, mode.group,
            mode.moves);
  }
}

std::uintptr_t code_of_small(const detail::record& entry) noexcept {
  return reinterpret_cast<std::uintptr_t>(SmallRecord::of(entry).body);
}

void inspect_small(const detail::record& entry, detail::inspector& out) {
  for (const heddle_ompss_span& span : SmallRecord::of(entry).spans()) {
    out.next_argument();
    const detail::mode mode = capi::plain_modes[span.bytes_and_mode % 8];
    const detail::region bytes{platform::address_of(data_of(span).data), span.bytes_and_mode / 8};
    out.add({.use = {bytes, mode.group, mode.moves}});
  }
}

/// The program ends if a task fails, so nothing is destroyed.
void discard_small(detail::record& /*entry*/) noexcept {}

constexpr detail::record_kind small_kind{run_small, discard_small, describe_small, code_of_small,
                                         inspect_small};

/// For the few words that most tasks have, a call of memcpy would be slow.
[[gnu::always_inline]] inline void copy_captures(void* to, std::span<const std::byte> from) {
  if (from.size() % 8 != 0 || from.size() > 64) {
    std::memcpy(to, from.data(), from.size());
    return;
  }
  for (std::size_t at = 0; at < from.size(); at += 8) {
    std::memcpy(static_cast<std::byte*>(to) + at, &from[at], 8);
    asm("");  // Keeps the compiler from making this a call after all.
  }
}

[[gnu::always_inline]] inline void spawn_small(heddle_scope* scope, const heddle_ompss_task& task,
                                               const Closure& closure) noexcept try {
  const detail::log_writer log(capi::scope_in(scope));
  const std::size_t bytes = sizeof(SmallRecord) + (task.span_count * sizeof(heddle_ompss_span)) +
                            round_up(closure.captures.size(), detail::record_alignment);
  std::byte* const start = log.reserve(bytes);
  const auto* record = ::new (start) SmallRecord{{&small_kind, bytes},
                                                 task.site,
                                                 closure.body,
                                                 task.priority,
                                                 static_cast<std::uint8_t>(task.span_count),
                                                 closure.convention,
                                                 task.is_final != 0};
  for (std::size_t at = 0; at < task.span_count; ++at) {
    record->spans()[at] = task.spans[at];
    asm("");
  }
  copy_captures(record->captures(), closure.captures);
  log.publish(bytes, false, task.priority != 0);
} catch (const std::exception& fault) {
  stop(fault);
}

// Any other is a C task, with these arguments:  [Parcel][anchors][captures]

struct alignas(capture_alignment) Parcel {
  const heddle_ompss_site* site;  // On `node`.
  std::uintptr_t body_from_site;
  unsigned site_number;
  int node;
  std::uint8_t base_count;
  Convention convention;
  bool is_final;
  bool has_seat;

  [[nodiscard]] std::span<Anchor> anchors() noexcept {
    return {reinterpret_cast<Anchor*>(this + 1), base_count};
  }
  [[nodiscard]] void* captures() noexcept { return anchors().data() + base_count; }
};

class Arguments {
 public:
  Arguments(const heddle_ompss_task& task, const Details& details, const Closure& closure)
      : bytes_(sizeof(Parcel) + (details.base_count() * sizeof(Anchor)) + closure.captures.size()),
        room_(round_up(bytes_, sizeof(Parcel)) / sizeof(Parcel)) {
    parcel() = {.site = task.site,
                .body_from_site = reinterpret_cast<std::uintptr_t>(closure.body) -
                                  platform::address_of(task.site),
                .site_number = task.site->number,
                .node = heddle_this_node(),
                .base_count = static_cast<std::uint8_t>(details.base_count()),
                .convention = closure.convention,
                .is_final = task.is_final != 0,
                .has_seat = true};
    details.find_anchors(parcel().anchors());
    std::ranges::copy(closure.captures, static_cast<std::byte*>(parcel().captures()));
  }

  [[nodiscard]] Parcel& parcel() noexcept { return room_.front(); }
  [[nodiscard]] std::span<const std::byte> bytes() const noexcept {
    return std::as_bytes(std::span(room_)).first(bytes_);
  }

 private:
  std::size_t bytes_;
  std::vector<Parcel> room_;
};

Place place_of(Anchor anchor, const heddle_data* data, int processor) noexcept {
  if (anchor.entry < 0) {
    return {};
  }
  const heddle_data& entry = data[anchor.entry];
  if (processor != HEDDLE_OPENCL) {
    const auto distance = static_cast<std::uintptr_t>(anchor.distance);
    return {platform::pointer_to(platform::address_of(entry.data) - distance), nullptr, 0};
  }
  const auto& [buffer, offset] = *static_cast<const heddle_opencl_buffer*>(entry.data);
  return {nullptr, buffer, static_cast<long>(offset * entry.element_size) - anchor.distance};
}

int run_parcel(Parcel& parcel, const heddle_data* data, int implementation) {
  const heddle_ompss_site& site =
      parcel.node == heddle_this_node() ? *parcel.site : site_numbered(parcel.site_number);
  const int processor = site.processors[implementation];
  platform::SmallVector<Place, 6> places;
  for (const Anchor anchor : parcel.anchors()) {
    places.push_back(place_of(anchor, data, processor));
  }
  Setting setting{{places.begin(), places.end()}, implementation};
  Frame frame(sched::running_frame(), parcel.is_final || processor != HEDDLE_CPU, parcel.has_seat);
  frame.setting = &setting;
  const std::uintptr_t body = platform::address_of(&site) + parcel.body_from_site;
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  call_body(parcel.convention, reinterpret_cast<void (*)()>(body), parcel.captures());
  if (processor == HEDDLE_CUDA) {
    finish_cuda_task();
  }
  if (!setting.failure.empty()) {
    throw error(setting.failure);
  }
  return HEDDLE_OK;
}

template <int Implementation>
int run_implementation(const void* arguments, const heddle_data* data) {
  return run_parcel(*static_cast<Parcel*>(const_cast<void*>(arguments)), data, Implementation);
}

void await(Frame* creator, std::span<const heddle_data> data, const heddle_ompss_site* site) {
  if (creator != nullptr && creator->is_open() && !data.empty()) {
    require(heddle_wait_on(creator->scope(), data.data(), data.size()), site);
  }
}

void spawn_c_task(Frame& creator, const heddle_ompss_task& task, Details& details,
                  const Closure& closure) {
  const heddle_ompss_site& site = *task.site;
  await(&creator, details.unmoved(), &site);
  if (site.named != nullptr && (site.flags & HEDDLE_OMPSS_MAY_LEAVE) == 0) {
    details.keep_on_node();
  }
  const Arguments arguments(task, details, closure);
  const std::span<const std::byte> bytes = arguments.bytes();
  const std::span<const heddle_data> data = details.data();
  heddle_options options{};
  options.label = site.name;
  options.priority = task.priority;
  if (site.named == nullptr) {
    require(heddle_spawn_with(creator.scope(), &options, function_for(0), bytes.data(),
                              bytes.size(), data.data(), data.size()),
            &site);
    return;
  }
  options.has_node = int{task.has_node != 0 && task.node >= 0};
  options.node = options.has_node != 0 ? task.node : 0;
  require(heddle_spawn_named(creator.scope(), &options, site.named, bytes.data(), bytes.size(),
                             data.data(), data.size()),
          &site);
}

/// `creator` may be null.
void run_at_once(Frame* creator, const heddle_ompss_task& task, Details& details,
                 const Closure& closure) try {
  await(creator, details.data(), task.site);
  const auto& kinds = task.site->processors;
  const auto* const on_cpus = std::ranges::find(kinds, HEDDLE_CPU);
  if (on_cpus == std::end(kinds)) {
    Frame alone(sched::running_frame(), false, true);
    spawn_c_task(alone, task, details, closure);
    return;
  }
  Arguments arguments(task, details, closure);
  arguments.parcel().is_final |= creator == nullptr || creator->is_final;
  arguments.parcel().has_seat =
      newest_frame != nullptr && newest_frame->is_innermost() && newest_frame->has_seat;
  const auto implementation = static_cast<std::size_t>(on_cpus - std::begin(kinds));
  capi::Call{function_for(implementation), arguments.bytes(), details.data()}.run();
} catch (const std::exception& fault) {
  stop(fault);
}

void run_in_creators_frame(Frame* creator, const heddle_ompss_task& task, Details& details,
                           const Closure& closure) {
  await(creator, details.data(), task.site);
  Arguments arguments(task, details, closure);
  call_body(closure.convention, closure.body, arguments.parcel().captures());
}

bool is_small(const heddle_ompss_task& task) noexcept {
  return task.details == nullptr && task.span_count <= HEDDLE_OMPSS_INLINE_SPANS &&
         task.is_undeferred == 0 && (task.site->flags & HEDDLE_OMPSS_WEAK) == 0;
}

[[gnu::noinline]] void spawn_slowly(heddle_ompss_task& task, const Closure& closure) noexcept {
  Frame* const creator = Frame::current_or_first();
  const bool may_defer = creator != nullptr && !creator->is_final && task.is_undeferred == 0;
  if (may_defer && is_small(task)) {
    spawn_small(creator->scope(), task, closure);
    return;
  }
  const std::unique_ptr<Details> details = Details::take(task);
  if ((task.site->flags & HEDDLE_OMPSS_WEAK) != 0) {
    run_in_creators_frame(creator, task, *details, closure);
  } else if (may_defer) {
    spawn_c_task(*creator, task, *details, closure);
  } else {
    run_at_once(creator, task, *details, closure);
  }
}

}  // namespace

__thread heddle_ompss_task* announced = nullptr;

heddle_function function_for(std::size_t implementation) noexcept {
  constexpr auto all = []<int... Numbers>(std::integer_sequence<int, Numbers...>) {
    return std::array<heddle_function, sizeof...(Numbers)>{run_implementation<Numbers>...};
  }(std::make_integer_sequence<int, HEDDLE_OMPSS_MOST_IMPLEMENTATIONS>{});
  return all[implementation];
}

void spawn(heddle_ompss_task& task, const Closure& closure) noexcept {
  // A scope that is the newest and not in a wait is the caller's own. A final frame opens none.
  Frame* const creator = newest_frame;
  if (creator != nullptr && creator->is_open() && is_small(task) &&
      detail::log_writer(capi::scope_in(creator->scope())).can_take(0)) [[likely]] {
    spawn_small(creator->scope(), task, closure);
  } else {
    spawn_slowly(task, closure);
  }
}

HEDDLE_ENTRY void heddle_ompss_announce(heddle_ompss_task* task) { announced = task; }

HEDDLE_ENTRY void* heddle_ompss_moved(int base, const volatile void* otherwise) {
  const Setting* const setting = newest_frame->setting;
  const auto at = static_cast<std::size_t>(base - 1);
  void* const moved =
      setting != nullptr && at < setting->places.size() ? setting->places[at].pointer : nullptr;
  return moved != nullptr ? moved : const_cast<void*>(otherwise);
}

HEDDLE_ENTRY int heddle_ompss_implementation() {
  return newest_frame->setting != nullptr ? newest_frame->setting->implementation : 0;
}

}  // namespace heddle::openmp::ompss
