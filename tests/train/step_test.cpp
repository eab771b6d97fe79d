#include <headlight/autograd/ops.h>
#include <headlight/nn/attention.h>
#include <headlight/train/task.h>

#include <atomic>

#include "runs.h"

// Under ASan the pool steps aside, and operator new is the sanitizer's.
#ifndef HEADLIGHT_SANITIZE
namespace {
std::atomic<std::size_t> allocations;
}

[[gnu::noinline]] void* operator new(std::size_t size) {
  ++allocations;
  void* block = std::malloc(size + 1);
  return block != nullptr ? block : throw std::bad_alloc();
}
[[gnu::noinline]] void operator delete(void* block) noexcept { std::free(block); }
[[gnu::noinline]] void operator delete(void* block, std::size_t /*size*/) noexcept { std::free(block); }
#endif

namespace headlight::testing {
namespace {

struct Trainee {
  RunConfig config;
  Task task = make_task(config);
  Transformer model{config.model, config.seed};
  TrainingStep step{model, config};
};

#ifndef HEADLIGHT_SANITIZE
TEST_CASE("a warmed-up training step allocates nothing, with any optimizer") {
  const RestoreRuntime restore;
  set_threads(1);
  for (const char* optimizer : {"adamw", "adam", "sgd", "muon"}) {
    RunConfig config = tiny_config();
    set_setting(config, "optimizer", optimizer);
    config.freeze = "0.1";
    config.micro_batch = 2;
    Trainee trainee{config};
    const Batch batch = trainee.task.batch(0, 0, config.batch);
    for (Index step = 0; step < 3; ++step) trainee.step(batch.tokens, batch.targets, step);
    const std::size_t before = allocations + detail::pool_usage().system_allocations;
    trainee.step(batch.tokens, batch.targets, 3);
    const std::size_t after = allocations + detail::pool_usage().system_allocations;
    CHECK_MESSAGE(after == before, std::string(optimizer));
  }
}
#endif

TEST_CASE("the loop calls back after each step, and stops when asked") {
  Trainee trainee{tiny_config()};
  std::vector<Progress> seen;
  const Index reached = train(trainee.step, trainee.task,
                              {.callbacks = {[&](const Progress& progress) { seen.push_back(progress); }},
                               .stop = [&] { return seen.size() == 3; }});
  CHECK(reached == 3);
  REQUIRE(seen.size() == 3);
  CHECK(seen[0].step == 1);
  CHECK(seen[0].lr == doctest::Approx(trainee.config.lr / 2));
  CHECK(seen[2].lr == trainee.config.lr);
  CHECK(seen[2].gradient_norm > 0);
}

TEST_CASE("a seed gives the same bits at any thread count, and however often heads are probed") {
  const RestoreRuntime restore;
  RunConfig config = preset("induction");  // full width, so that the ops do split their work
  config.steps = 4;
  config.batch = 9;
  config.model.dropout = 0.1;
  set_threads(1);
  Trainee unwatched{config};
  train(unwatched.step, unwatched.task);
  for (const int threads : {1, 2, 3}) {
    set_threads(threads);
    Trainee watched{config};
    HeadLog log(watched.model, watched.task, {.probe_every = threads == 1 ? 2 : 0});
    train(watched.step, watched.task, {.callbacks = {std::ref(log)}});
    CHECK(log.history().probes.size() == (threads == 1 ? 2 : 1));
    CHECK(same_weights(watched.model, unwatched.model));
  }
  config.seed = 1;
  Trainee other{config};
  train(other.step, other.task);
  CHECK_FALSE(same_weights(other.model, unwatched.model));
}

TEST_CASE("a non-finite loss stops the step before any weight changes") {
  Trainee trainee{tiny_config()};
  const Trainee untouched{tiny_config()};
  const Hook poison = trainee.model.edit("hook_embed", [](const Tensor& x) { return x * std::nan(""); });
  CHECK_THROWS_AS(train(trainee.step, trainee.task), NonFiniteError);
  CHECK(same_weights(trainee.model, untouched.model));
}

TEST_CASE("frozen heads keep their weights, and ablated ones write nothing") {
  for (const OptimizerKind optimizer : {OptimizerKind::adamw, OptimizerKind::muon}) {
    RunConfig config = tiny_config();
    config.optimizer = optimizer;
    config.model.attention_bias = true;
    const Trainee initial{config};
    config.freeze = "0.1";
    config.ablate = "1.0";
    Trainee trainee{config};
    train(trainee.step, trainee.task);

    const MultiHeadAttention& before = *initial.model.attention(0);
    const MultiHeadAttention& after = *trainee.model.attention(0);
    for (const auto weights : {&MultiHeadAttention::w_q, &MultiHeadAttention::w_k, &MultiHeadAttention::w_v,
                               &MultiHeadAttention::w_o}) {
      CHECK(same_bits((before.*weights)(1), (after.*weights)(1)));
      CHECK_FALSE(same_bits((before.*weights)(0), (after.*weights)(0)));
    }
    Tensor result;
    const Hook watch =
        trainee.model.observe("blocks.1.attn.hook_result", [&](const Tensor& x) { result = x; });
    trainee.model(trainee.task.validation(2).tokens);
    CHECK(max(abs(select(result, 2, 0))).item() == 0);
    CHECK(max(abs(select(result, 2, 1))).item() > 0);
  }
}

TEST_CASE("a loop of one's own gets the log, the table and the report") {
  const ScratchFolder scratch;
  Trainee trainee{tiny_config()};
  HeadLog log(trainee.model, trainee.task, {.folder = scratch / "own", .probe_every = 2});
  for (Index step = 0; step < 5; ++step) {
    const Batch batch = trainee.task.batch(0, step, 3);
    log.record(step + 1, trainee.step(batch.tokens, batch.targets, step).loss);
  }
  CHECK(log.last_probe().step == 4);
  CHECK(contains(log.table(), "1.1"));
  CHECK(read_history(scratch / "own").loss.size() == 5);
  CHECK(log.write_report(scratch / "page.html").heads.size() == 4);
  CHECK(contains(read_file(scratch / "page.html"), "</html>"));
  CHECK(read_history(scratch / "own").patterns.snapshots().size() == 2);
  CHECK(contains(HeadLog(trainee.model, trainee.task).table(), "1.1"));  // before any probe

  train_quietly(scratch / "run", tiny_config());
  CHECK(refuses([&] { HeadLog(trainee.model, trainee.task, {.folder = scratch / "run"}); }, {"holds a run"}));
  CHECK(read_history(scratch / "run").loss.size() == 13);
}

}  // namespace
}  // namespace headlight::testing
