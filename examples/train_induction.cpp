// Trains a two-layer transformer on tokens that repeat, and watches shift and induction heads form.
#include <headlight/autograd/ops.h>
#include <headlight/autograd/tape.h>
#include <headlight/data/tasks.h>
#include <headlight/models/model_file.h>
#include <headlight/optim/adam.h>
#include <headlight/train/head_log.h>

#include <iostream>

using namespace headlight;

int main() {
  const std::uint64_t seed = 0;
  const Index steps = 1000;
  const Index batch_size = 32;

  const Task task = induction_task({.vocabulary = 64, .context = 64});
  Transformer model({.vocab = 64, .context = 64, .layers = 2, .d_model = 64, .heads = 4}, seed);
  AdamW optimizer(decay_matrices_only(model.parameters()), {.lr = 3e-3, .beta2 = 0.98});
  const Schedule schedule{.warmup_steps = 50};
  HeadLog log(model, task, {.folder = "runs/train_induction", .probe_every = 50});

  for (Index step = 0; step < steps; ++step) {
    const Batch batch = task.batch(seed, step, batch_size);
    Tape tape;
    const Tensor loss = cross_entropy(model(batch.tokens), batch.targets);
    tape.backward(loss);
    optimizer.step({.lr_factor = schedule.factor(step), .max_norm = 1});
    optimizer.zero_grad();
    log.record(step + 1, loss.item());
  }

  save_model("runs/train_induction/model.h5", model, std::nullopt, task.info().bos);
  log.write_report("runs/train_induction/report.html");

  const double accuracy = evaluate(model, task).accuracy;
  std::cout << log.table() << "\nAccuracy on repeats: " << accuracy << ".\n"
            << "A shift head tells each position which token came before it. An induction head uses that\n"
            << "to find what followed the current token last time, and predicts it again.\n"
            << "See them form in runs/train_induction/report.html\n";
  const std::vector<HeadScores>& heads = log.last_probe().heads;
  const bool formed =
      !heads_with_role(heads, "shift").empty() && !heads_with_role(heads, "induction").empty();
  return formed && accuracy >= 0.97 ? 0 : 1;
}
