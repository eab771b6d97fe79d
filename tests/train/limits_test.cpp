#include <doctest/doctest.h>
#include <headlight/inspect/detail/budget.h>

#include <csignal>

#include "runs.h"

namespace headlight::testing {
namespace {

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
  for (const char* name : {"induction", "tiny", "char", "char-fast", "grammar", "markov"}) {
    TransformerConfig model = preset(name).model;
    model.vocab = std::max<Index>(model.vocab, 1);  // 0 takes the task's
    const Tensor sample = tensor({4096 / model.context, model.context}, std::vector<Token>(4096));
    CHECK(detail::effects_cost(Transformer(model), {{sample}}) < detail::unasked_budget);
  }
}

}  // namespace
}  // namespace headlight::testing
