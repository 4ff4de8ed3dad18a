#include "support/demo.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <chrono>
#include <filesystem>
#include <heddle/cluster.hpp>
#include <heddle/devices.hpp>
#include <heddle/settings.hpp>
#include <nlohmann/json.hpp>
#include <set>
#include <stdexcept>

namespace demo {
namespace {

void add_option(CLI::App& app, const Number& number) {
  app.add_option(number.flag, *number.value, number.help)
      ->check(CLI::Range(number.least, number.most))
      ->capture_default_str();
}

void add_option(CLI::App& app, const File& file) {
  app.add_option(file.flag, *file.path, file.help)->check(CLI::ExistingFile);
}

void add_option(CLI::App& app, const NewFile& file) {
  app.add_option(file.flag, *file.path, file.help);
}

/// Before a long run, and not after it.
void check_new_files(const Demo& demo) {
  namespace fs = std::filesystem;
  std::set<fs::path> taken;
  for (const auto& option : demo.options) {
    const NewFile* const file = std::get_if<NewFile>(&option);
    if (file == nullptr || file->path->empty()) {
      continue;
    }
    const fs::path path = fs::weakly_canonical(fs::absolute(*file->path));
    if (fs::is_directory(path) ||
        access((exists(path) ? path : path.parent_path()).c_str(), W_OK) != 0) {
      const std::error_code cause(fs::is_directory(path) ? EISDIR : errno, std::generic_category());
      throw CLI::ValidationError(file->flag,
                                 "cannot write " + *file->path + ": " + cause.message());
    }
    if (!taken.insert(path).second) {
      throw CLI::ValidationError(file->flag, "another option writes " + *file->path + " too");
    }
  }
}

void add_option(CLI::App& app, const Flag& flag) {
  app.add_flag(flag.flag, *flag.is_set, flag.help);
}

/// They start before the clock does.
Result run_with_devices(const Demo& demo) {
  const long devices = std::ssize(heddle::devices_in_use());
  Result result = demo.run();
  const heddle::device_totals totals = heddle::device_statistics();
  result.figures.insert(result.figures.end(),
                        {{"devices", devices},
                         {"device_tasks", static_cast<long>(totals.tasks)},
                         {"bytes_moved", static_cast<long>(totals.bytes_moved())},
                         {"evictions", static_cast<long>(totals.evictions)}});
  if (demo.uses_cluster) {
    const heddle::cluster_totals cluster = heddle::cluster_statistics();
    const auto has_worked = [](std::uint64_t tasks) { return tasks > 0; };
    result.figures.insert(
        result.figures.end(),
        {{"ranks", heddle::node_count()},
         {"ranks_with_work", std::max(std::ranges::count_if(cluster.tasks, has_worked), 1L)},
         {"remote_tasks", static_cast<long>(cluster.remote_tasks)}});
  }
  return result;
}

void print_json(const std::vector<Figure>& figures, bool correct) {
  nlohmann::ordered_json object;
  for (const Figure& figure : figures) {
    std::visit([&](const auto& value) { object[figure.name] = value; }, figure.value);
  }
  object["correct"] = correct;
  fmt::print("{}\n", object.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace));
}

void print_text(const std::vector<Figure>& figures, bool correct) {
  for (const Figure& figure : figures) {
    if (const double* real = std::get_if<double>(&figure.value)) {
      fmt::print("{:<18}{:.4g}\n", figure.name, *real);
    } else {
      std::visit([&](const auto& value) { fmt::print("{:<18}{}\n", figure.name, value); },
                 figure.value);
    }
  }
  fmt::print("{:<18}{}\n", "correct", correct ? "yes" : "NO");
}

/// Every rank takes the options, which its tasks may read. Only rank 0 goes on, even to complain.
void parse_and_join(const Demo& demo, CLI::App& app, int argc, char** argv) {
  std::exception_ptr complaint;
  try {
    app.parse(argc, argv);
    check_new_files(demo);
  } catch (const CLI::ParseError&) {
    complaint = std::current_exception();
  }
  if (demo.uses_cluster) {
    heddle::use_cluster();
  }
  if (complaint) {
    std::rethrow_exception(complaint);
  }
}

}  // namespace

int main(const Demo& demo, int argc, char** argv) {
  CLI::App app(demo.summary, std::string("heddle demo ") + demo.name);
  for (const auto& option : demo.options) {
    std::visit([&](const auto& each) { add_option(app, each); }, option);
  }
  bool json = false;
  app.add_flag("--json", json, "Print one JSON object");
  bool prints = true;
  try {
    prints = demo.prints();
    parse_and_join(demo, app, argc, argv);
    const long workers = heddle::worker_count();
    Result result = demo.uses_devices ? run_with_devices(demo) : demo.run();
    result.figures.insert(result.figures.begin(), {{"demo", demo.name}, {"workers", workers}});
    if (prints) {
      (json ? print_json : print_text)(result.figures, result.correct);
    }
    if (std::fflush(stdout) != 0) {
      throw std::system_error(errno, std::generic_category(), "cannot write the result");
    }
    return result.correct ? 0 : 1;
  } catch (const CLI::ParseError& fault) {
    const int code = prints ? app.exit(fault) : fault.get_exit_code();
    return code == 0 ? 0 : 2;
  } catch (const std::exception& fault) {
    fmt::print(stderr, "{}: {}\n", demo.name, fault.what());
    return 1;
  }
}

void require_memory(double bytes, const std::string& what) {
  const double installed = static_cast<double>(sysconf(_SC_PHYS_PAGES)) * getpagesize();
  if (bytes > 0.9 * installed) {
    throw std::runtime_error(
        fmt::format("{} needs {:.1f} GB of memory, and this machine has {:.1f} GB", what,
                    bytes / 1e9, installed / 1e9));
  }
}

Result fastest_of(int runs, const std::function<Result()>& run) {
  const auto seconds = [](const Result& result) {
    return std::ranges::find(result.figures, "seconds", &Figure::name)->value;
  };
  Result best = run();
  for (int done = 1; done < runs && best.correct; ++done) {
    const Result next = run();
    best = !next.correct || seconds(next) < seconds(best) ? next : best;
  }
  return best;
}

double seconds_of(const std::function<void()>& action) {
  const auto start = std::chrono::steady_clock::now();
  action();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

}  // namespace demo
