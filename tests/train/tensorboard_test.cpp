#include <headlight/data/files.h>
#include <headlight/train/tensorboard.h>

#include <doctest/doctest.h>

#include "support/checks.h"

using namespace headlight;
using namespace std::string_literals;
namespace fs = std::filesystem;

TEST_CASE("an event file holds a version record and then the scalars, and replaces an earlier writer's") {
  const testing::ScratchFolder folder;
  TensorBoardWriter(folder / "events").add_scalar("earlier", 1, 1);
  write_file(folder / "events/events.out.tfevents.1.other", "another program's");
  TensorBoardWriter writer(folder / "events");
  writer.add_scalar("loss", 1.5, 300);
  writer.flush();
  CHECK(fs::remove(folder / "events/events.out.tfevents.1.other"));

  const std::vector<fs::path> files(fs::directory_iterator(folder / "events"), {});
  REQUIRE(files.size() == 1);
  const std::string bytes = read_file(files[0]);
  // A record is a length of 8 bytes, its checksum of 4, the event, which starts with 9 of time, and 4 more.
  REQUIRE(bytes.size() == (16 + 26) + (16 + 27));
  CHECK(bytes.substr(0, 12) == "\x1a\x00\x00\x00\x00\x00\x00\x00\x12\x9b\xd8\x2d"s);  // from TensorBoard
  CHECK(bytes.substr(12 + 9, 17) == "\x10\x00\x1a\x0d"s + "brain.Event:2");
  CHECK(bytes.substr(42 + 12 + 9, 18) == "\x10\xac\x02\x2a\x0d\x0a\x0b\x0a\x04loss\x15\x00\x00\xc0\x3f"s);
}

TEST_CASE("a folder that cannot be made is an error") {
  const testing::ScratchFolder folder;
  write_file(folder / "file", "");
  CHECK_THROWS_WITH_AS(TensorBoardWriter(folder / "file/events"), doctest::Contains("cannot write"), Error);
}
