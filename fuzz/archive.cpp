#include "support.h"

#include <headlight/data/detail/compression.h>
#include <headlight/data/detail/signatures.h>

// gzip, zstd and xz, then a named encoding.
void headlight::fuzz::read(std::string_view input) {
  constexpr std::size_t limit = 1 << 16;
  const std::string contents = detail::unpack(std::string(input), "input", limit);
  if (detail::is_packed(input)) {
    expect(contents.size() <= limit, "the contents are within the limit");
    expect(contents.starts_with(detail::unpack_start(input, "input", 100)), "the start is that of the whole");
  }
  const std::string encoding = contents.size() % 2 == 0 ? "shift_jis" : "windows-1252";
  const std::string text = decode_text(contents, "input", encoding);
  expect(is_utf8(text) && !detail::is_binary(contents, encoding), "what decodes is text");
}
