#include "platform/trace_file.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <heddle/error.hpp>
#include <system_error>
#include <tuple>
#include <utility>

#include "platform/errors.hpp"
#include "platform/trace_format.hpp"

namespace heddle::platform::trace {

namespace {

std::pair<dev_t, ino_t> identity_of(int descriptor) noexcept {
  const int programs_errno = errno;
  struct stat status{};
  fstat(descriptor, &status);
  errno = programs_errno;
  return {status.st_dev, status.st_ino};
}

}  // namespace

File::File(std::string path) : path_(std::move(path)) {
  create();
  if (flock(descriptor_, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    close();
    path_ += "." + std::to_string(getpid());
    create();
    warn("another process has the trace file, so this one's is " + path_);
  }
  std::ignore = ftruncate(descriptor_, 0);  // A device cannot be emptied, and need not be.
  rlimit limit{};
  getrlimit(RLIMIT_FSIZE, &limit);
  room_ = limit.rlim_cur;
  const FileHeader header;
  write(std::as_bytes(std::span(&header, 1)));
}

void File::create() {
  descriptor_ = ::open(path_.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
  if (descriptor_ < 0) {
    throw error("HEDDLE_TRACE: cannot create " + path_ + ": " +
                std::generic_category().message(errno));
  }
  // A program that closes all its descriptors gets the low numbers again for files of its own.
  if (const int high = fcntl(descriptor_, F_DUPFD_CLOEXEC, 500); high >= 0) {
    ::close(std::exchange(descriptor_, high));
  }
  identity_ = identity_of(descriptor_);
}

void File::write_block(std::uint32_t stream, std::span<const std::byte> events) noexcept {
  if (is_open() && identity_of(descriptor_) != identity_) {
    warn("the trace stops here, since the program has closed its descriptor for " + path_);
    descriptor_ = -1;
  }
  BlockHeader header{.length = static_cast<std::uint32_t>(events.size()),
                     .stream = stream,
                     .events_sum = checksum(events)};
  header.header_sum = sum_of_fields(header);
  write(std::as_bytes(std::span(&header, 1)));
  write(events);
}

void File::write(std::span<const std::byte> bytes) noexcept {
  const int programs_errno = errno;
  while (is_open() && !bytes.empty()) {
    errno = EFBIG;
    const ssize_t written =
        bytes.size() <= room_ ? ::write(descriptor_, bytes.data(), bytes.size()) : -1;
    if (written >= 0) {
      bytes = bytes.subspan(static_cast<std::size_t>(written));
      room_ -= static_cast<std::size_t>(written);
    } else if (errno != EINTR) {
      warn("the trace stops here, and the program goes on: cannot write " + path_ + ": " +
           std::generic_category().message(errno));
      close();
    }
  }
  errno = programs_errno;
}

void File::close() noexcept {
  if (is_open() && identity_of(descriptor_) == identity_) {
    ::close(descriptor_);
  }
  descriptor_ = -1;
}

}  // namespace heddle::platform::trace
