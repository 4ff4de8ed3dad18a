#include "openmp/affinity.hpp"

#include <unistd.h>

#include <array>
#include <charconv>
#include <climits>
#include <cstdio>
#include <functional>
#include <mutex>
#include <optional>

#include "openmp/region.hpp"
#include "openmp/settings.hpp"
#include "platform/cpus.hpp"
#include "platform/errors.hpp"
#include "platform/topology.hpp"

namespace heddle::openmp {
namespace {

thread_local constinit int bound_place = -1;
thread_local constinit std::size_t hash_of_last_display = 0;

constinit std::mutex format_mutex;
constinit const std::string* chosen_format = nullptr;

/// Such as "0-3,8".
std::string cpus_of_this_thread() {
  const std::vector<int> cpus = platform::cpus_of_thread(gettid());
  std::string text;
  for (std::size_t first = 0, last = 0; first < cpus.size(); first = ++last) {
    while (last + 1 < cpus.size() && cpus[last + 1] == cpus[last] + 1) {
      ++last;
    }
    text += (first > 0 ? "," : "") + std::to_string(cpus[first]);
    text += last > first ? "-" + std::to_string(cpus[last]) : "";
  }
  return text;
}

std::string host_name() {
  std::array<char, HOST_NAME_MAX + 1> name{};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

char letter_for(std::string_view long_name) noexcept {
  for (const auto& [name, letter] : {std::pair("team_num", 't'),
                                     {"num_teams", 'T'},
                                     {"nesting_level", 'L'},
                                     {"thread_num", 'n'},
                                     {"num_threads", 'N'},
                                     {"ancestor_tnum", 'a'},
                                     {"host", 'H'},
                                     {"process_id", 'P'},
                                     {"native_thread_id", 'i'},
                                     {"thread_affinity", 'A'}}) {
    if (long_name == name) {
      return letter;
    }
  }
  return '?';
}

std::string field(char letter) {
  const Member& member = Member::current();
  const Nesting& nesting = member.region.nesting();
  switch (letter) {
    case 't':
      return std::to_string(nesting.origin->team_number);
    case 'T':
      return std::to_string(nesting.origin->team_count);
    case 'L':
      return std::to_string(nesting.level);
    case 'n':
      return std::to_string(member.rank);
    case 'N':
      return std::to_string(member.region.size());
    case 'a':
      return nesting.parent != nullptr ? std::to_string(nesting.parent->rank) : "-1";
    case 'H':
      return host_name();
    case 'P':
      return std::to_string(getpid());
    case 'i':
      return std::to_string(gettid());
    case 'A':
      return cpus_of_this_thread();
    case '%':
      return "%";
    default:
      return "undefined";
  }
}

bool take(std::string_view& text, char wanted) noexcept {
  const bool is_next = text.starts_with(wanted);
  text.remove_prefix(is_next ? 1 : 0);
  return is_next;
}

char take_letter(std::string_view& text) noexcept {
  const bool is_long = take(text, '{');
  const std::string_view name = text.substr(0, is_long ? text.find('}') : 1);
  text.remove_prefix(name.size());
  if (is_long) {
    return take(text, '}') ? letter_for(name) : '?';
  }
  return name.empty() ? '?' : name.front();
}

/// Expands "[0][.][width]type", which follows a percent sign.
std::string take_field(std::string_view& text) {
  const bool with_zeros = take(text, '0');
  const bool to_right = take(text, '.');
  std::uint16_t width = 0;
  text = {std::from_chars(text.begin(), text.end(), width).ptr, text.end()};
  std::string value = field(take_letter(text));
  const std::size_t padding = width - std::min<std::size_t>(width, value.size());
  if (!to_right) {
    return value.append(padding, ' ');
  }
  return value.insert(with_zeros && value.starts_with('-') ? 1 : 0, padding,
                      with_zeros ? '0' : ' ');
}

}  // namespace

bool is_main_thread() noexcept { return gettid() == getpid(); }

void bind_to_place(int place) noexcept {
  if (std::exchange(bound_place, place) != place &&
      !platform::bind_to_cpus(settings().places[static_cast<std::size_t>(place)])) {
    platform::warn("cannot bind a thread to OpenMP place " + std::to_string(place));
  }
}

std::string affinity_format() {
  const std::lock_guard guard(format_mutex);
  return chosen_format != nullptr ? *chosen_format : settings().affinity_format;
}

void set_affinity_format(std::string_view format) {
  const std::lock_guard guard(format_mutex);
  delete std::exchange(chosen_format, new std::string(format));
}

std::string describe_affinity(std::string_view format) {
  const std::string usual = format.empty() ? affinity_format() : "";
  std::string text;
  for (format = format.empty() ? usual : format; !format.empty();) {
    if (take(format, '%')) {
      text += take_field(format);
    } else {
      text += format.front();
      format.remove_prefix(1);
    }
  }
  return text;
}

void display_affinity(std::string_view format) {
  std::fprintf(stderr, "%s\n", describe_affinity(format).c_str());
}

void display_affinity_if_changed() {
  const std::size_t hash = std::hash<std::string>{}(describe_affinity("%L %n %N %a %A"));
  if (std::exchange(hash_of_last_display, hash) != hash) {
    display_affinity({});
  }
}

}  // namespace heddle::openmp
