#include <doctest/doctest.h>
#include <fcntl.h>
#include <headlight/inspect/detail/budget.h>
#include <headlight/report/terminal.h>
#include <headlight/train/sweep/detail/jobs.h>
#include <unistd.h>

#include <csignal>

#include "runs.h"

namespace headlight::testing {
namespace {

// Points stderr at a file, or with no file closes it.
class RedirectedErrors {
 public:
  explicit RedirectedErrors(const fs::path& file = {}) {
    close(STDERR_FILENO);
    if (!file.empty()) dup2(open(file.c_str(), O_WRONLY | O_CREAT, 0600), STDERR_FILENO);
  }
  ~RedirectedErrors() {
    dup2(saved_, STDERR_FILENO);
    close(saved_);
  }
  RedirectedErrors(const RedirectedErrors&) = delete;
  RedirectedErrors& operator=(const RedirectedErrors&) = delete;

 private:
  int saved_ = dup(STDERR_FILENO);
};

TEST_CASE("a signal stops a probe or the closing analysis, and a resume makes up for it") {
  const ScratchFolder scratch;
  train_quietly(scratch / "whole", tiny_config());
  constexpr Index in_analysis = -1;
  for (const Index stop_at : {Index{0}, Index{4}, Index{12}, in_analysis}) {
    CAPTURE(stop_at);
    const fs::path folder = scratch / std::to_string(stop_at);
    {
      Index step = 0;
      Run run(folder, tiny_config(),
              {.callbacks = {[&](const Progress& p) { step = p.step; }}, .quiet = true});
      int signals = 0;
      const Hook hook = run.model().observe("hook_embed", [&](const Tensor& /*value*/) {
        const bool due = stop_at == in_analysis ? fs::exists(folder / "model.h5") : step == stop_at;
        if (due) signals += static_cast<int>(std::raise(SIGTERM) == 0);
      });
      const RunResult result = run.train();
      CHECK_FALSE(result.finished);
      CHECK(result.step == (stop_at == in_analysis ? 12 : stop_at));
      CHECK(signals <= 2);  // passes of the model since the first
    }
    CHECK_FALSE(fs::exists(folder / "report.html"));
    CHECK(Run::resume(folder, {.quiet = true}).train().finished);
    CHECK(same_log(folder, scratch / "whole"));
    for (const char* file : {"model.h5", "patterns.h5"})
      CHECK(read_file(folder / file) == read_file(scratch / "whole" / file));
    CHECK(fs::exists(folder / "report.html"));
  }
}

TEST_CASE("the presets can afford the effects of their heads") {
  for (const char* name : {"induction", "char", "char-fast", "grammar", "markov"}) {
    TransformerConfig model = preset(name).model;
    model.vocab = std::max<Index>(model.vocab, 1);  // 0 takes the task's
    const Tensor sample = tensor({4096 / model.context, model.context}, std::vector<Token>(4096));
    CHECK(detail::effects_cost(Transformer(model), {{sample}}) < detail::unasked_budget);
  }
}

TEST_CASE("a program with stderr closed gets a clean log") {
  const ScratchFolder scratch;
  train_quietly(scratch / "open", tiny_config());
  {
    const RedirectedErrors closed;
    Run(scratch / "closed", tiny_config()).train();
  }
  CHECK(same_log(scratch / "closed", scratch / "open"));
  CHECK(read_file(scratch / "closed/.lock").empty());
}

TEST_CASE("the status line shows the outermost work, once that has outlasted its patience") {
  const ScratchFolder scratch;
  const auto shown = [&](std::chrono::hours patience) {
    const fs::path file = scratch / std::to_string(patience.count());
    const RedirectedErrors errors(file);
    const HostScope host({.progress = detail::status_line(patience)});
    Work outer("outer", 4);
    outer.advance();
    Work("inner", 2).advance();
    return read_file(file);
  };
  CHECK(shown(std::chrono::hours(1)).empty());
  const std::string text = shown(std::chrono::hours(0));
  CHECK(text.starts_with("outer: 25% after "));
  CHECK_FALSE(contains(text, "inner"));
}

TEST_CASE("child processes add up their progress") {
  double share = 0;
  const HostScope host({.progress = [&](const Work* work) {
    if (work != nullptr) share = static_cast<double>(work->done()) / static_cast<double>(work->total());
  }});
  const auto job = [](std::size_t index, const detail::ShareReport& report) {
    report(0.25);
    report(index == 0 ? 1 : 0.5);
    return true;
  };
  detail::TrainingHost training(false);
  detail::run_in_children(training, 2, 2, job, [](std::size_t /*index*/, const std::string& /*death*/) {});
  CHECK(share == 0.75);
}

}  // namespace
}  // namespace headlight::testing
