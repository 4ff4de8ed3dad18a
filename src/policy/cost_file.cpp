#include "policy/cost_file.hpp"

#include <algorithm>
#include <fstream>
#include <heddle/error.hpp>
#include <iomanip>
#include <sstream>
#include <system_error>

#include "files/draft.hpp"
#include "files/lock.hpp"

namespace heddle::policy {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view magic = "heddle-costs";
constexpr int format_version = 1;
constexpr double most_seconds = 1e9;
constexpr std::uintmax_t most_file_bytes = std::uintmax_t{64} << 20U;

[[noreturn]] void reject_file(const fs::path& file, const std::string& cause) {
  throw error("the cost file " + file.string() + " " + cause);
}

/// Whatever the program's locale is.
std::istringstream words_of(const std::string& line) {
  std::istringstream words(line);
  words.imbue(std::locale::classic());
  return words;
}

void check_header(const fs::path& file, const std::string& line) {
  std::istringstream words = words_of(line);
  std::string name;
  int version = 0;
  if (!(words >> name >> version) || name != magic) {
    reject_file(file, "is damaged at line 1, or is not a cost file");
  }
  if (version != format_version) {
    reject_file(file, "has version " + std::to_string(version) +
                          ", and this Heddle reads version " + std::to_string(format_version));
  }
}

bool read_entry(const std::string& line, Costs& into) {
  std::istringstream words = words_of(line);
  CostKey key;
  int size_class = -1;
  words >> std::quoted(key.task) >> std::quoted(key.implementation) >> std::quoted(key.model);
  words >> size_class;
  std::vector<double> seconds;
  while (words && !(words >> std::ws).eof()) {
    if (!(words >> seconds.emplace_back()) || seconds.back() < 0 || seconds.back() > most_seconds) {
      return false;
    }
  }
  if (seconds.empty() || seconds.size() > Timings::most_samples || size_class < 0 ||
      size_class > Timings::most_size_classes) {
    return false;
  }
  into[key].restore(size_class, std::move(seconds));
  return true;
}

void write_all(const Costs& costs, std::ostream& out) {
  out.imbue(std::locale::classic());
  out << magic << ' ' << format_version << '\n';
  for (const auto& [key, timings] : costs) {
    for (const auto& [size_class, samples] : timings.by_size_class()) {
      out << std::quoted(key.task) << ' ' << std::quoted(key.implementation) << ' '
          << std::quoted(key.model) << ' ' << size_class;
      for (const double seconds : samples.seconds) {
        out << ' ' << seconds;
      }
      out << '\n';
    }
  }
  out << "end\n";
}

Costs newly_learned(const Costs& costs) {
  Costs learned;
  for (const auto& [key, timings] : costs) {
    for (const auto& [size_class, samples] : timings.by_size_class()) {
      if (samples.is_new) {
        learned[key].restore(size_class, samples.seconds);
      }
    }
  }
  return learned;
}

void merge_into(const fs::path& file, const Costs& learned) {
  const files::FileLock lock(file.string() + ".lock");  // Beside the costs, which are replaced.
  lock.take_alone();
  Costs merged = load_costs(file);
  for (const auto& [key, timings] : learned) {
    for (const auto& [size_class, samples] : timings.by_size_class()) {
      merged[key].restore(size_class, samples.seconds);
    }
  }
  files::Draft draft(file);
  draft.write([&](std::ostream& out) { write_all(merged, out); });
  draft.publish(files::Durability::cached);
}

}  // namespace

Costs load_costs(const fs::path& file) {
  std::error_code fault;
  const std::uintmax_t size = fs::file_size(file, fault);
  if (fault == std::errc::no_such_file_or_directory) {
    return {};
  }
  if (fault || size > most_file_bytes) {
    reject_file(file, fault ? "cannot be read: " + fault.message() : "is larger than 64 MB");
  }
  std::ifstream in(file);
  std::string line;
  if (!in) {
    reject_file(file, "cannot be read: " + files::last_error().message());
  }
  if (!std::getline(in, line)) {
    return {};
  }
  check_header(file, line);
  Costs costs;
  for (int number = 2; std::getline(in, line); ++number) {
    if (line.starts_with("end") && (in >> std::ws).eof()) {
      return costs;
    }
    if (!read_entry(line, costs)) {
      reject_file(file, "is damaged at line " + std::to_string(number));
    }
  }
  reject_file(file, "is damaged: it is cut short");
}

void save_costs(const Costs& costs, const fs::path& file) {
  const Costs learned = newly_learned(costs);
  if (learned.empty()) {
    return;
  }
  std::error_code ignored;  // The lock then fails, with the reason.
  fs::create_directories(file.parent_path(), ignored);
  try {
    merge_into(file, learned);
  } catch (const std::system_error& fault) {
    reject_file(file, "cannot be written: " + fault.code().message());
  }
}

}  // namespace heddle::policy
