// Times the toy's training loop, written by hand. python_overhead.py has the same loop in Python.
#include <headlight/autograd/ops.h>
#include <headlight/autograd/tape.h>
#include <headlight/data/tasks.h>
#include <headlight/nn/transformer.h>
#include <headlight/optim/adam.h>
#include <headlight/optim/schedule.h>

#include <fmt/format.h>

#include <chrono>
#include <string>

using namespace headlight;

int main(int count, char** arguments) {
  const Index steps = count > 1 ? std::stol(arguments[1]) : 1000;
  const Task task = induction_task({.vocabulary = 64, .context = 64});
  Transformer model({.vocab = 64, .context = 64, .layers = 2, .d_model = 64, .heads = 4}, 0);
  AdamW optimizer(decay_matrices_only(model.parameters()), {.lr = 3e-3, .beta2 = 0.98});
  const Schedule schedule{.warmup_steps = 50};

  double last_loss = 0;
  const auto start = std::chrono::steady_clock::now();
  for (Index step = 0; step < steps; ++step) {
    const Batch batch = task.batch(0, step, 32);
    Tape tape;
    const Tensor loss = cross_entropy(model(batch.tokens), batch.targets);
    tape.backward(loss);
    optimizer.step({.lr_factor = schedule.factor(step), .max_norm = 1});
    optimizer.zero_grad();
    last_loss = loss.item();
  }
  fmt::print("{} {}\n", std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count(),
             last_loss);
}
