// A model that is no Transformer, with every tool: its blocks have their own head counts, and one runs twice.
#include <headlight/inspect/analysis.h>
#include <headlight/models/model_file.h>
#include <headlight/nn/block.h>
#include <headlight/nn/registry.h>
#include <headlight/train/run.h>

#include <iostream>
#include <string>

using namespace headlight;

TransformerConfig with_heads(TransformerConfig config, Index heads) {
  config.heads = heads;
  return config;
}

class LoopedModel : public SequenceLayer, public ModelView::Described {
 public:
  explicit LoopedModel(const TransformerConfig& config)
      : embed_(add<Embedding>("embed", config.vocab, config.d_model, config.init_std)),
        first_(add<Block>("first", with_heads(config, 4))),
        loop_(add<Block>("loop", with_heads(config, 3))),
        norm_(add<LayerNorm>("norm", config.d_model)),
        output_(add<Linear>("output", config.d_model, config.vocab,
                            LinearOptions{.init_std = config.init_std})) {}

  Tensor forward(const Tensor& tokens, const AttentionInputs& inputs) override {
    Tensor x = first_(embed_(tokens), inputs);
    for (int turn = 0; turn < 2; ++turn) x = loop_(x, inputs);
    return output_(norm_(x));
  }

  // The attention is found by itself. These add the copying scores, the logit lens and attribution.
  ModelView::Parts parts() override {
    return {.embedding = embed_.weight, .final_norm = &norm_, .output_matrix = output_.weight};
  }

 private:
  Embedding& embed_;
  Block& first_;
  Block& loop_;
  LayerNorm& norm_;
  Linear& output_;
};

int main(int argc, char** argv) {
  register_architecture<LoopedModel>("looped");
  RunConfig config = preset("induction");
  config.model = {.vocab = 32, .context = 48, .d_model = 48, .d_ff = 0, .architecture = "looped"};
  config.steps = 800;
  config.batch = 16;
  config.lr = 6e-3;
  config.seed = argc > 1 ? std::stoull(argv[1]) : 0;
  std::cout << to_text(Run("runs/looped_model", config, {.overwrite = true}).train());

  // Layer 0 is the first block, and layers 1 and 2 are the two runs of the other.
  const LoadedModel loaded = load_model("runs/looped_model");
  const ModelView view(loaded.module(), loaded.config());
  const ProbeOptions probes{.bos = loaded.bos};
  const std::vector<Head> induction = heads_with_role(score_heads(view, probes), "induction");

  const std::vector<Batch> repeats = repeat_probe(view.config(), probes).batches;
  const HeadMeans means = head_means(view, repeats);
  const auto accuracy_without = [&](const std::vector<Head>& heads) {
    const Ablation ablation(view, heads, means);
    return evaluate(view, repeats).accuracy;
  };
  const double whole = accuracy_without({});
  const double ablated = accuracy_without(induction);

  const Batch corrupted = corrupted_probe(view.config(), probes).batches.back();
  Patcher patcher(view, {repeats.back().tokens, corrupted.targets}, corrupted.tokens);
  std::vector<Site> outputs;
  for (const Head head : induction) {
    const ModelView::Point z = view.sites()[head.layer].z;
    outputs.push_back({.hook = z.hook, .head = head.head, .visit = z.visit});
  }
  const double recovery = patcher.recovery(outputs);

  std::cout << "\nAccuracy on repeats is " << whole << ", and " << ablated << " without the induction heads "
            << to_string(induction) << ".\nIt is " << accuracy_without(parse_heads(view, "1.*"))
            << " without the loop's first run, and " << accuracy_without(parse_heads(view, "2.*"))
            << " without its second.\nPatching the induction heads into a corrupted run recovers " << recovery
            << " of the loss. See runs/looped_model/report.html.\n";
  return whole > 0.9 && ablated < whole / 2 && recovery > 0.5 ? 0 : 1;
}
