#include <headlight/autograd/ops.h>
#include <headlight/inspect/evaluate.h>
#include <headlight/models/answer.h>
#include <headlight/models/settings.h>
#include <headlight/train/task.h>

#include <doctest/doctest.h>

#include "runs.h"

namespace headlight::testing {
namespace {

// Lists of one to three digits, with their reverses.
RunConfig reversing_config(const fs::path& file) {
  std::string table = "input,answer\n";
  for (int number = 1; number < 400; ++number) {
    std::string spaced;
    for (const char digit : std::to_string(number)) spaced += {digit, ' '};
    table.append(spaced).append(",").append(spaced.rbegin(), spaced.rend()).append("\n");
  }
  write_file(file, table);
  RunConfig config = preset("examples");
  config.data = file.string();
  config.model.d_model = 16;
  config.batch = 8;
  config.steps = 8;
  config.decay = Decay::none;
  config.probe_every = config.checkpoint_every = 4;
  return config;
}

TEST_CASE("a run on examples takes its shape from them, and resumes and forks to the same bits") {
  const ScratchFolder scratch;
  RunConfig config = reversing_config(scratch / "a.csv");
  train_quietly(scratch / "whole", config);
  const RunConfig stored = load_model_settings(scratch / "whole");
  CHECK(stored.model.context == 8);
  CHECK(stored.model.vocab == 13);

  config.steps = 4;
  train_quietly(scratch / "parts", config);
  Run::resume(scratch / "parts", {.quiet = true}, {{"steps", "8"}}).train();
  CHECK(same_weights(scratch / "whole", scratch / "parts"));
  train_quietly(scratch / "fork", fork_config(scratch / "whole/checkpoints/step-000004.h5"));
  CHECK(same_weights(scratch / "whole", scratch / "fork"));

  write_file(scratch / "b.csv", "input,answer\n1 2 3 4 5,5 4 3 2 1\n1 2,2 1\n");
  config = stored;
  apply_changes(config, {{"data", scratch / "b.csv"}});
  CHECK(Run(scratch / "other", config).config().model.context == 12);
}

TEST_CASE("a run on examples is measured with its file gone, and says that it cannot resume") {
  const ScratchFolder scratch;
  const LogLine last = train_quietly(scratch / "run", reversing_config(scratch / "a.csv")).last_probe;
  const auto resume = [&] { Run::resume(scratch / "run", {}, {{"steps", "9"}}); };
  write_file(scratch / "a.csv", read_file(scratch / "a.csv") + "1 1,2\n");
  CHECK(refuses(resume, {"a.csv", "is not what it was trained on"}));
  fs::remove(scratch / "a.csv");
  CHECK(refuses(resume, {"a.csv", "is missing"}));

  const LoadedModel model = load_model(scratch / "run");
  const Task task = training_task(model);
  CHECK(task.info().validation_rows == 40);
  const Evaluation evaluation = evaluate(*model.transformer, task);
  CHECK(evaluation.loss == doctest::Approx(last.val_loss.value_or(-1)));
  CHECK(evaluation.whole_accuracy == last.val_whole_accuracy);
  CHECK(parse_log(read_file(scratch / "run/log.jsonl")).back().val_whole_accuracy.has_value());
  CHECK(refuses([&] { task.batch(0, 0, 1); }, {"only its validation rows"}));
}

TEST_CASE("an answer stops at its end token, at the common length or at the context") {
  const ScratchFolder scratch;
  write_file(scratch / "a.csv", "input,answer\na b,x\nb a,x y z\nb b,y x\n");
  write_file(scratch / "b.csv", "input,answer\na b,x\n");
  RunConfig config = preset("examples");
  apply_changes(config, {{"data", scratch / "a.csv"},
                         {"validation", scratch / "b.csv"},
                         {"steps", "120"},
                         {"batch", "6"},
                         {"d_model", "16"},
                         {"lr", "0.02"},
                         {"warmup", "5"},
                         {"probe_every", "0"}});
  train_quietly(scratch / "run", config);
  const LoadedModel model = load_model(scratch / "run");
  for (const auto& row : {std::pair{"a b", "x"}, {"b a", "x y z"}, {"b b", "y x"}}) {
    const GeneratedAnswer answer = generate_answer(model, example_prompt(model, row.first));
    CHECK(answer.text == row.second);
    CHECK(answer.is_complete);
  }
  CHECK(refuses([&] { example_prompt(model, "a b a b a b"); }, {"8 tokens", "context of 7"}));

  config = preset("sort");
  config.steps = 0;
  train_quietly(scratch / "sort", config);
  const LoadedModel sorter = load_model(scratch / "sort");
  CHECK(generate_answer(sorter, example_prompt(sorter, "1 2 3 4 5 6")).tokens.size() == 6);
  const GeneratedAnswer cut = generate_answer(sorter, example_prompt(sorter, "1 2 3 4 5 6 7 8"));
  CHECK(cut.tokens.size() == 4);
  CHECK(!cut.is_complete);
}

TEST_CASE("a model of text is tuned on examples in its own tokens") {
  const ScratchFolder scratch;
  train_quietly(scratch / "text", tiny_text_config(scratch / "text.txt"));
  write_file(scratch / "a.csv", "input,answer\nline,1\nof,22\nthe,3\n");
  RunConfig config = preset("examples");
  apply_changes(config, {{"from", scratch / "text"}, {"data", scratch / "a.csv"}, {"steps", "2"}});
  train_quietly(scratch / "tuned", config);
  Run::resume(scratch / "tuned", {.quiet = true}, {{"steps", "3"}}).train();
  const LoadedModel model = load_model(scratch / "tuned");
  CHECK(model.config().context == 12);
  CHECK(model.require_tokenizer().decode(example_prompt(model, "café")) == "café\n");
}

TEST_CASE("a run keeps the validation rows of a program's own task, even under a built-in name") {
  const ScratchFolder scratch;
  const Task own({.name = "sort",
                  .vocabulary = 9,
                  .context = 5,
                  .validation_rows = 7,
                  .loss_levels = {{"guess/any", 2.25}},
                  .extras = {{"a/b", {2, 3}, DType::f64}}},
                 [](Random& random, Sequence row) {
                   for (Token& token : row.tokens) token = static_cast<Token>(random.below(9));
                   row.targets[2] = row.targets[3] = row.tokens[0];
                   row.answerable[3] = 0;
                   row.present[4] = static_cast<int>(random.below(2));
                   for (double& value : row.extra<double>("a/b")) value = random.normal();
                 });
  Run(scratch / "run", tiny_config(), {.task = own, .quiet = true}).train();
  const Task kept = training_task(load_model(scratch / "run"));
  const Batch expected = own.validation(100);
  const Batch found = kept.validation(100);
  for (Tensor Batch::*const part : {&Batch::tokens, &Batch::targets, &Batch::answers, &Batch::padding})
    CHECK(same_bits(found.*part, expected.*part));
  CHECK(same_bits(found.extra("a/b"), expected.extra("a/b")));
  CHECK(kept.info().loss_levels.at(0).loss == 2.25);

  CHECK(refuses([&] { Run::resume(scratch / "run", {}, {{"steps", "20"}}); }, {"only a program"}));
  CHECK(refuses([&] { Run(scratch / "fork", fork_config(scratch / "run/checkpoints/step-000004.h5")); },
                {"only a program"}));
  fs::remove(scratch / "run/kept_rows.h5");
  CHECK(refuses([&] { training_task(load_model(scratch / "run")); }, {"only a program"}));
}

TEST_CASE("the in-context score is measured on the same rows at the last step as before it") {
  const ScratchFolder scratch;
  RunConfig config = tiny_text_config(scratch / "text.txt");
  std::string text;
  for (Index i = 0; i < 6000; ++i) text += std::to_string(i * i * i);
  write_file(config.data, text);
  config.validation_share = 0.5;
  config.steps = 4;
  config.lr = 0;
  train_quietly(scratch / "run", config);
  const std::vector<LogLine> log = parse_log(read_file(scratch / "run/log.jsonl"));
  CHECK(log.back().val_targets > log.front().val_targets);
  CHECK(log.back().in_context_score.has_value());
  CHECK(log.back().in_context_score == log.front().in_context_score);
  CHECK(!log.back().val_whole_accuracy);
}

}  // namespace
}  // namespace headlight::testing
