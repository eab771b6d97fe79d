// Tests the story that the labels tell, on the model that train_induction saved.
#include <headlight/inspect/circuit.h>
#include <headlight/models/model_file.h>

#include <iostream>

using namespace headlight;

int main() try {
  const LoadedModel loaded = load_model("runs/train_induction/model.h5");
  Transformer& model = *loaded.transformer;
  const Probe probe = repeat_probe(model.config(), {.bos = loaded.bos});
  const std::vector<HeadScores> heads = score_heads(model, {.bos = loaded.bos});
  const HeadMeans means = head_means(model, probe.batches);

  const auto accuracy_without = [&](const std::vector<Head>& removed) {
    const Ablation ablation(model, removed, means);  // lasts until the end of this scope
    return evaluate(model, probe.batches).accuracy;
  };
  const std::vector<Head> shift = heads_with_role(heads, "shift");
  const double whole = accuracy_without({});
  const double ablated = accuracy_without(shift);
  std::cout << "Accuracy on repeats is " << whole << ", and " << ablated << " without " << to_string(shift)
            << ": induction depends on the shift.\n";

  const Circuit circuit = find_circuit(model, heads, probe, means);
  std::cout << circuit.sentence << '\n';
  return ablated < whole / 2 && !circuit.links.empty() ? 0 : 1;
} catch (const InputError& error) {
  std::cerr << error.what() << "\nRun train_induction in this folder first.\n";
  return 2;
}
