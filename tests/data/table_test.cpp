#include "helpers.h"

#include <headlight/data/detail/table.h>

namespace headlight::testing {
namespace {

using Texts = std::vector<std::string>;

Texts column_of(const std::string& text, const std::string& name = "text") {
  Texts cells;
  for (const detail::CsvRow& row : detail::read_table(text, "t.csv", {name}).rows)
    cells.push_back(row.cells[0]);
  return cells;
}

TEST_CASE("a table gives the named columns in the order asked for, with the line of each row") {
  const detail::CsvTable table = detail::read_table("Survey\n\nid;Answer;PROMPT\n1;\"a\n\nb\";p\n;;\n\n2;c;q",
                                                    "t", {"prompt", "answer"});
  CHECK(table.names == Texts{"PROMPT", "Answer"});
  CHECK(table.separator == ';');
  CHECK(table.header_line == 3);
  REQUIRE(table.rows.size() == 2);
  CHECK(table.rows[0].cells == Texts{"p", "a\n\nb"});
  CHECK(table.rows[0].line == 4);
  CHECK(table.rows[1].cells == Texts{"q", "c"});
  CHECK(table.rows[1].line == 9);
  CHECK(table.first_short_line == 0);
}

TEST_CASE("a table reads the same however a spreadsheet or a person saved it") {
  for (const char* text : {
           "id,text\n1,\"a, b; c\"\n2,\"5\"\" disk\"\n",
           "id;Text\n1;\"a, b; c\"\n2;5\" disk",
           "TEXT\tid\na, b; c\t1\n\"5\"\" disk\"\t2\n",
           "\"id\",\"text\"\n\"1\",\"a, b; c\"\n\"2\",\"5\"\" disk\"\n",
           "sep=|\nid|text\n1|a, b; c\n2|5\" disk\n",
           "\"sep=;\"\nid;text\n1;\"a, b; c\"\n2;5\" disk\n",
           "id, \"text\"\n1, \"a, b; c\"\n2, 5\" disk\n",
           "Reviews, March\nid,text\n1,\"a, b; c\"\n2,5\" disk\n",
           "Text,,\nMade by,Ann,today\n,,\n,id,text\n,1,\"a, b; c\"\n,,\n  \n,2,5\" disk\n",
           "id,text,\n1,\"a, b; c\",\nid,text,\n2,5\" disk,,\n",
           "text\na, b; c\n\n5\" disk\n",
           "My reviews\ntext\n\"a, b; c\"\n5\" disk\n",
       }) {
    CAPTURE(text);
    CHECK(column_of(text) == Texts{"a, b; c", "5\" disk"});
  }
  CHECK(column_of("id,text\n1, spaces are data \n") == Texts{" spaces are data "});
  CHECK(column_of("id,ÜBERSETZUNG\n1,a\n", "übersetzung") == Texts{"a"});
  CHECK(column_of("text\nwell, hello\nimage, text, video\n") == Texts{"well, hello", "image, text, video"});
  CHECK_FALSE(detail::has_columns("It reads these:\nimage, text, video\n\ntext\n", {"text"}));
  CHECK(column_of("Text,text\na,b\n") == Texts{"b"});
  CHECK(column_of("id\ttext\n1\t\"No,\" he said\n2\t\"Yes\"\n") == Texts{"\"No,\" he said", "\"Yes\""});
}

TEST_CASE("a missing column is answered with the table's columns") {
  CHECK_REFUSED(column_of("id,text\n1,a\n", "nonsense"),
                R"(no column "nonsense"; its columns are "id", "text")");
  CHECK_REFUSED(column_of("A title\nid;body\n1;a, b, c\n2;d\n"), R"(its columns are "id", "body")");
  CHECK_REFUSED(column_of("kind,body\nimage,a\ntext,b\nimage,c\n"), R"(its columns are "kind", "body")");
  CHECK_REFUSED(column_of("body\none\ntwo, three\nfour\n"), R"(its columns are "body".)");
  CHECK_REFUSED(column_of("text,text\na,b\n"), "line 1: 2 columns are named \"text\"");
}

TEST_CASE("a malformed table names its line") {
  const std::string start = "id,text\n1,\"two\nlines\"\n";
  CHECK_REFUSED(column_of(start + "2,\"cut\noff"),
                "t.csv line 4: a quote opens in this row and never closes");
  CHECK_REFUSED(column_of("id\ttext\n1\t\"cut"), "line 2: a quote opens");
  CHECK_REFUSED(column_of("\"id,text\n"), "line 1: a quote opens");
  CHECK_REFUSED(column_of(start + "2,\"No,\" he said\n"), "line 4: a quoted cell");
  CHECK_REFUSED(column_of(start + "2,a, b\n"), "line 4: the row has 3 cells, but the header has 2");
  CHECK_REFUSED(column_of(start + std::string(200'000, ',')),
                "line 4: the row has more cells than the limit");
  CHECK(detail::read_table(start + "2\n3,c\n", "t", {"text"}).first_short_line == 4);
}

}  // namespace
}  // namespace headlight::testing
