#include "settings_flags.h"

#include <headlight/autograd/host.h>
#include <headlight/data/text.h>
#include <headlight/report/terminal.h>
#include <headlight/train/processes.h>
#include <headlight/train/sweep.h>

#include <fmt/format.h>

#include <algorithm>

namespace headlight::cli {
namespace {

class SweepCommand : public Command {
  void declare(Flags& flags) override {
    options_.run = own();
    settings_.declare_preset(flags);
    flags.add("--out DIR", out_, "The sweep's folder; the same command again does what is left");
    flags.add({.name = "--vary KEY=A,B,C",
               .help = "A setting and its values, or a range such as seed=1..20; repeat it for a grid",
               .accept =
                   [this](const std::string& text) {
                     check_is_settable(vary_.emplace_back(parse_variation(text)).key, own().task);
                   },
               .repeatable = true});
    flags.add("--resume DIR", resume_, "Continue the sweep in this folder; with --steps, extend its runs");
    flags.add("--jobs N", options_.jobs, "Runs at once (default: one for each thread)");
    flags.threads();
    flags.toggle("--quiet", options_.run.quiet, "Print no progress");
    settings_.declare(flags, own().task);
  }

  bool varies(std::string_view key) const {
    return std::any_of(vary_.begin(), vary_.end(), [&](const Variation& each) { return each.key == key; });
  }

  Sweep from_flags() const {
    Sweep sweep{settings_.config(), vary_};
    if (settings_.sets_dropout()) return sweep;
    sweep.inherits_dropout = varies("from") && !varies("dropout");
    // The same command continues a sweep whose runs began with another dropout than their source's.
    if (!sweep.base.from.empty() && holds_sweep(out_))
      sweep.base.model.dropout = read_sweep(out_).base.model.dropout;
    return sweep;
  }

  Sweep wanted() const {
    if (resume_.empty()) {
      if (out_.empty()) refuse("give --out=DIR for a new sweep, or --resume=DIR to continue one");
      return from_flags();
    }
    if (settings_.has_base() || !vary_.empty() || (!out_.empty() && out_ != resume_)) {
      refuse(
          "--resume keeps the sweep's own folder and grid; to add values, repeat its first command with "
          "them");
    }
    const Sweep earlier = read_sweep(resume_);
    return {settings_.config(earlier.base), earlier.vary};
  }

  void run() override {
    const std::filesystem::path folder = resume_.empty() ? out_ : resume_;
    const TerminalScope terminal(options_.run.quiet);
    const SweepResult result = run_sweep(folder, wanted(), options_);
    if (process_rank() != 0) return;
    present(result.table);
    if (call() == nullptr) {
      present(fmt::format("\nresults: {}\nreport: {}\n", printable((folder / "results.csv").string()),
                          printable((folder / "report.html").string())));
    }
    const Index runs = result.finished + result.failed + result.unfinished;
    if (result.unfinished > 0) {
      throw Error(fmt::format("{} of {} runs are unfinished; continue with `{}`", result.unfinished, runs,
                              spelled_command("sweep", {{"resume", folder.string()}})));
    }
    if (result.failed == 0) return;
    const std::string failure =
        fmt::format("{} of {} runs failed; results.csv says why", result.failed, runs);
    if (call() == nullptr || result.finished == 0) throw Error(failure);
    send_warning(failure);  // an exception would take the other runs' result with it
  }

  SettingsFlags settings_;
  std::vector<Variation> vary_;
  std::filesystem::path out_;
  std::filesystem::path resume_;
  SweepOptions options_;
};

}  // namespace

CommandInfo sweep_command() {
  return {.name = "sweep",
          .make = make_command<SweepCommand>,
          .summary = "Train a grid of runs side by side, and compare them",
          .examples = R"(Examples:
  headlight sweep --out runs/seeds --vary seed=1..20
  headlight sweep --out runs/heads --vary heads=1,2,4 --vary seed=1,2,3
  mpirun -n 8 headlight sweep char --data book.txt --out runs/rates --vary lr=1e-3,3e-3 --vary seed=1..4)"};
}

}  // namespace headlight::cli
