#include "language/text.hpp"

#include <algorithm>
#include <cctype>

#include "files/files.hpp"

namespace heddle::flow {
namespace {

constexpr std::uintmax_t most_file_bytes = std::uintmax_t{64} << 20U;

}  // namespace

Source Source::read(const fs::path& file) {
  if (std::error_code fault; fs::file_size(file, fault) > most_file_bytes && !fault) {
    throw Fault({file, 1, 1}, "a file may have at most 64 MiB");
  }
  return {file, files::read_whole(file)};
}

Source::Source(fs::path its_path, std::string_view bytes) : path(std::move(its_path)) {
  for (const char letter : files::as_text(bytes)) {
    if (letter == '\0') {
      throw Fault(place_of(text.size()), "this is not text; save the file as UTF-8");
    }
    text += letter;
    if (letter == '\n') {
      line_starts_.push_back(static_cast<std::uint32_t>(text.size()));
    }
  }
}

Place Source::place_of(std::size_t offset) const {
  const auto next = std::ranges::upper_bound(line_starts_, offset);
  return {path, static_cast<std::size_t>(next - line_starts_.begin()), offset - next[-1] + 1};
}

std::string Spot::file_and_line() const { return fmt::format("{}:{}", place().file, place().line); }

void Text::append(std::string_view more, std::size_t origin) {
  if (origins_.empty() || spot_at(letters_.size()).offset != origin) {
    origins_[letters_.size()] = origin;
  }
  letters_ += more;
}

void Text::append(const Text& other, std::size_t begin, std::size_t end) {
  while (begin < end) {
    const auto next_run = other.origins_.upper_bound(begin);
    const std::size_t past =
        next_run != other.origins_.end() ? std::min(next_run->first, end) : end;
    append(std::string_view(other.letters_).substr(begin, past - begin),
           other.spot_at(begin).offset);
    begin = past;
  }
}

Spot Text::spot_at(std::size_t position) const {
  if (origins_.empty()) {
    return start_;
  }
  const auto [first, origin] = *std::prev(origins_.upper_bound(position));
  return {start_.source, static_cast<std::uint32_t>(origin + position - first)};
}

bool is_word_letter(char letter) {
  return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_';
}

bool is_identifier(std::string_view word) {
  return !word.empty() && std::isdigit(static_cast<unsigned char>(word[0])) == 0 &&
         std::ranges::all_of(word, is_word_letter);
}

std::string trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t\n"), text.size()));
  return std::string(text.substr(0, text.find_last_not_of(" \t\n") + 1));
}

std::string shown(std::string_view text) {
  constexpr std::size_t longest = 200;
  std::string safe(text.substr(0, longest));
  std::ranges::replace_if(safe, [](unsigned char one) { return one < ' ' || one == 0x7f; }, '?');
  return text.size() > longest ? safe + "..." : safe;
}

}  // namespace heddle::flow
