// Times the training step that `headlight train` runs.
#pragma once

#include <headlight/train/step_parts.h>

namespace headlight {

// "toy", "char", "long" or "gpt2". An unknown name throws, listing the valid ones.
RunConfig benchmark_workload(std::string_view name);

struct BenchmarkOptions {
  double seconds = 3;  // of timed steps, after three to warm up; at least three are timed
  bool profile = false;
  std::optional<Task> task;  // its batches, vocabulary and context, in place of random tokens
  StepParts step;
};

struct BenchmarkResult {
  Index steps = 0;
  double step_ms = 0;         // the median
  double gflops = 0;          // matrix FLOPs, counting the visible half of causal attention
  double peak_rss_mb = 0;     // of the whole process
  double step_memory_mb = 0;  // activations and gradients: what a step holds at its peak, beyond the weights
  std::string profile;        // Profiler's table, if asked for
};

// A step is forward, loss, backward, clipping and the update. Drawing its batch is not timed.
BenchmarkResult benchmark_training(const RunConfig& workload, const BenchmarkOptions& options = {});

}  // namespace headlight
