#include "array/files.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <heddle/error.hpp>
#include <system_error>

#include "array/mpi.hpp"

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

}  // namespace heddle::arrays
