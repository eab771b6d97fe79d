#include <doctest/doctest.h>
#include <headlight/autograd/ops.h>
#include <headlight/data/files.h>
#include <headlight/report/pattern_page.h>

#include <nlohmann/json.hpp>

#include "report/written_page.h"
#include "support/checks.h"

using namespace headlight;

namespace {

testing::Page pattern_page_of(const Tensor& patterns, const std::vector<std::string>& tokens = {"a", "b"},
                              const PatternPageOptions& options = {}) {
  const testing::ScratchFolder folder;
  write_pattern_page(folder / "patterns.html", patterns, tokens, options);
  return {read_file(folder / "patterns.html")};
}

void check_patterns_refused(const Tensor& patterns, const char* words,
                            const PatternPageOptions& options = {}) {
  const testing::ScratchFolder folder;
  CHECK_THROWS_WITH_AS(write_pattern_page(folder / "patterns.html", patterns, {"a", "b"}, options),
                       doctest::Contains(words), InputError);
  CHECK(std::filesystem::is_empty(folder.path()));
}

}  // namespace

TEST_CASE("a page of patterns holds each head's weights, in either precision and any layout") {
  for (const DType dtype : {DType::f32, DType::f64}) {
    const Tensor patterns = tensor({2, 2, 2}, {1, 0, 0.04, 0.96, 1, 0, 1, 0}, dtype);
    const auto data = pattern_page_of(patterns).data();
    CHECK(data["samples"][0]["frames"][0]["levels"] == "/wAz+v8A/wA=");  // 255 0 51 250, 255 0 255 0
    CHECK(data["head_titles"] == nlohmann::json{"0", "1"});
    CHECK(data["causal"] == true);
    CHECK(pattern_page_of(transpose(patterns, 1, 2)).data()["causal"] == false);
  }
}

TEST_CASE("one weight on a later key, in any head, makes a page of patterns not causal") {
  CHECK(pattern_page_of(tensor({2, 2, 2}, {1, 0, 0, 1, 0.99, 0.01, 0, 1})).data()["causal"] == false);
}

TEST_CASE("the tokens, names and title of a page of patterns stay text") {
  const auto page = pattern_page_of(zeros({2, 2, 2}), {"</script><script>", "\n\xff"},
                                    {.title = "<i>%%data%%", .head_names = {"<!--\x1b", "<!--\x1b"}});
  CHECK(page.data()["samples"][0]["tokens"] == nlohmann::json{"</script><script>", "\\n\\xff"});
  CHECK(page.data()["head_titles"] == nlohmann::json{"<!--\\x1b", "<!--\\x1b"});
  CHECK(page.between("<title>", " ·") == "&lt;i>%%data%%");
}

TEST_CASE("patterns that a page cannot show are refused with the cause and a remedy") {
  check_patterns_refused({}, "undefined");
  check_patterns_refused(zeros({2, 2}), "an axis of size 1");
  check_patterns_refused(zeros({1, 1, 2, 2}), "select one row of the batch");
  check_patterns_refused(zeros({1, 2, 3}), "[1, 2, 3], which is not square");
  check_patterns_refused(zeros({0, 2, 2}), "at least one head");
  check_patterns_refused(zeros({1, 2, 2}, DType::i32), "f32 or f64");
  check_patterns_refused(zeros({1, 3, 3}), "tokens is 2, but the patterns have 3");
  check_patterns_refused(zeros({2, 2, 2}), "head names is 1", {.title = "", .head_names = {"one"}});
  check_patterns_refused(tensor({1, 2, 2}, {1, 0, NAN, 0}), "nan at head 0, query 1, key 0");
  for (const double score : {-0.5, 1.5, -HUGE_VAL}) check_patterns_refused(full({1, 2, 2}, score), "softmax");
  for (const Shape& shape : {Shape{1025, 2, 2}, Shape{1, 1025, 1025}, Shape{17, 1024, 1024}}) {
    check_patterns_refused(zeros(shape), "at most 1024 heads, 1024 tokens and 16777216 weights");
  }
}

TEST_CASE("a page of patterns allows for rounding") {
  const auto data = pattern_page_of(tensor({1, 2, 2}, {1.00001, -1e-7, 0, 1})).data();
  CHECK(data["samples"][0]["frames"][0]["levels"] == "/wAA/w==");
}
