// A task and a head role of your own, with the usual loop, log and report.
#include <headlight/train/run.h>

#include <iostream>

using namespace headlight;

constexpr Index distance = 3;

// Random tokens. The answer at each position is the token three places back.
void draw(Random& random, Sequence row) {
  for (Index i = 0; i < std::ssize(row.tokens); ++i) {
    row.tokens[i] = static_cast<Token>(random.below(32));
    row.mask[i] = i >= distance;  // the first three have no answer
    if (i >= distance) row.targets[i] = row.tokens[i - distance];
  }
}

int main() {
  const Task task({.name = "echo", .vocabulary = 32, .context = 32}, draw);
  const Role three_back{
      .name = "three_back",
      .looks_at = [](std::span<const Token> /*tokens*/, Index query,
                     Index key) { return key == query - distance; },
      .probe = validation_probe(task),
  };

  RunConfig config;
  config.model.layers = 1;
  config.model.heads = 1;
  config.steps = 300;
  const RunResult result =
      Run("runs/custom_task", config, {.task = task, .roles = {three_back}, .overwrite = true}).train();

  const HeadScores& head = result.last_probe.heads.at(0);
  std::cout << to_text(result) << "\nThe head puts " << head.score("three_back")
            << " of its attention three places back, so its label is " << head.label << ".\n";
  return head.label == "three_back" ? 0 : 1;
}
