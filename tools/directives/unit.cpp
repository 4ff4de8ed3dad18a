#include "unit.hpp"

#include <algorithm>
#include <cerrno>
#include <fstream>
#include <iterator>
#include <system_error>
#include <utility>

namespace heddle::directives {
namespace {

namespace fs = std::filesystem;

bool is_inside(const fs::path& path, const fs::path& folder) {
  return std::ranges::mismatch(folder, path).in1 == folder.end();
}

bool has_text(std::string_view contents, std::string_view text) {
  return contents.find(text) != std::string_view::npos;
}

/// As GCC would name the file.
std::string without_dot(const std::string& path) {
  return path.starts_with("./") ? without_dot(path.substr(2)) : path;
}

std::vector<CXFile> files_in(CXTranslationUnit unit) {
  std::vector<CXFile> all;
  const auto add = [](CXFile file, CXSourceLocation* /*stack*/, unsigned /*depth*/,
                      CXClientData list) {
    static_cast<std::vector<CXFile>*>(list)->push_back(file);
  };
  clang_getInclusions(unit, add, static_cast<void*>(&all));
  return all;
}

/// The parser's own complaint about one would not name the cause.
bool is_coarray(Spot spot) {
  const Tokens near = spot.file->tokens_from(spot.offset);
  return near.size() > 1 && near[0].text == ":" && near[1].text == "[";
}

}  // namespace

std::string read_file(const fs::path& path) {
  std::ifstream file(path, std::ios::binary);
  if (!file || fs::is_directory(path)) {
    throw std::system_error(file ? EISDIR : errno, std::generic_category(),
                            "cannot read " + path.string());
  }
  return {std::istreambuf_iterator<char>(file), {}};
}

void write_file(const fs::path& path, std::string_view contents) {
  std::ofstream file(path, std::ios::binary);
  if (!(file << contents << std::flush)) {
    throw std::system_error(errno, std::generic_category(), "cannot write " + path.string());
  }
}

Unit::Unit(Reading its_reading)
    : reading(std::move(its_reading)),
      index_(clang_createIndex(0, 0), clang_disposeIndex),
      parsed_(nullptr, clang_disposeTranslationUnit) {
  main_file_ = &open(reading.path, read_file(reading.path));
  do {
    parse();
  } while (!open_included_files());
  drop_skipped_text();
  tree_.emplace(parsed_.get(), [this](CXFile file) { return find(file); });
  read_messages();
}

SourceFile& Unit::open(const std::string& path, std::string_view contents) {
  SourceFile& file =
      files_.try_emplace(fs::weakly_canonical(path), path, contents, reading.is_directive)
          .first->second;
  reading.hide_foreign_syntax(file);
  return file;
}

void Unit::parse() {
  std::vector<CXUnsavedFile> texts;
  texts.reserve(files_.size());
  for (const auto& [path, file] : files_) {
    texts.push_back({file.path.c_str(), file.text_to_parse().data(), file.text_to_parse().size()});
  }
  std::vector<const char*> flags{"-Wno-everything", "-ferror-limit=0", "-fno-spell-checking",
                                 "-DHEDDLE_PROBE(...)=HEDDLE_PROBE_TEXT(__VA_ARGS__)",
                                 "-DHEDDLE_PROBE_TEXT(...)=#__VA_ARGS__"};
  std::ranges::transform(reading.flags, std::back_inserter(flags), &std::string::c_str);
  CXTranslationUnit made = nullptr;
  clang_parseTranslationUnit2(index_.get(), reading.path.c_str(), flags.data(),
                              static_cast<int>(flags.size()), texts.data(),
                              static_cast<unsigned>(texts.size()),
                              CXTranslationUnit_DetailedPreprocessingRecord, &made);
  parsed_.reset(made);
  if (made == nullptr) {
    throw std::runtime_error(fmt::format("libclang cannot parse {} with the flags {}", reading.path,
                                         fmt::join(reading.flags, " ")));
  }
}

bool Unit::is_users(const fs::path& path, std::string_view contents) const {
  const auto holds_it = [&](const fs::path& folder) { return is_inside(path, folder); };
  return std::ranges::none_of(reading.system_folders, holds_it) ||
         has_text(contents, "\n#pragma oss ") || has_text(contents, "\n#pragma xmp ") ||
         (has_text(contents, "\n#pragma omp task ") && !has_text(path.string(), "/c++/"));
}

bool Unit::open_included_files() {
  bool are_parsed = true;
  parsers_files_.clear();
  for (CXFile file : files_in(parsed_.get())) {
    const std::string path = without_dot(text_of(clang_getFileName(file)));
    const fs::path key = fs::weakly_canonical(path);
    std::size_t size = 0;
    const char* const bytes = clang_getFileContents(parsed_.get(), file, &size);
    if (!files_.contains(key) && bytes != nullptr && is_users(key, {bytes, size})) {
      are_parsed &= open(path, {bytes, size}).text_to_parse() == std::string_view(bytes, size);
    }
    if (const auto found = files_.find(key); found != files_.end()) {
      parsers_files_[file] = &found->second;
    }
  }
  return are_parsed;
}

/// The parser has a handle for each name of a file.
SourceFile* Unit::find(CXFile file) const {
  if (const auto found = parsers_files_.find(file);
      found != parsers_files_.end() || file == nullptr) {
    return file != nullptr ? found->second : nullptr;
  }
  const auto same = std::ranges::find_if(parsers_files_, [&](const auto& known) {
    return known.second != nullptr && clang_File_isEqual(known.first, file) != 0;
  });
  return parsers_files_[file] = same != parsers_files_.end() ? same->second : nullptr;
}

std::vector<SourceFile*> Unit::files() const {
  std::vector<SourceFile*> all;
  all.reserve(files_.size());
  for (auto& [path, file] : files_) {
    all.push_back(&file);
  }
  return all;
}

/// Only those of its first inclusion: a later one may skip all that the first has read.
void Unit::drop_skipped_text() {
  for (const auto& [handle, file] : parsers_files_) {
    CXSourceRangeList* const list = clang_getSkippedRanges(parsed_.get(), handle);
    std::vector<Span> skipped;
    for (const CXSourceRange range : std::span(list->ranges, list->count)) {
      unsigned begin = 0;
      unsigned end = 0;
      clang_getFileLocation(clang_getRangeStart(range), nullptr, nullptr, nullptr, &begin);
      clang_getFileLocation(clang_getRangeEnd(range), nullptr, nullptr, nullptr, &end);
      if (clang_equalLocations(clang_getRangeStart(range),
                               clang_getLocationForOffset(parsed_.get(), handle, begin)) != 0) {
        skipped.push_back({begin, end});
      }
    }
    clang_disposeSourceRangeList(list);
    file->drop(std::move(skipped));
  }
}

void Unit::read_messages() {
  for (unsigned number = 0; number < clang_getNumDiagnostics(parsed_.get()); ++number) {
    const std::unique_ptr<void, void (*)(CXDiagnostic)> diagnostic(
        clang_getDiagnostic(parsed_.get(), number), clang_disposeDiagnostic);
    const CXDiagnosticSeverity severity = clang_getDiagnosticSeverity(diagnostic.get());
    const std::string message = text_of(clang_getDiagnosticSpelling(diagnostic.get()));
    const Spot spot = tree_->use_of(clang_getDiagnosticLocation(diagnostic.get()));
    if (spot.file != nullptr && message.starts_with(probe_mark)) {
      activate(spot, std::string_view(message).substr(probe_mark.size()));
    } else if (severity == CXDiagnostic_Fatal) {
      throw Fault(text_of(
          clang_formatDiagnostic(diagnostic.get(), clang_defaultDiagnosticDisplayOptions())));
    } else if (severity == CXDiagnostic_Error && spot.file != nullptr && !is_in_device_code(spot)) {
      has_coarrays_ = has_coarrays_ || is_coarray(spot);
      const std::string cause =
          is_coarray(spot) ? "coarrays are not supported, only XcalableMP's global view" : message;
      errors_.add(spot.file->place_of(spot.offset).say("error", cause));
    }
  }
}

void Unit::activate(Spot spot, std::string_view text) {
  const auto after =
      std::ranges::upper_bound(spot.file->directives, spot.offset, {}, &Directive::begin);
  if (after == spot.file->directives.begin()) {
    return;
  }
  Directive& directive = after[-1];
  if (std::exchange(directive.is_active, true)) {
    directive.fail({},
                   "this directive's file is included more than once; give it an include guard");
  }
  directive.text = text;
  directives.push_back(&directive);
}

/// CUDA is parsed as C++, which lacks what kernels call. No directive can be there.
bool Unit::is_in_device_code(Spot spot) const {
  const Node* const function =
      tree_->position_of(*spot.file, spot.offset).within->enclosing(&Node::is_function);
  if (reading.language != Language::cuda || function == nullptr) {
    return false;
  }
  const Tokens before = spot.file->tokens_in(
      {0, function->children.empty() ? spot.offset : function->children.back()->span.begin});
  for (auto token = before.rbegin(); token != before.rend() && !is_one_of(token->text, {";", "}"});
       ++token) {
    if (is_one_of(token->text, {"__global__", "__device__"})) {
      return true;
    }
  }
  return false;
}

void Unit::require_no_errors() const { errors_.throw_if_any(); }

std::vector<Inclusion> Unit::inclusions() const {
  std::vector<CXCursor> lines;
  const auto gather = [](CXCursor cursor, CXCursor /*parent*/, CXClientData list) {
    if (cursor.kind == CXCursor_InclusionDirective) {
      static_cast<std::vector<CXCursor>*>(list)->push_back(cursor);
    }
    return CXChildVisit_Continue;
  };
  clang_visitChildren(tree_->root().cursor, gather, &lines);
  std::vector<Inclusion> all;
  for (const CXCursor line : lines) {
    const Spot spot = tree_->use_of(clang_getCursorLocation(line));
    SourceFile* const included = find(clang_getIncludedFile(line));
    if (spot.file != nullptr && included != nullptr) {
      const Tokens words = spot.file->tokens_from(spot.offset).subspan(2);
      const auto end = std::ranges::find(words, true, &Token::starts_line);
      all.push_back({spot.file, span_of({words.begin(), end}), included});
    }
  }
  return all;
}

}  // namespace heddle::directives
