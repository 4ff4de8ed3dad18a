#include "files/draft.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <fstream>
#include <random>
#include <utility>

#include "files/files.hpp"

namespace heddle::files {

namespace fs = std::filesystem;

namespace {

/// It follows even a link to a file that does not exist yet.
fs::path behind_links(fs::path path) {
  for (int links = 0; links < 40 && fs::is_symlink(path); ++links) {
    path = path.parent_path() / fs::read_symlink(path);
  }
  return path;
}

std::error_code apply_to(const fs::path& path, int use, const auto& system_call) {
  const int file = open(path.c_str(), use | O_CLOEXEC);
  if (file < 0) {
    return last_error();
  }
  const std::error_code fault = system_call(file) == 0 ? std::error_code() : last_error();
  close(file);
  return fault;
}

}  // namespace

Draft::Draft(fs::path target) : target_(std::move(target)), path_(target_) {
  try {
    if (const fs::file_status old = fs::status(target_); !exists(old) || is_regular_file(old)) {
      create();
    }
  } catch (const fs::filesystem_error& fault) {
    throw file_error("write", target_, fault.code());
  }
}

void Draft::create() {
  final_ = behind_links(fs::absolute(target_));
  const fs::file_status old = fs::status(final_);
  if (exists(old) && access(final_.c_str(), W_OK) != 0) {
    throw file_error("write", target_);
  }
  path_ = final_.parent_path() / ("heddle-" + std::to_string(std::random_device{}()) + ".partial");
  const auto mode = exists(old) ? static_cast<mode_t>(old.permissions()) : mode_t{0666};
  const int file = open(path_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode | S_IWUSR);
  if (file < 0) {
    throw file_error("write", target_);
  }
  close(file);
}

Draft::~Draft() {
  if (!final_.empty()) {
    unlink(path_.c_str());
  }
}

void Draft::reserve(std::int64_t bytes) const {
  const std::error_code fault =
      apply_to(path_, O_WRONLY, [&](int file) { return fallocate(file, 0, 0, bytes); });
  if (fault && fault != std::errc::operation_not_supported) {
    throw file_error("write", target_, fault);
  }
}

void Draft::write(const std::function<void(std::ostream&)>& fill) const {
  std::ofstream stream(path_, std::ios::binary);
  if (stream) {
    fill(stream);
    stream.close();
  }
  if (!stream) {
    throw file_error("write", target_);
  }
}

void Draft::write(std::string_view contents) const {
  write([&](std::ostream& stream) { stream << contents; });
}

void Draft::publish(Durability durability) {
  if (final_.empty()) {
    return;
  }
  std::error_code fault =
      durability == Durability::on_disk ? flush_to_disk(path_) : std::error_code();
  std::error_code absent;
  if (const fs::file_status old = fs::status(final_, absent); !fault && exists(old)) {
    fs::permissions(path_, old.permissions(), fault);  // The umask may have taken some.
  }
  if (!fault) {
    fs::rename(path_, final_, fault);
  }
  if (fault) {
    throw file_error("write", target_, fault);
  }
  final_.clear();
}

void write_whole(const fs::path& file, std::string_view contents) {
  Draft draft(file);
  draft.write(contents);
  draft.publish(Durability::cached);
}

std::error_code flush_to_disk(const fs::path& path) { return apply_to(path, O_RDONLY, fsync); }

}  // namespace heddle::files
