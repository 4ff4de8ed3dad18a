#include "workflow/notes.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <sstream>

namespace heddle::workflow {
namespace {

constexpr std::string_view note_mark = "heddle-flow-note:";

}  // namespace

std::optional<Note> Note::found_in(std::string_view line) {
  const std::size_t start = line.find(note_mark);
  if (start == std::string_view::npos) {
    return std::nullopt;
  }
  std::istringstream words{std::string(line.substr(start + note_mark.size()))};
  Note note;
  int gravity = 0;
  std::getline(words >> gravity >> note.task >> note.member >> std::ws, note.text);
  note.gravity = static_cast<Gravity>(gravity);
  return note;
}

void Note::send(int descriptor) const {
  std::string line =
      fmt::format("{} {} {} {} {}", note_mark, static_cast<int>(gravity), task, member, text);
  std::ranges::replace(line, '\n', ' ');
  line += '\n';
  [[maybe_unused]] const ssize_t written = write(descriptor, line.data(), line.size());
}

}  // namespace heddle::workflow
