#include "archives.h"
#include "helpers.h"

#include <headlight/data/files.h>

namespace headlight::testing {
namespace {

TEST_CASE("a compressed file reads as its contents, whole or not at all") {
  const ScratchFolder folder;
  std::string text;
  for (int line = 0; line < 40; ++line) text += "line " + std::to_string(line * line) + "\n";
  for (const char* filter : {"gzip", "zstd", "xz"}) {
    const std::string name = filter;
    CAPTURE(name);
    const auto read = [&](const std::string& bytes) {
      return read_text_file(put(folder / "t", bytes), 1 << 20);
    };
    const std::string bytes = packed(text, filter);
    CHECK(read(bytes) == text);
    CHECK(read(bytes + packed("more", filter)) == text + "more");
    CHECK(read(packed("", filter)).empty());
    for (std::size_t size = 6; size < bytes.size(); ++size)
      CHECK_REFUSED(read(bytes.substr(0, size)), "cut off or damaged");
    CHECK_REFUSED(read(bytes + bytes.substr(0, 7)), "cut off or damaged");
    CHECK_REFUSED(read(packed(bytes, filter)), "compressed with");

    const std::string most(1 << 20, 'a');
    CHECK(read(packed(most, filter)) == most);
    CHECK_REFUSED(read(packed(most + "a", filter)), "the limit for such a file is 1048576 bytes");
  }
  std::string damaged = packed(text, "gzip");
  damaged[damaged.size() - 8] ^= 1;
  CHECK_REFUSED(read_text_file(put(folder / "t", damaged)), "checksum");
}

}  // namespace
}  // namespace headlight::testing
