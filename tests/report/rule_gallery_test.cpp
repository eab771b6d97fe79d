#include <doctest/doctest.h>
#include <headlight/report/detail/rule_lead.h>

#include <numeric>

#include "inspect/models.h"

using namespace headlight;

namespace {

// The handmade circuit on 200 repeats. In every 25th row the last target is one that it cannot get.
Batch rows_with_slips(const Transformer& model) {
  Batch batch = repeat_probe(model.config(), {.bos = 0, .periods = {6}, .sequences = 200}).batches.front();
  batch.targets = batch.answers = clone(batch.targets);
  for (Index row = 0; row < 200; row += 25) select(select(batch.targets, 0, row), 0, 11).fill(0);
  return batch;
}

Analysis analysis_on(const Transformer& model, const Batch& batch) {
  return analyze(model, {.parts = AnalysisParts{.loss = true, .rules = true}, .validation = {batch}});
}

}  // namespace

TEST_CASE("the gallery keeps the wrong rows, and has each head's pattern beside its rule's") {
  const auto model = testing::handmade_model();
  const detail::RuleGallery gallery =
      detail::rule_gallery(*model, analysis_on(*model, rows_with_slips(*model)));
  CHECK(gallery.held_out == 100);
  CHECK(gallery.wrong == 4);
  CHECK(gallery.rows.size() == 48);
  CHECK(std::ranges::count_if(gallery.rows, &detail::GalleryRow::is_wrong) == 4);

  constexpr std::size_t side = 13;
  const detail::GalleryRow& row = gallery.rows.front();
  REQUIRE(row.levels.size() == 6 * 2 * side * side);
  const auto level = [&](std::size_t head, std::size_t of_rule, std::size_t query, std::size_t key) {
    return row.levels[((2 * head + of_rule) * side + query) * side + key];
  };
  for (const std::size_t of_rule : {0, 1}) {
    CHECK(level(1, of_rule, 9, 8) == 255);  // the shift head
    CHECK(level(5, of_rule, 9, 4) == 255);  // the induction head
    CHECK(level(5, of_rule, 9, 8) == 0);
  }
}

TEST_CASE("mistakes are counted and shown on all the questions, though the rules' rows have none") {
  const auto model = testing::handmade_model();
  const Batch slips = rows_with_slips(*model);
  const Analysis analysis = analysis_on(*model, slips.rows(1, 25));
  REQUIRE(detail::rule_gallery(*model, analysis).wrong == 0);
  const detail::RuleGallery gallery = detail::rule_gallery(*model, analysis, {slips});
  CHECK(gallery.held_out == 200);
  CHECK(std::ranges::count_if(gallery.rows, &detail::GalleryRow::is_wrong) == 8);
  CHECK(detail::rule_finding(analysis, gallery, {})->headline.starts_with("This model gets 96% "));
}

TEST_CASE("the page leads with the accuracy, which it never rounds up, and the explained heads' rules") {
  const auto model = testing::handmade_model();
  const Analysis analysis = analysis_on(*model, rows_with_slips(*model));
  const detail::Finding finding = detail::rule_finding(analysis, {}, {}).value();
  CHECK(finding.headline ==
        "This model gets 96% of the answers right, and rules explain the 2 heads that it needs");
  // On rows of one period, induction and a fixed offset are the same rule, and the plainer words win.
  CHECK(finding.summary ==
        "Head 0.1 attends to the token one place back. Head 1.2 attends to the token 5 places back. "
        "Of 1000 answer tokens, it gets 99.2% right.");
  CHECK_FALSE(detail::rule_finding(analyze(*model, {.probes = {.bos = 0}}), {}, {}));  // its circuit leads
}

TEST_CASE("the row that is recorded through training has no padding") {
  const Task task({.name = "short", .vocabulary = 9, .context = 5, .validation_rows = 1},
                  [](Random&, Sequence row) {
                    std::iota(row.tokens.begin(), row.tokens.end(), 1);
                    row.present[0] = row.present[4] = 0;
                  });
  CHECK(PatternHistory({.vocab = 9, .context = 5}, task).tokens() == std::vector<Token>{2, 3, 4});
}
