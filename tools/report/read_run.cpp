#include <fcntl.h>
#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>

#include <heddle/error.hpp>
#include <system_error>

#include "run.hpp"

namespace heddle::report {
namespace {

class MappedFile {
 public:
  explicit MappedFile(const std::filesystem::path& path) : size_(std::filesystem::file_size(path)) {
    const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
    if (descriptor >= 0 && size_ > 0) {
      start_ = mmap(nullptr, size_, PROT_READ, MAP_PRIVATE, descriptor, 0);
    }
    const int fault = errno;
    close(descriptor);
    if (descriptor < 0 || start_ == MAP_FAILED) {
      throw std::system_error(fault, std::generic_category());
    }
  }
  ~MappedFile() { munmap(start_, size_); }
  MappedFile(const MappedFile&) = delete;
  MappedFile& operator=(const MappedFile&) = delete;

  [[nodiscard]] std::span<const std::byte> bytes() const noexcept {
    return {static_cast<const std::byte*>(start_), size_};
  }

 private:
  std::size_t size_;
  void* start_ = nullptr;
};

}  // namespace

Run read_run(const std::filesystem::path& file, Accesses accesses) {
  try {
    return replay(MappedFile(file).bytes(), accesses);
  } catch (const std::system_error& fault) {
    throw error(fmt::format("cannot read {}: {}", file.native(), fault.code().message()));
  } catch (const std::invalid_argument& fault) {
    throw error(fmt::format("{}: {}", file.native(), fault.what()));
  }
}

}  // namespace heddle::report
