// gzip, zstd and xz, which are known by their first bytes.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

namespace headlight::detail {

bool is_packed(std::string_view start);

// What `bytes` hold, or themselves if they are not compressed. Damage, or more than `max_bytes`, is an
// InputError; the size is known before any memory is taken for it.
std::string unpack(std::string bytes, const std::string& source, std::uint64_t max_bytes);

// Up to `size` bytes from the start of what compressed `bytes` hold.
std::string unpack_start(std::string_view bytes, const std::string& source, std::size_t size);

// The file's name in lower case, without an extension such as .gz.
std::string unpacked_name(const std::filesystem::path& path);

}  // namespace headlight::detail
