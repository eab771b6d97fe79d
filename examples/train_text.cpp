// Trains a small character model on any text file, and samples from it: train_text FILE [STEPS]
#include <headlight/data/tasks.h>
#include <headlight/inspect/evaluate.h>
#include <headlight/models/generate.h>
#include <headlight/train/loop.h>

#include <cmath>
#include <iostream>

using namespace headlight;

int main(int argc, char** argv) try {
  if (argc < 2) throw InputError("usage: train_text FILE [STEPS]");
  const Task task = file_task(argv[1], {.context = 64});

  RunConfig config;
  config.model.vocab = task.info().vocabulary;
  config.batch = 16;
  config.steps = 200;
  config.decay = Decay::cosine;
  if (argc > 2) set_setting(config, "steps", argv[2]);

  Transformer model(config.model);
  TrainingStep step(model, config);
  const Callback print = [](const Progress& progress) {
    if (progress.due(50)) std::cout << "step " << progress.step << ": loss " << progress.loss << '\n';
  };
  train(step, task, {.callbacks = {print}});

  if (const auto& tokenizer = task.info().tokenizer) {
    const Token first = task.validation(1).tokens.values<Token>()[0];
    std::cout << '\n' << tokenizer->decode(generate(model, {first})) << "\n\n";
  }
  const double choices = std::exp(evaluate(model, task).loss);
  std::cout << "On held-out text the model is as unsure as a guess among " << choices
            << " characters; there are " << config.model.vocab << ".\n";
  return choices < static_cast<double>(config.model.vocab) / 2 ? 0 : 1;
} catch (const InputError& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
