// Journals store these hashes, so they must never change.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

namespace heddle::workflow {

/// XXH3, of 64 bits.
using Digest = std::uint64_t;

/// `seed` is the digest of whatever came before.
[[nodiscard]] Digest digest_of(std::string_view text, Digest seed = 0) noexcept;
[[nodiscard]] Digest digest_of(std::uint64_t number, Digest seed) noexcept;

/// Throws std::system_error if it cannot be read.
[[nodiscard]] Digest digest_of_file(const std::filesystem::path& file, Digest seed = 0);

[[nodiscard]] std::string in_hex(Digest digest);

}  // namespace heddle::workflow
