#include <headlight/report/json.h>
#include <headlight/train/analysis_options.h>
#include <headlight/train/metrics.h>
#include <headlight/train/run.h>
#include <headlight/train/task.h>

#include <fmt/format.h>

#include "analysis_flags.h"

namespace headlight::cli {
namespace {

class Eval : public Command {
  void declare(Flags& flags) override {
    flags.model(model_);
    data_.declare(flags, "Text, tokens or examples to measure on, whole (default: the run's validation set)");
    ablation_.declare(flags);
    flags.toggle("--json", json_, "Print JSON");
    flags.threads();
  }

  void run() override {
    data_.check();
    const auto opened = open_model(model_);
    const LoadedModel& model = *opened;
    const ModelView view(model.module(), model.config());
    const std::vector<Head> heads = ablation_.heads(view);
    const Task task = data_.file ? data_.task(model) : training_task(model, own().task);

    const HeadMeans stand_ins = heads.empty() || ablation_.zero ? HeadMeans{} : means(model, view, task);
    std::optional<Evaluation> unablated;
    if (!heads.empty() && !json_) unablated = measure(model, view, task);
    const Ablation ablation(view, heads, stand_ins);
    const Evaluation evaluation = measure(model, view, task);
    if (unablated)
      present(fmt::format("Ablated: {} ({})\n\n", to_string(heads), ablation_.zero ? "zero" : "mean"));
    present([&] { return evaluation_table(evaluation, unablated, display_options(model, call())); },
            [&] { return to_json(evaluation); }, json_);
  }

  Evaluation measure(const LoadedModel& model, const ModelView& view, const Task& task) const {
    constexpr Index most_tokens = Index{1} << 20;
    Evaluation evaluation = evaluate(view, task);
    if (!own().step.objective && own().metrics.empty()) return evaluation;
    const RunConfig config = model.run.value_or(RunConfig{.model = model.config()});
    evaluation.values =
        measure_metrics(own(), validation_probe(task, most_tokens).batches, {config, model.step, view});
    return evaluation;
  }

  HeadMeans means(const LoadedModel& model, const ModelView& view, const Task& measured) const {
    constexpr Index most_tokens = Index{1} << 18;
    const std::optional<Task> trained_on = data_.file ? task_if_any(model, own().task) : measured;
    const Probe source = trained_on ? validation_probe(*trained_on, most_tokens)
                                    : repeat_probe(model.config(), {.bos = model.bos});
    return head_means(view, source.batches);
  }

  std::string model_;
  DataFlags data_;
  AblationFlags ablation_;
  bool json_ = false;
};

}  // namespace

CommandInfo eval_command() {
  return {.name = "eval",
          .make = make_command<Eval>,
          .summary = "Measure a model's loss and accuracy, with or without some heads",
          .examples =
              "Examples:\n"
              "  headlight eval runs/toy\n"
              "  headlight eval runs/toy --ablate 0.2,1.0\n"
              "  headlight eval openai-community/gpt2 --data book.txt --json"};
}

}  // namespace headlight::cli
