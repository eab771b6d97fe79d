#include <headlight/report/json.h>
#include <headlight/train/task.h>

#include <fmt/format.h>

#include "inspect_shared.h"

namespace headlight::cli {
namespace {

class Eval : public Command {
  void declare(Flags& flags) override {
    flags.model(model_);
    data_.declare(flags, "Text or tokens to measure on, whole (default: the run's validation set)");
    ablation_.declare(flags);
    flags.toggle("--json", json_, "Print JSON");
    flags.threads();
  }

  void run() override {
    data_.check();
    const LoadedModel model = load_model(model_);
    Transformer& transformer = *model.transformer;
    const std::vector<Head> heads = ablation_.heads(transformer);
    const Task task = data_.file ? data_.task(model) : training_task(model);

    const HeadMeans stand_ins = heads.empty() || ablation_.zero ? HeadMeans{} : means(model, task);
    std::optional<Evaluation> unablated;
    if (!heads.empty() && !json_) unablated = evaluate(transformer, task);
    const Ablation ablation(transformer, heads, stand_ins);
    const Evaluation evaluation = evaluate(transformer, task);
    if (unablated) fmt::print("Ablated: {} ({})\n\n", to_string(heads), ablation_.zero ? "zero" : "mean");
    fmt::print("{}", json_ ? to_json(evaluation) + "\n"
                           : evaluation_table(evaluation, unablated, display_options(model)));
  }

  HeadMeans means(const LoadedModel& model, const Task& measured) const {
    constexpr Index most_tokens = Index{1} << 18;
    const std::optional<Task> own = data_.file ? task_if_any(model) : measured;
    const Probe source = own ? validation_probe(*own, most_tokens)
                             : repeat_probe(model.transformer->config(), {.bos = model.bos});
    return head_means(*model.transformer, source.batches);
  }

  std::string model_;
  DataFlags data_;
  AblationFlags ablation_;
  bool json_ = false;
};

const Registration<Eval> eval_command({
    .name = "eval",
    .summary = "Measure a model's loss and accuracy, with or without some heads",
    .examples = "Examples:\n"
                "  headlight eval runs/toy\n"
                "  headlight eval runs/toy --ablate 0.2,1.0\n"
                "  headlight eval openai-community/gpt2 --data book.txt --json",
});

}  // namespace
}  // namespace headlight::cli
