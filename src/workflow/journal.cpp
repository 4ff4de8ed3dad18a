#include "workflow/journal.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <nlohmann/json.hpp>

#include "files/files.hpp"

namespace heddle::workflow {
namespace {

using Json = nlohmann::json;

constexpr std::string_view heading = "heddle journal ";
constexpr std::size_t checksum_length = 17;  // With the space after it.

/// JSON holds only UTF-8, and a string may be any bytes. So each stands for the letter of its
/// number.
std::vector<std::string> recoded(std::vector<std::string> texts, const char* from, const char* to) {
  for (std::string& text : texts) {
    if (std::ranges::any_of(text, [](unsigned char byte) { return byte > 0x7f; })) {
      text = files::recode(std::move(text), from, to);
    }
  }
  return texts;
}

std::string line_for(const Json& fact) {
  const std::string text = fact.dump(-1, ' ', false, Json::error_handler_t::replace);
  return in_hex(digest_of(text)) + ' ' + text + '\n';
}

bool is_intact(std::string_view line) {
  return line.size() > checksum_length &&
         line.starts_with(in_hex(digest_of(line.substr(checksum_length))));
}

void learn(Journal& journal, const Json& fact) {
  const auto& kind = fact.at(0).get_ref<const std::string&>();
  if (kind == "start") {
    journal.starts[fact.at(1)] = {fact.at(2), fact.at(3)};
    journal.running.emplace(fact.at(2), fact.at(1));
  } else if (kind == "end") {
    journal.ends[fact.at(1)] = {fact.at(2), fact.at(3), fact.at(4),
                                recoded(fact.at(5), "UTF-8", "LATIN1")};
    if (const auto start = journal.starts.find(fact.at(1)); start != journal.starts.end()) {
      journal.running.erase({start->second.time, start->first});
    }
  } else if (kind == "saved") {
    journal.saved[fact.at(1)] = fact.at(2);
  } else if (kind == "component") {
    journal.components[fact.at(1)] = {fact.at(2), fact.at(3)};
  }
}

}  // namespace

void JournalReader::check_heading(const std::string& line) const {
  if (!line.starts_with(heading)) {
    throw std::runtime_error(file_.native() + " is not a workflow's journal");
  }
  if (const std::string found = line.substr(heading.size());
      found != std::to_string(Journal::version)) {
    throw std::runtime_error(
        fmt::format("{} has the version {}, and this Heddle reads only {}; use a later release",
                    file_.native(), found, Journal::version));
  }
}

const Journal& JournalReader::catch_up() {
  std::ifstream stream(file_, std::ios::binary);
  stream.seekg(read_);
  // A line without its end is still being written, or was cut short.
  for (std::string line; std::getline(stream, line) && !stream.eof();) {
    if (read_ == 0) {
      check_heading(line);
    } else if (is_intact(line)) {
      learn(journal_, Json::parse(line.substr(checksum_length)));
    } else {
      ++journal_.damaged_lines;
    }
    read_ += std::ssize(line) + 1;
  }
  return journal_;
}

JournalWriter::JournalWriter(const std::filesystem::path& file)
    : descriptor_(open(file.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666)) {
  if (descriptor_ < 0) {
    throw std::system_error(errno, std::generic_category(), "cannot write " + file.native());
  }
  if (lseek(descriptor_, 0, SEEK_END) == 0) {
    unwritten_ = fmt::format("{}{}\n", heading, Journal::version);
  }
}

JournalWriter::~JournalWriter() { close(descriptor_); }

void JournalWriter::add(const std::string& name, const Journal::Component& component) {
  unwritten_ += line_for({"component", name, component.text, component.included});
}

void JournalWriter::add(Digest task, const Journal::Start& start) {
  unwritten_ += line_for({"start", task, start.time, start.ranks});
}

void JournalWriter::add(Digest task, const Journal::End& end) {
  unwritten_ += line_for({"end", task, end.time, end.computing, end.arguments,
                          recoded(end.scalars, "LATIN1", "UTF-8")});
}

void JournalWriter::add_saved(Digest value, Digest bytes) {
  unwritten_ += line_for({"saved", value, bytes});
}

std::error_code JournalWriter::flush() {
  while (!unwritten_.empty()) {
    const ssize_t written = write(descriptor_, unwritten_.data(), unwritten_.size());
    if (written < 0) {
      return {errno, std::generic_category()};
    }
    unwritten_.erase(0, static_cast<std::size_t>(written));
  }
  return {};
}

std::error_code JournalWriter::sync() {
  const std::error_code fault = flush();
  return fault || fdatasync(descriptor_) == 0 ? fault
                                              : std::error_code(errno, std::generic_category());
}

}  // namespace heddle::workflow
