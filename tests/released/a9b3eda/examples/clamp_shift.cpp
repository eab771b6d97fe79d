// An intervention during training: if one first-layer head is a perfect shift from the start, how much sooner
// does induction emerge? clamp_shift [SEED]
#include <headlight/autograd/ops.h>
#include <headlight/data/tasks.h>
#include <headlight/inspect/scores.h>
#include <headlight/train/loop.h>

#include <iostream>

using namespace headlight;

// Head 0 attends to the previous position; the first position has only itself.
Tensor clamp_head_0(const Tensor& pattern) {  // [batch, head, query, key]
  const Tensor positions = arange(pattern.size(-1));
  const Tensor previous = where(positions > 0, positions - 1, 0);
  const Tensor shift = cast(equal(unsqueeze(previous, 1), positions), pattern.dtype());
  return where(reshape(equal(arange(pattern.size(1)), 0), {-1, 1, 1}), shift, pattern);
}

// Trains until some head is an induction head.
Index steps_to_induction(const RunConfig& config, bool clamped) {
  const Task task = induction_task();
  Transformer model(config.model, config.seed);
  const Hook clamp = clamped ? model.edit("blocks.0.attn.hook_pattern", clamp_head_0) : Hook();
  const HeadScorer score(config.model, repeat_probe(config.model, {.bos = task.info().bos}));

  bool emerged = false;
  const Callback probe = [&](const Progress& progress) {
    if (progress.due(5)) emerged = !heads_with_role(score(model), "induction").empty();
  };
  TrainingStep step(model, config);
  return train(step, task, {.callbacks = {probe}, .stop = [&] { return emerged; }});
}

int main(int argc, char** argv) {
  RunConfig config = preset("induction");
  if (argc > 1) set_setting(config, "seed", argv[1]);
  const Index free = steps_to_induction(config, false);
  const Index clamped = steps_to_induction(config, true);
  std::cout << "An induction head emerges at step " << free << ", or at step " << clamped
            << " when head 0.0 is clamped to a shift.\n"
            << "Part of the wait for induction is a wait for the shift head that it builds on.\n";
  return clamped < free && free < config.steps ? 0 : 1;
}
