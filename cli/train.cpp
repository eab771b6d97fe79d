#include "settings_flags.h"

#include <headlight/autograd/host.h>
#include <headlight/data/text.h>
#include <headlight/report/json.h>
#include <headlight/report/terminal.h>
#include <headlight/train/processes.h>
#include <headlight/train/run.h>

#include <fmt/format.h>

namespace headlight::cli {
namespace {

// The preset for examples is kept small so that its heads are easy to read, and some tasks need more.
std::string advice(const LogLine& last) {
  if (last.val_whole_accuracy.value_or(1) >= 0.9) return "";
  if (last.loss < last.val_loss.value_or(0) / 2)
    return "It does far better on its training examples than on held-out ones; more examples would help "
           "most.\n";
  return worded(
      "It has not learnt the task. Try more --steps, a feed-forward layer (--d-ff=256), --dropout=0, or "
      "more --layers.\n");
}

class Train : public Command {
  void declare(Flags& flags) override {
    options_ = own();
    settings_.declare_preset(flags);
    flags.add("--out DIR", out_, "The folder for a new run");
    flags.add("--resume DIR", resume_, "Continue this run; with --steps, extend it");
    flags.toggle("--overwrite", options_.overwrite, "Replace an earlier run in --out");
    flags.threads();
    flags.toggle("--profile", options_.profile, "Print the time and GFLOP/s of each op");
    flags.toggle("--quiet", options_.quiet, "Print no progress");
    settings_.declare(flags, own().task);
  }

  Run open() const {
    const TerminalScope terminal(options_.quiet);
    if (resume_.empty()) {
      if (out_.empty()) refuse("give --out=DIR for a new run, or --resume=DIR to continue one");
      return {out_, settings_.config(), options_};
    }
    if (settings_.has_base() || (options_.overwrite && !own().overwrite) ||
        (!out_.empty() && out_ != resume_)) {
      refuse(
          "--resume keeps the run's own folder and settings; to change those, start a new run with --fork");
    }
    return Run::resume(resume_, options_, settings_.changes());
  }

  void run() override {
    const std::filesystem::path folder = resume_.empty() ? out_ : resume_;
    Run training = open();
    const RunResult result = training.train();
    if (process_rank() != 0) return;
    if (!result.profile.empty()) present(result.profile + "\n");
    if (!result.finished) {
      throw Error(fmt::format("interrupted at step {}, which is saved; continue with `{}`", result.step,
                              spelled_command("train", {{"resume", folder.string()}})));
    }
    present([&] { return to_text(result, call() == nullptr && color_wanted(stdout)); },
            [&] { return to_json(result.analysis); }, false);
    if (call() == nullptr) present("report: " + printable((folder / "report.html").string()) + "\n");
    if (training.config().task == "examples") present(advice(result.last_probe));
  }

  SettingsFlags settings_;
  std::filesystem::path out_;
  std::filesystem::path resume_;
  RunOptions options_;
};

}  // namespace

CommandInfo train_command() {
  return {.name = "train",
          .make = make_command<Train>,
          .summary = "Train a transformer and log what each head learns",
          .examples = R"(Settings default to the preset's; a run's config.json lists them all.

Examples:
  headlight train --out runs/toy
  headlight train char --data book.txt --out runs/book
  headlight train examples --data sort.csv --out runs/sort
  headlight train --resume runs/toy --steps 2000
  headlight train --fork runs/toy/checkpoints/step-000200.h5 --ablate 0.2 --out runs/what-if
  headlight train --from openai-community/gpt2 --data book.txt --out runs/tuned)",
          .own_terminal = true};
}

}  // namespace headlight::cli
