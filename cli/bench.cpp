#include "command.h"

#include <headlight/train/benchmark.h>

#include <fmt/format.h>

namespace headlight::cli {
namespace {

class Bench : public Command {
  void declare(Flags& flags) override {
    flags.add("WORKLOAD", workload_, "toy, char, long or gpt2").required = true;
    flags.add("--precision f32|bf16", precision_, "Of the products with weights (default f32)");
    flags.threads();
    flags.add("--heads N", heads_, "Change the workload's number of heads");
    flags.add("--context N", context_, "Change the workload's context");
    flags.add("--batch N", batch_, "Change the workload's batch");
    flags.add("--seconds X", options_.seconds, "How long to measure (default 3)");
    flags.toggle("--profile", options_.profile, "Also show each op's time and GFLOP/s, on stderr");
    flags.toggle("--json", json_, "Print one line of JSON");
  }

  void run() override {
    workload_ = canonical_name(workload_);
    RunConfig config = benchmark_workload(workload_);
    config.model.heads = heads_.value_or(config.model.heads);
    config.model.context = context_.value_or(config.model.context);
    config.batch = batch_.value_or(config.batch);
    const bool bf16 = precision_ == Precision::bf16 && bf16_available();
    if (precision_ == Precision::bf16 && !bf16)
      fmt::print(stderr, "no bf16 instructions are available here; using f32\n");
    config.precision = precision_;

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
  Precision precision_ = Precision::f32;
  std::optional<Index> heads_;
  std::optional<Index> context_;
  std::optional<Index> batch_;
  BenchmarkOptions options_;
  bool json_ = false;
};

const Registration<Bench> bench_command({.name = "bench",
                                         .summary = "Time a training step on a standard workload",
                                         .examples = "Examples:\n  headlight bench toy\n"
                                                     "  headlight bench char --precision bf16 --profile"});

}  // namespace
}  // namespace headlight::cli
