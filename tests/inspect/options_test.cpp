#include <headlight/data/files.h>
#include <headlight/data/tasks.h>
#include <headlight/nn/registry.h>
#include <headlight/report/json.h>
#include <headlight/train/analysis_options.h>
#include <headlight/train/report.h>
#include <headlight/train/run.h>

#include "models.h"
#include "support/checks.h"

namespace headlight::testing {
namespace {

TEST_CASE("a run, its report and its loaded model are analysed alike") {
  for (const char* name : {"induction", "markov", "grammar"}) {
    CAPTURE(name);
    const ScratchFolder folder;
    RunConfig config = preset(name);
    config.model.d_model = 16;
    config.model.context = 24;
    config.steps = 2;
    config.batch = 2;
    const std::string of_run = to_json(Run(folder / "run", config, {.quiet = true}).train().analysis);

    const LoadedModel model = load_model(folder / "run");
    const AnalysisOptions options = analysis_options(model, task_if_any(model));
    CHECK(to_json(analyze({model.module(), model.config()}, options)) == of_run);
    CHECK(to_json(write_model_report(folder / "again.html", model)) == of_run);
    CHECK(options.history.size() == 2);
    CHECK(options.input.batches.empty() == (config.task != "markov"));
  }
}

TEST_CASE("a report lists only the declared settings that its model uses") {
  const auto plain = [](const Tensor& x) { return x; };
  register_feed_forward("listed", plain, {{"used_here", 3, "A setting"}});
  register_feed_forward("unlisted", plain, {{"used_elsewhere", 3, "Another"}});
  const ScratchFolder folder;
  Run(folder / "run",
      {.model = {.context = 16, .d_model = 16, .feed_forward = "listed"}, .steps = 1, .batch = 2},
      {.quiet = true})
      .train();
  const std::string page = read_file(folder / "run/report.html");
  CHECK(contains(page, "used_here"));
  CHECK_FALSE(contains(page, "used_elsewhere"));
}

TEST_CASE("the options keep what was chosen") {
  const Task task = grammar_task();
  const Transformer model({.vocab = task.info().vocabulary, .context = task.info().context});
  CHECK(analysis_options(model, task).parsed.size() == task.info().parses.size());
  const AnalysisOptions options =
      analysis_options(model, task, {.input = sequence_probe(model.config(), {1, 2}, "mine")}, 1);
  CHECK(options.input.name == "mine");
  CHECK(options.parsed.empty());
  CHECK(options.validation.size() == 1);
  CHECK(analysis_options(model, std::nullopt).validation.empty());
}

}  // namespace
}  // namespace headlight::testing
