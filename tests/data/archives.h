#pragma once

#include <archive.h>
#include <archive_entry.h>
#include <doctest/doctest.h>

#include <string>

namespace headlight::testing {

// `filter` is gzip, zstd or xz.
inline std::string packed(const std::string& contents, const char* filter) {
  std::string bytes(contents.size() + 4096, '\0');
  std::size_t used = 0;
  archive* writer = archive_write_new();
  REQUIRE(archive_write_add_filter_by_name(writer, filter) == ARCHIVE_OK);
  archive_write_set_format_raw(writer);
  archive_write_open_memory(writer, bytes.data(), bytes.size(), &used);
  archive_entry* entry = archive_entry_new();
  archive_entry_set_filetype(entry, AE_IFREG);
  archive_write_header(writer, entry);
  archive_write_data(writer, contents.data(), contents.size());
  archive_entry_free(entry);
  REQUIRE(archive_write_free(writer) == ARCHIVE_OK);
  bytes.resize(used);
  return bytes;
}

}  // namespace headlight::testing
