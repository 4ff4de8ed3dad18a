// One source file with all that it includes.
#pragma once

#include <clang-c/Index.h>

#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "tree.hpp"

namespace heddle::directives {

enum class Language { c, cpp, cuda };

struct Reading {
  std::string path;
  Language language = Language::c;
  std::vector<std::string> flags;                       // For the parser.
  std::vector<std::filesystem::path> system_folders{};  // Their headers are seldom the user's.
  SourceFile::Filter is_directive{};
  std::function<void(SourceFile&)> hide_foreign_syntax{};  // Before a file is parsed.
};

struct Inclusion {
  SourceFile* from = nullptr;
  Span name;  // With its quotes or angle brackets.
  SourceFile* of = nullptr;
};

class Unit {
 public:
  explicit Unit(Reading its_reading);

  [[nodiscard]] SourceFile& main_file() const { return *main_file_; }
  [[nodiscard]] std::vector<SourceFile*> files() const;
  [[nodiscard]] const Tree& tree() const { return *tree_; }
  /// Among the user's files.
  [[nodiscard]] std::vector<Inclusion> inclusions() const;

  /// Throws Fault if the user's code has errors, since the tree may then lack statements.
  void require_no_errors() const;
  [[nodiscard]] bool has_coarrays() const { return has_coarrays_; }

  const Reading reading;
  /// Those that the preprocessor has reached, in its order.
  std::vector<Directive*> directives;

 private:
  SourceFile& open(const std::string& path, std::string_view contents);
  void parse();
  /// False if one of them has to be changed before it can be parsed.
  bool open_included_files();
  [[nodiscard]] bool is_users(const std::filesystem::path& path, std::string_view contents) const;
  [[nodiscard]] SourceFile* find(CXFile file) const;
  void drop_skipped_text();
  void read_messages();
  void activate(Spot spot, std::string_view text);
  [[nodiscard]] bool is_in_device_code(Spot spot) const;

  std::unique_ptr<void, void (*)(CXIndex)> index_;
  std::unique_ptr<CXTranslationUnitImpl, void (*)(CXTranslationUnit)> parsed_;
  mutable std::map<std::filesystem::path, SourceFile> files_;  // By canonical path.
  mutable std::map<CXFile, SourceFile*> parsers_files_;
  SourceFile* main_file_ = nullptr;
  std::optional<Tree> tree_;
  Faults errors_;
  bool has_coarrays_ = false;
};

/// Throws std::runtime_error with the path and the system's reason.
[[nodiscard]] std::string read_file(const std::filesystem::path& path);
void write_file(const std::filesystem::path& path, std::string_view contents);

}  // namespace heddle::directives
