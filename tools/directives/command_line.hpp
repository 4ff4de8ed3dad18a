// The arguments of `heddle cc`. Nearly all are the compiler's, and go to it in their order.
#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "unit.hpp"

namespace heddle::directives {

enum class Dialect { none, ompss, xmp };

struct Argument {
  enum class Role { option, source, other_input };

  Role role = Role::option;
  std::string name;                    // An input's path, or an option with no value.
  std::optional<std::string> value{};  // Of an option that takes one, however it is written.
  std::vector<std::string> words{};    // As it is written.
  Language language = Language::c;     // Of a source.
};

struct CommandLine {
  /// `driver` is "cc" or "c++". Throws std::runtime_error.
  CommandLine(const std::string& driver, std::span<const std::string> given);

  [[nodiscard]] bool has(std::initializer_list<std::string_view> options) const;
  [[nodiscard]] std::vector<std::string> values_of(std::string_view option) const;
  [[nodiscard]] bool has_inputs() const;
  [[nodiscard]] bool compiles() const { return !has({"-E", "-M", "-MM"}); }
  [[nodiscard]] bool links() const {
    return compiles() && !has({"-c", "-S", "-r", "-fsyntax-only", "-dc", "-ptx", "-lib"});
  }
  /// The options that change what the parser sees.
  [[nodiscard]] std::vector<std::string> parser_flags(Language language) const;

  Dialect dialect = Dialect::none;
  std::string compiler;
  std::optional<std::filesystem::path> keep_in;
  bool is_verbose = false;
  bool wants_help = false;
  std::vector<Argument> arguments;
  std::vector<std::filesystem::path> opencl_sources;

 private:
  bool take_own(const std::string& word);
  void add_input(const std::string& path, Language usual, const std::string& forced);
};

inline constexpr std::string_view usage = R"(usage: heddle {0} [--ompss | --xmp] [OPTION...] FILE...
Compiles and links as {0} does, with Heddle's headers and libraries. Other options go to the compiler.

  --ompss          translate OmpSs, spelled `omp` or `oss`; .cu and .cl files may be given too
  --xmp            translate XcalableMP's global view of C
  --compiler=PATH  GCC, Clang, nvcc or an MPI wrapper; by default {0}, and nvcc for .cu files
  --keep[=DIR]     keep the generated source, as NAME.heddle.c
  --verbose        print the compiler's commands
)";

}  // namespace heddle::directives
