// A top-k sparse autoencoder (Gao et al. 2024) on the residual stream of the toy that train_induction saves.
#include <headlight/autograd/indexing.h>
#include <headlight/autograd/ops.h>
#include <headlight/autograd/sorting.h>
#include <headlight/models/model_file.h>
#include <headlight/nn/registry.h>
#include <headlight/train/run.h>

#include <iostream>

using namespace headlight;

constexpr const char* site = "blocks.0.hook_resid_post";

class Autoencoder : public Layer {
 public:
  Autoencoder(Index width, Index features, Index active)
      : active_(active),
        encode_(add<Linear>("encode", width, features, LinearOptions{.bias = true})),
        // Starting as the encoder keeps features from dying early.
        dictionary_(add_parameter("dictionary", clone(detach(encode_.weight)))),
        center_(add_parameter("center", zeros({width}))) {}

  Tensor forward(const Tensor& x) override {
    const auto [values, features] = topk(encode_(x - center_), active_);
    return embedding_sum(dictionary_, features, relu(values)) + center_;
  }

 private:
  Index active_;
  Linear& encode_;
  Tensor dictionary_;  // [feature, width]
  Tensor center_;
};

// The toy, reading the autoencoder's reconstruction in place of its own stream.
class Spliced : public SequenceLayer {
 public:
  explicit Spliced(const TransformerConfig& config)
      : toy(add<Transformer>("toy", config)),
        autoencoder(add<Autoencoder>("autoencoder", config.d_model, config.setting<Index>("features"),
                                     config.setting<Index>("active"))) {}

  Tensor forward(const Tensor& tokens, const AttentionInputs& inputs) override {
    const Hook splice = toy.edit(site, [this](const Tensor& stream) { return autoencoder(stream); });
    return toy(tokens, inputs);
  }

  Transformer& toy;
  Autoencoder& autoencoder;
};

// The objective: the mean squared error of the reconstruction.
Tensor reconstruction_error(SequenceLayer& model, const Batch& rows) {
  const auto& spliced = dynamic_cast<Spliced&>(model);
  Tensor stream;
  const Hook watch = spliced.toy.observe(site, [&](const Tensor& value) { stream = value; });
  spliced.toy.residual(rows.tokens);
  const Tensor error = spliced.autoencoder(stream) - stream;
  return mean(error * error);
}

int main(int argc, char** argv) {
  const LoadedModel trained = load_model(argc > 1 ? argv[1] : "runs/train_induction/model.h5");
  register_architecture<Spliced>("spliced", {{"features", 256, "Size of the dictionary"},
                                             {"active", 16, "Features that each token keeps"}});

  RunConfig config{
      .model = trained.config(), .freeze = "toy", .steps = 400, .weight_decay = 0, .probe_every = 100};
  config.model.architecture = "spliced";
  Run run("runs/sparse_autoencoder", config,
          {.overwrite = true, .step = {.objective = reconstruction_error}});
  Transformer& toy = dynamic_cast<Spliced&>(run.module()).toy;
  toy.load_parameters(trained.module().named_parameters());
  const RunResult result = run.train();

  const double clean = evaluate(toy, run.task()).loss;
  const Hook erase = toy.edit(site, [](const Tensor& stream) { return stream * 0; });
  const double erased = evaluate(toy, run.task()).loss;
  const double spliced = result.last_probe.val_loss.value_or(erased);
  const double recovered = (erased - spliced) / (erased - clean);
  std::cout << "The loss is " << clean << " for the toy, " << spliced << " with the reconstruction, and "
            << erased << " with no stream.\nSo " << config.model.setting<Index>("active")
            << " features a token recover " << 100 * recovered << "% of it.\n";
  return recovered >= 0.9 ? 0 : 1;
}
