#include "settings_flags.h"

#include <headlight/autograd/host.h>
#include <headlight/train/benchmark.h>
#include <headlight/train/run.h>

#include <fmt/format.h>

namespace headlight::cli {
namespace {

class Bench : public Command {
  void declare(Flags& flags) override {
    flags.add("WORKLOAD", workload_, "toy, char, long or gpt2; the settings below change it").required = true;
    flags.threads();
    flags.add("--seconds X", options_.seconds, "How long to measure (default 3)");
    flags.toggle("--profile", options_.profile, "Also show each op's time and GFLOP/s, on stderr");
    flags.toggle("--json", json_, "Print one line of JSON");
    settings_.declare(flags, own().task, SettingsFlags::Scope::step);
  }

  void run() override {
    workload_ = canonical_name(workload_);
    const RunConfig config = settings_.config(benchmark_workload(workload_));
    const bool bf16 = config.precision == Precision::bf16 && bf16_available();
    if (config.precision == Precision::bf16 && !bf16)
      send_note("no bf16 instructions are available here; using f32");

    options_.task = own().task;
    options_.step = own().step;
    const BenchmarkResult result = benchmark_training(config, options_);
    fmt::print(stderr, "{}", result.profile);
    const char* const precision = bf16 ? "bf16" : "f32";
    if (json_) {
      fmt::print(
          R"({{"workload": "{}", "precision": "{}", "threads": {}, "simd": "{}", "steps": {}, "step_ms": {:.3f}, )"
          R"("gflops": {:.1f}, "peak_rss_mb": {:.1f}, "step_memory_mb": {:.1f}}})"
          "\n",
          workload_, precision, threads(), simd_target(), result.steps, result.step_ms, result.gflops,
          result.peak_rss_mb, result.step_memory_mb);
    } else {
      fmt::print(
          "{}: {:.2f} ms a step, {:.0f} GFLOP/s, {:.0f} MB at the peak ({}, {}, {} thread{}, median of {} "
          "steps)\n",
          workload_, result.step_ms, result.gflops, result.peak_rss_mb, precision, simd_target(), threads(),
          threads() == 1 ? "" : "s", result.steps);
    }
  }

  std::string workload_;
  SettingsFlags settings_;
  BenchmarkOptions options_;
  bool json_ = false;
};

}  // namespace

CommandInfo bench_command() {
  return {.name = "bench",
          .make = make_command<Bench>,
          .summary = "Time a training step on a standard workload",
          .examples =
              "Examples:\n  headlight bench toy\n"
              "  headlight bench char --precision bf16 --profile"};
}

}  // namespace headlight::cli
