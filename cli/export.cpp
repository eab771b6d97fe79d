#include "command.h"

#include <headlight/autograd/host.h>
#include <headlight/data/text.h>
#include <headlight/models/hub/hub.h>
#include <headlight/train/signals.h>

#include <fmt/format.h>

namespace headlight::cli {
namespace {

class Export : public Command {
  void declare(Flags& flags) override {
    flags.model(model_);
    flags.add("--out DIR", out_, "A new or empty folder").required = true;
    flags.threads();
  }

  void run() override {
    const auto opened = open_model(model_);
    const LoadedModel& model = *opened;
    const StopSignals signals;  // so that a signal leaves no half-written folder
    const std::string family = export_hub_model(out_, model);
    if (!model.tokenizer_error.empty()) send_note("The tokenizer was left out: " + model.tokenizer_error);
    if (model.examples && model.tokenizer) {
      const auto marker = [&](std::optional<Token> token) {
        return token ? model.tokenizer->display(*token) : "";
      };
      send_note("Other programs add no markers, so write a prompt as: " + marker(model.examples->bos) +
                " INPUT " + marker(model.examples->separator));
    }
    present(fmt::format("Wrote a {} model {} tokenizer to {}\n", family,
                        model.tokenizer ? "and its" : "without a", printable(out_.string())));
  }

  std::string model_;
  std::filesystem::path out_;
};

}  // namespace

CommandInfo export_command() {
  return {.name = "export",
          .make = make_command<Export>,
          .summary = "Write a model as a Hugging Face folder, in the family that has its architecture",
          .examples =
              "Example:\n"
              "  headlight export runs/toy --out toy-hf\n"
              "Then, in Python:\n"
              "  transformers.AutoModelForCausalLM.from_pretrained(\"toy-hf\")"};
}

}  // namespace headlight::cli
