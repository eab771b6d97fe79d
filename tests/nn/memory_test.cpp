#include <headlight/nn/cost.h>
#include <headlight/optim/accumulate.h>
#include <headlight/optim/adam.h>

#include <atomic>
#include <new>

#include "models.h"
#include "support/runtime.h"

// Under ASan the pool steps aside, and operator new is the sanitizer's.
#ifndef HEADLIGHT_SANITIZE
namespace {
std::atomic<std::size_t> new_calls;
}

[[gnu::noinline]] void* operator new(std::size_t bytes) {
  ++new_calls;
  if (void* block = std::malloc(bytes == 0 ? 1 : bytes)) return block;
  throw std::bad_alloc();
}
[[gnu::noinline]] void operator delete(void* block) noexcept { std::free(block); }
[[gnu::noinline]] void operator delete(void* block, std::size_t /*bytes*/) noexcept { std::free(block); }

namespace headlight::testing {
namespace {

TEST_CASE("a warmed-up step asks the system for no memory") {
  const RestoreRuntime restore;
  set_threads(1);
  std::vector<TransformerConfig> configs = varied_configs();
  configs.push_back({.dropout = 0.1});
  for (const TransformerConfig& config : configs) {
    Transformer model(config);
    AdamW optimizer(model.parameters());
    const auto step = [&] {
      const Tensor tokens = randint({batch, config.context}, config.vocab);
      optimizer.zero_grad();
      accumulate_gradients([&](const Tensor& x) { return model(x); }, tokens, tokens);
      optimizer.step({.max_norm = 1});
    };
    step();
    step();
    const std::size_t calls_before = new_calls;
    const detail::PoolUsage before = detail::pool_usage();
    step();
    const std::size_t calls = new_calls - calls_before;
    CHECK(calls == 0);
    CHECK(detail::pool_usage().system_allocations == before.system_allocations);
    CHECK(detail::pool_usage().live_bytes == before.live_bytes);
  }
}

double peak_bytes_of_a_step(const TransformerConfig& config) {
  Transformer model(config);
  const Tensor tokens = randint({1, config.context}, config.vocab);
  detail::reset_pool_peak();
  const std::size_t before = detail::pool_usage().live_bytes;
  Tape tape;
  tape.backward(cross_entropy(model(tokens), tokens));
  return static_cast<double>(detail::pool_usage().peak_bytes - before);
}

TEST_CASE("activation memory is linear in the context, and near its estimate") {
  const double short_peak = peak_bytes_of_a_step({.context = 512});
  const double long_peak = peak_bytes_of_a_step({.context = 2048});
  CHECK(long_peak > 3 * short_peak);
  CHECK(long_peak < 4.2 * short_peak);

  const double estimate = 2048 * model_cost({.context = 2048}).activation_bytes_per_token;
  CHECK(long_peak == doctest::Approx(estimate).epsilon(0.3));
}

}  // namespace
}  // namespace headlight::testing
#endif
