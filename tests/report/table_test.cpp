#include <doctest/doctest.h>
#include <headlight/autograd/error.h>
#include <headlight/report/table.h>

namespace headlight::testing {
namespace {

TEST_CASE("a table aligns by a terminal's columns, escapes its cells, and drops what is empty") {
  Table table({"name", "unused", ">n"});
  table.add({"漢字", "", "1"});
  table.add({"a\nb", "", "200"});
  table.add({"é"});
  CHECK(table.text() == "  name    n\n  漢字    1\n  a\\nb  200\n  é\n");
  CHECK_THROWS_AS(table.add({"1", "2", "3", "4"}), InputError);

  Table bare({"", ">"});
  bare.add({"a", {"1", Style::bold}});
  CHECK(bare.text({.color = true}) == "  a  \x1b[1m1\x1b[0m\n");
  CHECK(shortened("漢字漢", 5) == "漢字…");
}

}  // namespace
}  // namespace headlight::testing
