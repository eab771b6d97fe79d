// A circuit of edges for a metric of your own, in the model that train_induction saved.
#include <headlight/autograd/ops.h>
#include <headlight/data/tasks.h>
#include <headlight/models/model_file.h>
#include <headlight/report/edge_report.h>

#include <algorithm>
#include <iostream>

using namespace headlight;

// How far the right token's logit leads the best of the others.
Tensor margin(const Tensor& logits, const PairQuestions& asked) {
  return sum(logits * asked.answer, -1) - max(where(asked.answer > 0, -1e9, logits), -1);
}

int main() try {
  const LoadedModel loaded = load_model("runs/train_induction/model.h5");
  const Transformer& model = *loaded.transformer;
  const PromptPairs pairs = validation_pairs(induction_task(), 64);
  const EdgeCircuit circuit = find_edge_circuit(model, pairs, {"margin", margin});

  const std::vector<HeadScores> heads = score_heads(model, {.bos = loaded.bos});
  std::cout << to_text(circuit, heads);

  const auto enters_a_key = [&](Head shift) {
    return std::ranges::any_of(circuit.edges, [&](const CircuitEdge& edge) {
      return edge.from == to_string(shift) && edge.to.ends_with(".k");
    });
  };
  return std::ranges::any_of(heads_with_role(heads, "shift"), enters_a_key) ? 0 : 1;
} catch (const InputError& error) {
  std::cerr << error.what() << "\nRun train_induction in this folder first.\n";
  return 2;
}
