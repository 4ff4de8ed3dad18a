#include "workflow/digest.hpp"

#include <fmt/format.h>
#include <xxhash.h>

#include <fstream>
#include <system_error>

namespace heddle::workflow {

Digest digest_of(std::string_view text, Digest seed) noexcept {
  return XXH3_64bits_withSeed(text.data(), text.size(), seed);
}

Digest digest_of(std::uint64_t number, Digest seed) noexcept {
  return XXH3_64bits_withSeed(&number, sizeof number, seed);
}

Digest digest_of_file(const std::filesystem::path& file, Digest seed) {
  std::ifstream stream(file, std::ios::binary);
  std::string block(std::size_t{1} << 16U, '\0');
  while (stream) {
    stream.read(block.data(), std::ssize(block));
    seed = digest_of({block.data(), static_cast<std::size_t>(stream.gcount())}, seed);
  }
  if (!stream.eof()) {
    throw std::system_error(errno, std::generic_category(), "cannot read " + file.native());
  }
  return seed;
}

std::string in_hex(Digest digest) { return fmt::format("{:016x}", digest); }

}  // namespace heddle::workflow
