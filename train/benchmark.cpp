#include <headlight/autograd/host.h>
#include <headlight/autograd/profiler.h>
#include <headlight/autograd/random.h>
#include <headlight/models/detail/platform.h>
#include <headlight/nn/cost.h>
#include <headlight/nn/registry.h>
#include <headlight/train/benchmark.h>
#include <headlight/train/estimates.h>
#include <headlight/train/step.h>

#include <algorithm>
#include <chrono>

namespace headlight {
namespace {

constexpr double megabyte = 1 << 20;

struct Workload {
  const char* name;
  Index layers, heads, d_model, vocab, context, batch;
  Positions positions;
  bool tied;
};

constexpr Workload workloads[] = {{"toy", 2, 4, 64, 64, 64, 32, Positions::rotary, false},
                                  {"char", 4, 4, 128, 65, 64, 12, Positions::learned, true},
                                  {"long", 2, 4, 128, 256, 2048, 2, Positions::rotary, true},
                                  {"gpt2", 12, 12, 768, 50257, 64, 4, Positions::learned, true}};

RunConfig sized_for(RunConfig config, const std::optional<Task>& task) {
  if (!task) return config;
  config.model.vocab = task->info().vocabulary;
  config.model.context = task->info().context;
  config.window = 0;
  return config;
}

}  // namespace

RunConfig benchmark_workload(std::string_view name) {
  for (const Workload& w : workloads) {
    if (w.name != name) continue;
    return {.model = {.vocab = w.vocab,
                      .context = w.context,
                      .layers = w.layers,
                      .d_model = w.d_model,
                      .heads = w.heads,
                      .d_ff = 4 * w.d_model,
                      .tied = w.tied,
                      .positions = w.positions,
                      .init_std = 0.02,
                      .ffn_output_init = 1},
            .batch = w.batch,
            .lr = 1e-4,
            .warmup = 0};
  }
  throw InputError("there is no workload '" + std::string(name) + "'; choose one of toy, char, long, gpt2");
}

BenchmarkResult benchmark_training(const RunConfig& workload, const BenchmarkOptions& options) {
  if (!(options.seconds >= 0 && options.seconds <= 3600)) throw InputError("seconds must be from 0 to 3600");
  const RunConfig config = sized_for(workload, options.task);
  config.validate();
  require_training_memory(config);
  const ModelCost cost =
      config.model.has_custom_layers() ? measure_model_cost(config.model) : model_cost(config.model);
  const std::unique_ptr<SequenceLayer> model = make_architecture(config.model, config.seed);
  TrainingStep step(*model, config, options.step);

  const RandomScope random_tokens(config.seed);
  const Shape shape = {config.batch, config.row_length()};
  Index done = 0;
  Work work("timing steps");
  const auto timed_step = [&] {
    work.advance();
    const Batch batch = options.task ? options.task->batch(config.seed, done, config.batch)
                                     : Batch{.tokens = randint(shape, config.model.vocab),
                                             .targets = randint(shape, config.model.vocab)};
    const auto start = std::chrono::steady_clock::now();
    step(batch, done++);
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  };
  while (done < 3) timed_step();

  model->zero_grad();
  const std::size_t resting_bytes = detail::pool_usage().live_bytes;
  detail::reset_pool_peak();

  std::optional<Profiler> profiler;
  if (options.profile) profiler.emplace();
  std::vector<double> times;
  for (double total = 0; times.size() < 3 || total < options.seconds;)
    total += times.emplace_back(timed_step());

  std::sort(times.begin(), times.end());
  const double median = (times[(times.size() - 1) / 2] + times[times.size() / 2]) / 2;
  const double flops = 3 * cost.forward_flops_per_token * static_cast<double>(shape.count());
  return {.steps = static_cast<Index>(times.size()),
          .step_ms = 1e3 * median,
          .gflops = flops / median / 1e9,
          .peak_rss_mb = detail::peak_resident_bytes() / megabyte,
          .step_memory_mb = static_cast<double>(detail::pool_usage().peak_bytes - resting_bytes) / megabyte,
          .profile = profiler ? profiler->table() : ""};
}

}  // namespace headlight
