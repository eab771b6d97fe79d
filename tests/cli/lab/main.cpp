// A user's program, with a layer, an architecture and a task of its own. The word "then" parts two command
// lines, LAB_TASK gives it the task and a role, LAB_OBJECTIVE an objective, and LAB_SETTING names one more
// setting to declare.
#include <headlight/autograd/ops.h>
#include <headlight/autograd/terms.h>
#include <headlight/cli/run_command.h>
#include <headlight/nn/layers.h>
#include <headlight/nn/registry.h>

#include <cstdlib>
#include <iostream>

namespace {

using namespace headlight;

struct Bottleneck : Layer {
  explicit Bottleneck(const TransformerConfig& config)
      : down(add<Linear>("down", config.d_model, config.setting<Index>("k"))),
        up(add<Linear>("up", config.setting<Index>("k"), config.d_model)) {}

  Tensor forward(const Tensor& x) override {
    const Tensor narrow = down(x);
    log_value("narrow_width", static_cast<double>(narrow.size(-1)));
    return up(gelu(narrow));
  }

  Linear& down;
  Linear& up;
};

struct Bigram : SequenceLayer {
  explicit Bigram(const TransformerConfig& config)
      : table(add_parameter("table", zeros({config.vocab, config.vocab}))) {}

  Tensor forward(const Tensor& tokens, const AttentionInputs& /*inputs*/) override {
    return embedding(table, tokens);
  }

  Tensor table;
};

RunOptions counting() {
  const auto draw = [](Random& random, Sequence row) {
    auto token = static_cast<Token>(random.below(17));
    for (std::size_t i = 0; i < row.tokens.size(); ++i) {
      row.tokens[i] = token;
      row.targets[i] = token = (token + 1) % 17;
    }
  };
  const auto two_back = [](std::span<const Token> /*tokens*/, Index query, Index key) {
    return key + 2 == query;
  };
  const auto at_the_end = [](const Progress& progress) {
    if (progress.step == progress.steps) std::cout << "the callback saw step " << progress.step << '\n';
  };
  return {.task = Task({.name = "counting", .vocabulary = 17, .context = 14, .validation_rows = 9}, draw),
          .roles = {{"two_back", two_back}},
          .callbacks = {at_the_end},
          .metrics = {{"row_length", [](SequenceLayer& /*model*/, const Batch& batch) {
                         return static_cast<double>(batch.tokens.size(1));
                       }}}};
}

Tensor squared_logits(SequenceLayer& model, const Batch& rows) {
  const Tensor logits = model(rows.tokens);
  std::cout << "the objective saw " << to_string(logits.shape()) << '\n';
  return mean(logits * logits);
}

}  // namespace

int main(int argc, char** argv) {
  register_feed_forward<Bottleneck>("bottleneck", {{"k", 4, "Width of the bottleneck"}});
  register_architecture<Bigram>("bigram");
  if (const char* key = std::getenv("LAB_SETTING")) declare_settings({{key, 1, "One more"}});
  RunOptions options = std::getenv("LAB_TASK") != nullptr ? counting() : RunOptions();
  if (std::getenv("LAB_OBJECTIVE") != nullptr) options.step.objective = squared_logits;

  std::vector<const char*> line = {argv[0]};
  for (int i = 1; i < argc; ++i) {
    if (std::string_view(argv[i]) != "then") {
      line.push_back(argv[i]);
      continue;
    }
    const int status = run_command(static_cast<int>(line.size()), line.data(), options);
    std::cout << "status " << status << ", threads " << threads() << '\n';
    line.resize(1);
  }
  return run_command(static_cast<int>(line.size()), line.data(), options);
}
