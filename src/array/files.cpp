#include "array/files.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <heddle/error.hpp>
#include <random>
#include <system_error>

#include "array/mpi.hpp"
#include "platform/disk.hpp"

namespace heddle::arrays {
namespace {

namespace fs = std::filesystem;

void require_all(const MPI_Status& status, std::size_t bytes, const char* otherwise) {
  int moved = 0;
  MPI_Get_count(&status, MPI_BYTE, &moved);
  if (std::cmp_not_equal(moved, bytes)) {
    throw error(otherwise);
  }
}

/// A link keeps pointing at the file, even at one that does not exist yet.
fs::path behind_links(fs::path path) {
  for (int links = 0; links < 40 && fs::is_symlink(path); ++links) {
    path = path.parent_path() / fs::read_symlink(path);
  }
  return path;
}

}  // namespace

void throw_errno() { throw error(std::generic_category().message(errno)); }

/// MPI gets the descriptor's name. Open MPI 4 crashes on a path of over 240 bytes, and ROMIO takes
/// what comes before a colon for a kind of file system.
SharedFile::SharedFile(const fs::path& path, Use use) {
  const bool reads = use == Use::reading;
  descriptor_ = open(path.c_str(), (reads ? O_RDONLY : O_WRONLY) | O_CLOEXEC);
  if (descriptor_ < 0) {
    throw_errno();
  }
  const std::string name = "/proc/self/fd/" + std::to_string(descriptor_);
  const int code = MPI_File_open(MPI_COMM_SELF, name.c_str(),
                                 reads ? MPI_MODE_RDONLY : MPI_MODE_WRONLY, MPI_INFO_NULL, &file_);
  if (code != MPI_SUCCESS) {
    close(descriptor_);
  }
  check(code, "open it");
  MPI_File_set_errhandler(file_, MPI_ERRORS_RETURN);
}

SharedFile::~SharedFile() {
  MPI_File_close(&file_);
  close(descriptor_);
}

void SharedFile::read(std::int64_t offset, std::span<std::byte> bytes) {
  MPI_Status status;
  const auto count = static_cast<int>(bytes.size());
  check(MPI_File_read_at(file_, offset, bytes.data(), count, MPI_BYTE, &status), "read it");
  require_all(status, bytes.size(), "a part of it could not be read");
}

void SharedFile::write(std::int64_t offset, std::span<const std::byte> bytes) {
  MPI_Status status;
  const auto count = static_cast<int>(bytes.size());
  check(MPI_File_write_at(file_, offset, bytes.data(), count, MPI_BYTE, &status), "write it");
  require_all(status, bytes.size(), "a part of it could not be written; the disk may be full");
}

void SharedFile::flush() { check(MPI_File_sync(file_), "flush it"); }

Draft::Draft(const fs::path& target, std::int64_t size)
    : target_(behind_links(fs::absolute(target))) {
  const fs::file_status old = fs::status(target_);
  if (fs::exists(old) && !fs::is_regular_file(old)) {
    throw error("it exists, and is not an ordinary file");
  }
  if (fs::exists(old) && access(target_.c_str(), W_OK) != 0) {
    throw_errno();
  }
  const std::string name = "heddle-" + std::to_string(std::random_device{}()) + ".partial";
  const fs::path path = target_.parent_path() / name;
  const auto mode = fs::exists(old) ? static_cast<mode_t>(old.permissions()) : mode_t{0666};
  const int file = open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode | S_IWUSR);
  if (file < 0) {
    throw_errno();
  }
  const int fault = fallocate(file, 0, 0, size) == 0 ? 0 : errno;
  close(file);
  if (fault != 0 && fault != EOPNOTSUPP) {
    unlink(path.c_str());
    throw error(std::generic_category().message(fault));
  }
  path_ = path;
}

Draft::~Draft() {
  if (!path_.empty()) {
    unlink(path_.c_str());
  }
}

void Draft::commit(Durability durability) {
  if (durability == Durability::on_disk) {
    if (const std::error_code fault = platform::flush_to_disk(path_)) {
      throw error(fault.message());
    }
  }
  if (const fs::file_status old = fs::status(target_); fs::exists(old)) {
    fs::permissions(path_, old.permissions());  // The umask may have taken some.
  }
  fs::rename(path_, target_);
  path_.clear();
}

}  // namespace heddle::arrays
