// Every sequence follows its own Markov chain (Edelman et al. 2024), so the model must learn each chain from
// its context. It comes to count tokens first, and pairs of tokens later. markov [SEED]
#include <headlight/inspect/evaluate.h>
#include <headlight/train/loop.h>
#include <headlight/train/task.h>

#include <cstdio>

using namespace headlight;

int main(int argc, char** argv) {
  RunConfig config = preset("markov");
  config.steps = 600;
  config.decay = Decay::linear;
  config.decay_start = 0.5;
  if (argc > 1) set_setting(config, "seed", argv[1]);
  const Task task = make_task(config);
  config.model.vocab = task.info().vocabulary;
  const std::vector<LossLevel>& levels = task.info().loss_levels;  // uniform, unigram, bigram
  for (const LossLevel& level : levels)
    std::printf("%-8s predictions lose %.3f\n", level.name.c_str(), level.loss);

  Transformer model(config.model, config.seed);
  TrainingStep step(model, config);
  std::size_t passed = 0;
  double loss = 0;
  const Callback measure = [&](const Progress& progress) {
    if (!progress.due(progress.step < 100 ? 20 : 100)) return;
    loss = evaluate(model, task).loss;
    std::printf("step %4ld: %.3f", progress.step, loss);
    while (passed < levels.size() && loss < levels[passed].loss)
      std::printf("  beats %s", levels[passed++].name.c_str());
    std::puts("");
  };
  train(step, task, {.callbacks = {measure}});

  const double closed = (levels[1].loss - loss) / (levels[1].loss - levels[2].loss);
  std::printf(
      "The model closed %.0f%% of the gap from unigram to bigram, the best possible: it counts what\n"
      "followed the current token earlier in the sequence.\n",
      100 * closed);
  return closed > 0.8 ? 0 : 1;
}
