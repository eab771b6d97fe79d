#include <sys/resource.h>

#include "process.h"

namespace headlight::testing {
namespace {

#ifndef HEADLIGHT_SANITIZE  // the sanitizers need far more address space
// A zstd frame with a window of 2^`window_bits` bytes, and blocks that each repeat one letter for 128 KiB.
std::string zstd_of_letters(int window_bits, int blocks) {
  std::string frame{'\x28', '\xB5', '\x2F', '\xFD', '\0', static_cast<char>((window_bits - 10) << 3)};
  for (int block = 1; block <= blocks; ++block) frame += {block == blocks ? '\3' : '\2', '\0', '\x10', 'a'};
  return frame;
}

TEST_CASE("an archive past the limit is refused by that limit, in less memory than it would fill") {
  using namespace std::string_literals;
  // 100 letters, with a dictionary of 1.5 GiB.
  const std::string wide_xz =
      "\xfd\x37\x7a\x58\x5a\x00\x00\x04\xe6\xd6\xb4\x46\x02\x00\x21\x01\x25\x00\x00\x00\x3b\x78\x7b\x41"
      "\xe0\x00\x63\x00\x06\x5d\x00\x30\xee\x9e\x00\x00\x00\x00\x00\x00\x33\x84\xf4\x6f\xe6\xfe\x8e\x45"
      "\x00\x01\x22\x64\x4a\x56\xeb\xcd\x1f\xb6\xf3\x7d\x01\x00\x00\x00\x00\x04\x59\x5a"s;
  const ScratchFolder scratch;
  for (const std::string& bytes : {zstd_of_letters(27, 1 << 15), zstd_of_letters(31, 1 << 15), wide_xz}) {
    write_file(scratch / "data", bytes);
    const Outcome outcome = headlight(
        Arguments{"train", "--threads", "1", "--data", scratch / "data", "--out", scratch / "run"} + tiny,
        [] {
          const rlimit cap{1'024'000'000, 1'024'000'000};
          setrlimit(RLIMIT_AS, &cap);
        });
    CHECK(outcome.status == 2);
    CHECK_MESSAGE(contains(outcome.err, "the limit for such a file is 1073741824 bytes"), outcome.err);
  }
}
#endif

TEST_CASE("a run says how it read its data, and eval takes the same flags") {
  const ScratchFolder scratch;
  fs::create_directory(scratch / "c");
  std::string table = "id;Body\n";
  for (int row = 0; row < 50; ++row) table += "1;caf\xE9 au lait\n";
  write_file(scratch / "c/menu.csv", table);
  write_file(scratch / "c/cover.png", "\x89PNG\r\n");
  const Arguments data{"--data", scratch / "c", "--field", "body", "--encoding", "windows-1252"};
  const Outcome trained =
      headlight(Arguments{"train", "--steps", "1", "--out", scratch / "run"} + data + tiny);
  CHECK(trained.status == 0);
  CHECK(contains(trained.err,
                 R"(read menu.csv as a table (column "Body", separator ";") in windows-1252: 649 tokens)"));
  CHECK(contains(trained.err, "passed over cover.png"));
  succeed(Arguments{"eval", scratch / "run"} + data);
  CHECK(contains(headlight({"eval", scratch / "run", "--encoding", "latin1"}).err, "need --data"));
}

}  // namespace
}  // namespace headlight::testing
