#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <fstream>
#include <heddle/error.hpp>
#include <random>
#include <ranges>

#include "build.hpp"
#include "commands.hpp"
#include "executable.hpp"
#include "files/programs.hpp"
#include "platform/check_notes.hpp"
#include "platform/errors.hpp"
#include "platform/launch.hpp"
#include "platform/settings.hpp"
#include "supervisor.hpp"

namespace heddle::tool {
namespace {

/// An RPATH beats LD_LIBRARY_PATH, but not a library that is already loaded under the name wanted.
/// src/openmp/library.cmake makes these.
constexpr std::array preloads{"heddle-openmp.so", "heddle-as-libomp.so.5", "heddle-as-libomp.so",
                              "heddle-as-libiomp5.so"};

void prepend(const char* variable, const std::string& item) {
  const char* old = std::getenv(variable);
  setenv(variable, (old != nullptr && *old != '\0' ? item + ":" + old : item).c_str(), 1);
}

void redirect_to(const std::filesystem::path& folder) {
  if (folder.native().find_first_of(":;") != std::string::npos) {
    throw error(
        fmt::format("the loader cannot search {}, since its path has a colon or a semicolon; "
                    "move the install",
                    folder.native()));
  }
  prepend("LD_LIBRARY_PATH", folder);
  // A space would split an item of LD_PRELOAD, which then has to rely on the search path.
  const bool has_space = folder.native().find(' ') != std::string::npos;
  for (const char* name : std::views::reverse(preloads)) {
    if (!std::filesystem::exists(folder / name)) {
      throw error(fmt::format("{} is missing; install Heddle again", (folder / name).native()));
    }
    prepend("LD_PRELOAD", has_space ? name : (folder / name).native());
  }
  // AddressSanitizer refuses to start unless it is the first library, but these replace nothing of
  // its own.
  prepend("ASAN_OPTIONS", "verify_asan_link_order=0");
}

/// The program would refuse a bad value too, but only at its first task.
void set_for_program(const char* setting, const std::string& value) {
  if (!value.empty()) {
    platform::override_setting(setting, value);
    setenv(setting, value.c_str(), 1);
  }
}

/// It fails now, and not after a long run. An earlier file stays as it is.
void check_can_write(const std::filesystem::path& file) {
  const bool existed = exists(symlink_status(file));
  if (!std::ofstream(file, std::ios::app)) {
    throw error(
        fmt::format("cannot write {}: {}", file.native(), std::generic_category().message(errno)));
  }
  if (!existed) {
    remove(file);
  }
}

std::string trace_beside(const std::string& page) {
  const char* given = std::getenv("HEDDLE_TRACE");
  const bool is_given = given != nullptr && *given != '\0' && std::string_view(given) != "none";
  return is_given ? given : std::filesystem::path(page).replace_extension(".trace").native();
}

void prepare_files(Launch& wanted) {
  if (!wanted.report.empty()) {
    wanted.trace = wanted.trace.empty() ? trace_beside(wanted.report) : wanted.trace;
    wanted.report = platform::file_for_rank(wanted.report);
    check_can_write(wanted.report);
  }
  if (wanted.trace.empty()) {
    return;
  }
  // The program may change its directory, and it finds its rank's file itself.
  set_for_program("HEDDLE_TRACE", std::filesystem::absolute(wanted.trace));
  wanted.trace = platform::file_for_rank(wanted.trace);
  check_can_write(wanted.trace);
  const std::filesystem::path trace = weakly_canonical(std::filesystem::absolute(wanted.trace));
  if (!wanted.report.empty() &&
      trace == weakly_canonical(std::filesystem::absolute(wanted.report))) {
    throw error(fmt::format("{} cannot be both the page and the trace", wanted.trace));
  }
  if (!wanted.report.empty() && exists(trace) && !is_regular_file(trace)) {
    throw error(
        fmt::format("a report needs its trace in an ordinary file, and {} is none", wanted.trace));
  }
}

int supervise_checked(const Launch& wanted) {
  std::string path = std::filesystem::temp_directory_path() / "heddle-check-XXXXXX";
  const int file = mkstemp(path.data());
  if (file < 0) {
    throw error(fmt::format("cannot create {}: {}", path, std::generic_category().message(errno)));
  }
  close(file);
  setenv(platform::check_notes_variable, path.c_str(), 1);
  const int status = supervise(wanted.command, wanted.timeout, !wanted.as_json);
  std::string notes;
  std::ifstream(path) >> notes;
  std::remove(path.c_str());
  if (notes.empty() && status == 0 && platform::launched_rank() == 0) {
    platform::warn(
        "nothing was checked, since no process here gave the checker a task or a region");
  }
  const bool has_failed =
      std::ranges::count(notes, static_cast<char>(platform::CheckNote::failed)) > 0;
  return has_failed ? platform::failed_check_status : status;
}

/// A failure here hides none of the program's. Only rank 0 prints, and a rank that served it has no
/// trace of its own.
int report_on(const Launch& wanted, std::filesystem::file_time_type earlier_trace, int status) {
  const bool is_first_rank = platform::launched_rank() == 0;
  std::error_code absent;
  const bool has_trace = std::filesystem::last_write_time(wanted.trace, absent) != earlier_trace;
  try {
    if (!has_trace && is_first_rank) {
      throw error("there is no report, since the program began no Heddle task or OpenMP region");
    }
    if (is_first_rank) {
      fmt::print(stderr, "\n");
    }
    if (has_trace) {
      make_report({.trace = wanted.trace, .page = wanted.report, .as_json = wanted.as_json},
                  is_first_rank ? stderr : nullptr);
    }
    if (is_first_rank && !wanted.as_json) {
      fmt::print(stderr, "The trace is {}\n", wanted.trace);
    }
    return status;
  } catch (const error& fault) {
    fmt::print(stderr, "{}\n", fault.what());
    return status != 0 ? status : 1;
  }
}

}  // namespace

int run_program(Launch wanted) {
  const std::string& name = wanted.command.front();
  prepare_files(wanted);
  set_for_program("HEDDLE_CHECK", wanted.check);
  if (wanted.shuffle == "random") {
    if (!name.empty() && name.find_first_not_of("0123456789") == std::string::npos) {
      throw error(fmt::format("to give the seed, write --shuffle={}", name));
    }
    wanted.shuffle = std::to_string(std::random_device()() % 1'000'000);
    platform::warn("to repeat this order, use --shuffle=" + wanted.shuffle);
  }
  set_for_program("HEDDLE_SHUFFLE", wanted.shuffle);
  redirect_to(files::installed(build::openmp_from_bin));
  if (const auto obstacle = obstacle_to_redirection(files::find_program(name))) {
    platform::warn(fmt::format("{} cannot be redirected to Heddle: {}", name, *obstacle));
  }
  const bool checks = !wanted.check.empty() && wanted.check != "0";
  if (wanted.report.empty() && !wanted.timeout && !checks) {
    return become_or_explain(wanted.command);
  }
  std::error_code absent;
  const auto earlier_trace = std::filesystem::last_write_time(wanted.trace, absent);
  const int status = checks ? supervise_checked(wanted)
                            : supervise(wanted.command, wanted.timeout, !wanted.as_json);
  return wanted.report.empty() ? status : report_on(wanted, earlier_trace, status);
}

}  // namespace heddle::tool
