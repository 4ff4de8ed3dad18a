#include "run/inputs.hpp"

#include <heddle/detail/flow.h>

#include <algorithm>
#include <charconv>
#include <fstream>

#include "array/npy_header.hpp"
#include "platform/errors.hpp"
#include "workflow/folder.hpp"

namespace heddle::flow {
namespace {

template <class Number>
std::string number_in(const std::string& given, std::string_view kind) {
  const std::string text = trimmed(given);
  const char* const end = text.data() + text.size();
  Number number{};
  const auto [stop, fault] =
      std::from_chars(text.data() + (text.starts_with('+') ? 1 : 0), end, number);
  if (fault != std::errc() || stop != end) {
    throw std::runtime_error(fmt::format("expected {}, and not '{}'", kind, shown(given)));
  }
  return fmt::to_string(number);
}

std::string scalar_in(const std::string& given, Kind kind) {
  if (kind == Kind::integer) {
    return number_in<int>(given, "an integer of 32 bits");
  }
  if (kind == Kind::real) {
    return number_in<double>(given, "a real such as 2.5");
  }
  if (given.size() >= HEDDLE_FLOW_STRING_BYTES) {
    throw std::runtime_error(
        fmt::format("a string may have at most {} bytes", HEDDLE_FLOW_STRING_BYTES - 1));
  }
  return given;
}

void check_array(const fs::path& file, const Shape* shape) try {
  const std::uintmax_t size = fs::file_size(file);
  std::ifstream stream(file, std::ios::binary);
  const std::string bytes = arrays::read_npy_header(stream);
  const arrays::NpyHeader header = arrays::parse_npy_header(bytes);
  if (header.type_name != "float64") {
    throw std::runtime_error(
        fmt::format("it has the type {}, and must have float64", header.type_name));
  }
  if (shape != nullptr && header.shape != shape->extents()) {
    throw std::runtime_error(fmt::format("it has the shape {}, and is read as {}",
                                         arrays::tuple_of(header.shape),
                                         arrays::tuple_of(shape->extents())));
  }
  if (shape != nullptr && size - bytes.size() < shape->bytes()) {
    throw std::runtime_error("it is cut short");
  }
} catch (const fs::filesystem_error& fault) {
  throw std::runtime_error(
      fmt::format("cannot read {}: {}", file.native(), fault.code().message()));
} catch (const std::exception& fault) {
  throw std::runtime_error(
      fmt::format("cannot read {}: {}", file.native(), platform::cause_of(fault)));
}

/// The user's function may add to the name, so this takes every file that starts with it.
Digest digest_of_own(const fs::path& name) {
  if (fs::exists(name)) {
    return workflow::digest_of_value(name);
  }
  std::set<fs::path> files;
  std::error_code absent;
  for (const fs::directory_entry& entry : fs::directory_iterator(name.parent_path(), absent)) {
    if (entry.is_regular_file() &&
        entry.path().filename().native().starts_with(name.filename().native())) {
      files.insert(entry.path());
    }
  }
  if (files.empty()) {
    throw std::runtime_error("there is no file " + name.native());
  }
  Digest digest = 0;
  for (const fs::path& file : files) {
    digest = workflow::digest_of_file(file, digest);
  }
  return digest;
}

}  // namespace

std::string file_name_for(const Graph::Datum& datum) {
  return datum.name + (datum.application->kind == Kind::array ? ".npy" : "");
}

Inputs::Inputs(const Component& application, const std::vector<std::string>& given) {
  for (const std::string& one : given) {
    const std::size_t sign = one.find('=');
    std::string name = one.substr(0, sign);
    std::erase(name, ' ');
    const auto parameter =
        std::ranges::find(application.parameters, name.substr(0, name.find('[')), &Parameter::name);
    if (sign == std::string::npos) {
      throw std::invalid_argument(fmt::format("--in needs NAME=VALUE, and not '{}'", shown(one)));
    }
    if (parameter == application.parameters.end() || !reads(parameter->mode)) {
      throw std::invalid_argument(
          fmt::format("--in {}: the application has no such input", shown(name)));
    }
    if (!values_.emplace(name, one.substr(sign + 1)).second) {
      throw std::invalid_argument(fmt::format("--in {} is given twice", shown(name)));
    }
  }
}

bool Inputs::has(const Graph::Datum& datum) const {
  return values_.contains(datum.name) ||
         (!is_scalar(datum.application->kind) && values_.contains(datum.application->name));
}

Inputs::Input Inputs::take(const Graph::Datum& datum, const Shape* shape) {
  const Parameter& parameter = *datum.application;
  if (!has(datum)) {
    const bool takes_folder = parameter.is_collection && !is_scalar(parameter.kind);
    throw std::invalid_argument(
        fmt::format("the input {0} is missing; give --in '{0}={1}'{2}", datum.name,
                    is_scalar(parameter.kind) ? "VALUE" : "FILE",
                    takes_folder ? fmt::format(", or --in {}=FOLDER", parameter.name) : ""));
  }
  const std::string& key =
      *used_.insert(values_.contains(datum.name) ? datum.name : parameter.name).first;
  try {
    if (is_scalar(parameter.kind)) {
      const std::string text = scalar_in(values_.at(key), parameter.kind);
      return {text, workflow::digest_of(text)};
    }
    const fs::path given = fs::current_path() / values_.at(key);
    const fs::path file = key == datum.name ? given : given / file_name_for(datum);
    if (parameter.kind == Kind::own) {
      return {file, digest_of_own(file)};
    }
    check_array(file, shape);
    return {file, workflow::digest_of_file(file)};
  } catch (const std::runtime_error& fault) {
    throw std::invalid_argument(fmt::format("--in {}: {}", key, fault.what()));
  }
}

void Inputs::warn_of_unused() const {
  for (const auto& [name, value] : values_) {
    if (!used_.contains(name)) {
      fmt::print(stderr, "heddle: warning: no task reads --in {}\n", shown(name));
    }
  }
}

}  // namespace heddle::flow
