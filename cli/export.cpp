#include "command.h"

#include <headlight/data/text.h>
#include <headlight/models/hub/hub.h>
#include <headlight/train/detail/signals.h>

#include <iostream>

namespace headlight::cli {
namespace {

class Export : public Command {
  void declare(Flags& flags) override {
    flags.model(model_);
    flags.add("--out DIR", out_, "A new or empty folder").required = true;
    flags.threads();
  }

  void run() override {
    const LoadedModel model = load_model(model_);
    const detail::StopSignals signals;  // so that a signal leaves no half-written folder
    const std::string family = export_hub_model(out_, model);
    if (!model.tokenizer_error.empty()) {
      std::cerr << "The tokenizer was left out: " << printable(model.tokenizer_error) << '\n';
    }
    std::cout << "Wrote a " << family << " model " << (model.tokenizer ? "and its" : "without a")
              << " tokenizer to " << printable(out_.string()) << '\n';
  }

  std::string model_;
  std::filesystem::path out_;
};

const Registration<Export> export_command(
    {.name = "export",
     .summary = "Write a model as a Hugging Face folder, in the GPT-2, Llama or GPT-NeoX family",
     .examples = "Example:\n"
                 "  headlight export runs/toy --out toy-hf\n"
                 "Then, in Python:\n"
                 "  transformers.AutoModelForCausalLM.from_pretrained(\"toy-hf\")"});

}  // namespace
}  // namespace headlight::cli
