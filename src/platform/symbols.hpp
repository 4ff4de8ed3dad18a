// From addresses to the names and lines that a user would know.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>

namespace heddle::platform {

/// An address in a form that outlasts the process.
struct Spot {
  std::string module;       // The executable or library. Empty if it lies in none.
  std::uint64_t stamp = 0;  // Changes when that file does.
  std::uint64_t offset = 0;
};

[[nodiscard]] Spot spot_of(std::uintptr_t address);

/// What the linker recorded of the file that holds that code. Empty if it recorded nothing.
[[nodiscard]] std::string build_id_at(std::uintptr_t address);

struct SourceLine {
  std::string file;  // Empty without debug information.
  int line = 0;
};

struct CodeName {
  std::string symbol;  // Never empty.
  SourceLine source;

  /// As in "solve (main.cpp:12)".
  [[nodiscard]] std::string with_line() const;
};

/// One file's symbols and lines.
class DebugInfo {
 public:
  /// Null without libdw, or if the file cannot be read.
  static std::unique_ptr<DebugInfo> open(const std::string& path);
  virtual ~DebugInfo() = default;

  /// As the linker spells it. Empty if there is none.
  virtual std::string symbol_at(std::uint64_t offset) = 0;
  /// These two pass over lines of Heddle's headers and the system's.
  virtual SourceLine first_line_of(std::uint64_t function) = 0;
  virtual SourceLine line_of_call(std::uint64_t return_address) = 0;
};

/// Keeps the files that it has opened.
class Symbols {
 public:
  /// `code` is what a task, loop or region runs. `caller`, if known, is where it was created.
  CodeName name(const Spot& code, const Spot& caller = {});
  /// The global variable at that spot, if any.
  std::string variable_at(const Spot& data);

 private:
  DebugInfo* debug_info_for(const Spot& spot);

  std::map<std::string, std::unique_ptr<DebugInfo>> files_;
};

/// Demangles a symbol, and leaves out parameters, template arguments and Heddle's own wrappers.
[[nodiscard]] std::string short_name(const std::string& symbol);

}  // namespace heddle::platform
