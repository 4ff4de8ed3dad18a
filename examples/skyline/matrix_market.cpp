// Matrix Market files. CHOLMOD reads them; this file refuses what it would guess at, and adds the
// line to its errors.
#include <cholmod.h>
#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <cstdio>
#include <fstream>
#include <iterator>
#include <map>
#include <memory>
#include <regex>
#include <sstream>
#include <stdexcept>

#include "skyline/sparse_matrix.hpp"

namespace demo {
namespace {

[[noreturn]] void reject(const std::string& path, long line, const std::string& cause) {
  throw std::runtime_error(fmt::format("{}:{}: {}", path, line, cause));
}

/// CHOLMOD would invent values for a pattern, and guess the symmetry without a banner.
std::string checked_banner(const std::string& path, const std::string& line) {
  const std::regex banner(
      R"((?:\xEF\xBB\xBF)?\s*%%MatrixMarket\s+matrix\s+coordinate\s+(?:real|integer)\s+(symmetric|general)\s*)",
      std::regex::icase);
  if (line.find('\r') < line.size() - 1) {
    reject(path, 1,
           "its lines end in a bare carriage return; save it with Unix or Windows line ends");
  }
  std::smatch match;
  if (line.size() > 200 || !std::regex_match(line, match, banner)) {
    reject(path, 1,
           "expected plain text that starts \"%%MatrixMarket matrix coordinate real symmetric\"; "
           "\"integer\" and \"general\" will do too");
  }
  return "%%MatrixMarket matrix coordinate real " + match.str(1);
}

/// CHOLMOD stops at the first character that it does not expect, so it would read "1,5" as 1.
std::vector<double> checked_numbers(const std::string& path, long number, const std::string& line) {
  std::vector<double> values;
  std::istringstream words(line);
  for (std::string word; words >> word;) {
    char* end = nullptr;
    values.push_back(std::strtod(word.c_str(), &end));
    if (end != word.c_str() + word.size() || !std::isfinite(values.back())) {
      reject(path, number, fmt::format("\"{:.40}\" is not a finite number such as -1.5e3", word));
    }
  }
  if (!values.empty() && values.size() != 3) {
    reject(path, number, fmt::format("expected three numbers, but found {}", values.size()));
  }
  return values;
}

/// CHOLMOD would round a fraction, and take a zero to mean that the whole file counts from zero.
void check_place(const std::string& path, long number, const std::vector<double>& entry,
                 const std::vector<double>& sizes) {
  for (const std::size_t axis : {0U, 1U}) {
    if (entry[axis] < 1 || entry[axis] > sizes[axis] || entry[axis] != std::floor(entry[axis])) {
      reject(path, number,
             fmt::format(
                 "the entry ({}, {}) is outside the matrix, which runs from (1, 1) to ({}, {})",
                 entry[0], entry[1], sizes[0], sizes[1]));
    }
  }
}

/// The file, line for line, without its comments.
std::string load(const std::string& path) {
  std::ifstream file(path);
  if (!file) {
    throw std::system_error(errno, std::generic_category(), path);
  }
  std::string line;
  std::getline(file, line);
  std::string text = checked_banner(path, line) + '\n';
  std::vector<double> sizes;
  for (long number = 2; std::getline(file, line); ++number) {
    line.erase(std::min(line.find('%'), line.size()));
    for (std::size_t at = 1; at < line.size(); ++at) {
      if (std::tolower(line[at]) == 'd' &&
          (std::isdigit(line[at - 1]) != 0 || line[at - 1] == '.')) {
        line[at] = 'e';  // Fortran's exponent.
      }
    }
    const std::vector<double> values = checked_numbers(path, number, line);
    if (sizes.empty()) {
      sizes = values;
    } else if (!values.empty()) {
      check_place(path, number, values, sizes);
    }
    text += line + '\n';
  }
  return text;
}

class Reader {
 public:
  Reader() {
    cholmod_l_start(&common_);
    common_.print = 0;
    common_.error_handler = [](int, const char*, int, const char* message) {
      last_error = message;
    };
  }
  ~Reader() {
    cholmod_l_free_triplet(&triplets_, &common_);
    cholmod_l_finish(&common_);
  }
  Reader(const Reader&) = delete;
  Reader& operator=(const Reader&) = delete;

  const cholmod_triplet& read(const std::string& path) {
    std::string text = load(path);
    const std::unique_ptr<FILE, int (*)(FILE*)> stream(fmemopen(text.data(), text.size(), "r"),
                                                       std::fclose);
    triplets_ = cholmod_l_read_triplet(stream.get(), &common_);
    const long position = std::ftell(stream.get());
    const long line = std::count(text.begin(), text.begin() + position, '\n');
    if (triplets_ == nullptr) {
      reject(path, line, last_error + "; check the entries against the line of sizes");
    }
    if (text.find_first_not_of(" \t\r\n", static_cast<std::size_t>(position)) !=
        std::string::npos) {
      reject(path, line, "more entries follow than the line of sizes promises");
    }
    return *triplets_;
  }

 private:
  static inline std::string last_error;

  cholmod_common common_{};
  cholmod_triplet* triplets_ = nullptr;
};

/// A file marked general has both triangles, which must agree.
void check_symmetry(const std::string& path, const std::vector<SparseMatrix::Entry>& entries) {
  std::map<std::pair<long, long>, std::pair<double, double>> mirrored;
  for (const auto& [row, column, value] : entries) {
    auto& [below, above] = mirrored[std::minmax(row, column)];
    below += row >= column ? value : 0;
    above += row <= column ? value : 0;
  }
  for (const auto& [place, values] : mirrored) {
    if (std::abs(values.first - values.second) > 1e-12 * std::abs(values.first)) {
      throw std::runtime_error(fmt::format(
          "{0}: the matrix is not symmetric: entry ({2}, {1}) is {3}, but ({1}, {2}) is {4}", path,
          place.first + 1, place.second + 1, values.first, values.second));
    }
  }
}

/// A file marked symmetric may hold either triangle, but an entry in both would count twice.
void check_one_triangle(const std::string& path, const std::vector<SparseMatrix::Entry>& entries) {
  const auto below = [](const SparseMatrix::Entry& entry) { return entry.row > entry.column; };
  const auto above = [](const SparseMatrix::Entry& entry) { return entry.row < entry.column; };
  if (std::ranges::any_of(entries, below) && std::ranges::any_of(entries, above)) {
    reject(path, 1,
           "it says symmetric, but has entries on both sides of the diagonal; keep one triangle, "
           "or say general");
  }
}

}  // namespace

SparseMatrix read_matrix_market(const std::string& path) {
  Reader reader;
  const cholmod_triplet& triplets = reader.read(path);
  if (triplets.nrow != triplets.ncol || triplets.nrow == 0 || triplets.nnz < triplets.nrow) {
    throw std::runtime_error(fmt::format(
        "{}: the matrix is {} by {} with {} entries, but must be square with a full diagonal", path,
        triplets.nrow, triplets.ncol, triplets.nnz));
  }
  SparseMatrix matrix{.order = static_cast<long>(triplets.nrow), .entries = {}};
  for (std::size_t at = 0; at < triplets.nnz; ++at) {
    matrix.entries.push_back({.row = static_cast<const long*>(triplets.i)[at],
                              .column = static_cast<const long*>(triplets.j)[at],
                              .value = static_cast<const double*>(triplets.x)[at]});
  }
  if (triplets.stype == 0) {
    check_symmetry(path, matrix.entries);
    std::erase_if(matrix.entries, [](const auto& entry) { return entry.row < entry.column; });
  }
  check_one_triangle(path, matrix.entries);
  for (SparseMatrix::Entry& entry : matrix.entries) {
    if (entry.row < entry.column) {
      std::swap(entry.row, entry.column);
    }
  }
  return matrix;
}

}  // namespace demo
