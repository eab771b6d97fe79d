// Against the files that reference/make.py wrote with PyTorch. Its configurations and settings match these.
#include <headlight/autograd/ops.h>
#include <headlight/autograd/tape.h>
#include <headlight/data/safetensors.h>
#include <headlight/nn/transformer.h>
#include <headlight/optim/adam.h>
#include <headlight/optim/sgd.h>

#include "support/checks.h"
#include "support/runtime.h"

namespace headlight::testing {
namespace {

constexpr double tolerance = 1e-4;
constexpr Index steps = 10;

SafetensorsReader open_reference(const std::string& name) {
  return SafetensorsReader(HEADLIGHT_TESTS_DIR "/optim/reference/" + name + ".safetensors");
}

void check_model(const std::string& name, TransformerConfig config) {
  CAPTURE(name);
  config.vocab = 11;
  config.context = 7;
  config.d_model = 16;
  config.d_ff = config.d_ff == 0 ? 0 : 10;
  const SafetensorsReader reference = open_reference(name);
  const auto check = [&](const std::string& key, const Tensor& actual) {
    CAPTURE(key);
    CHECK(relative_error(actual, reference.read(key)) < tolerance);
  };
  std::vector<NamedTensor> initial;
  for (const std::string& key : reference.names()) {
    if (key.starts_with("initial.")) initial.push_back({key.substr(key.find('.') + 1), reference.read(key)});
  }

  on_every_target([&] {
    Transformer model(config);
    model.load_parameters(initial);
    AdamW optimizer(
        decay_matrices_only(model.parameters()),
        {.lr = 3e-3, .beta2 = 0.98, .epsilon = config.attention_bias ? 1e-5 : 1e-8, .weight_decay = 0.1});
    std::vector<double> losses;
    std::vector<double> norms;
    for (Index step = 0; step < steps; ++step) {
      optimizer.zero_grad();
      Tape tape;
      const Tensor logits = model(select(reference.read("tokens"), 0, step));
      const Tensor loss = cross_entropy(logits, select(reference.read("targets"), 0, step));
      tape.backward(loss);
      if (step == 0) {
        check("logits", logits);
        for (const NamedTensor& p : model.named_parameters()) check("gradient." + p.name, p.tensor.grad());
      }
      losses.push_back(loss.item());
      norms.push_back(optimizer.step({.max_norm = 1}));
    }
    check("losses", tensor({steps}, losses));
    check("norms", tensor({steps}, norms));
    for (const NamedTensor& p : model.named_parameters()) check("final." + p.name, p.tensor);
  });
}

TEST_CASE("logits, every gradient and ten AdamW steps match PyTorch") {
  check_model("toy", {});
  check_model("gpt2", {.tied = true,
                       .positions = Positions::learned,
                       .activation = Activation::gelu_tanh,
                       .attention_bias = true,
                       .ffn_bias = true});
  check_model("llama", {.kv_heads = 2,
                        .d_head = 6,
                        .rotary_base = 500,
                        .activation = Activation::swiglu,
                        .norm = NormKind::rms});
  check_model("neox", {.kv_heads = 1,
                       .d_head = 6,
                       .rotary_dims = 4,
                       .activation = Activation::silu,
                       .layout = BlockLayout::parallel});
  check_model("encoder", {.causal = false,
                          .positions = Positions::sinusoidal,
                          .activation = Activation::relu,
                          .layout = BlockLayout::post_norm});
  check_model("attention_only", {.d_ff = 0, .positions = Positions::none});
}

// The gradients span nine orders of magnitude, so that it matters where epsilon is added.
template <class O, class Options>
void check_optimizer(const std::string& name, const Options& options) {
  CAPTURE(name);
  const SafetensorsReader reference = open_reference("optimizers");
  on_every_target([&] {
    for (const DType dtype : {DType::f32, DType::f64}) {
      Tensor parameter = cast(reference.read("initial"), dtype).set_requires_grad();
      O optimizer(std::vector{parameter}, options);
      for (Index step = 0; step < steps; ++step) {
        parameter.set_grad(cast(select(reference.read("gradients"), 0, step), dtype));
        optimizer.step();
      }
      CHECK(relative_error(parameter, reference.read(name)) < 2e-6);
    }
  });
}

TEST_CASE("Adam, AdamW and SGD match PyTorch") {
  const AdamOptions tuned{.lr = 0.05, .beta1 = 0.8, .beta2 = 0.9, .epsilon = 0.01, .weight_decay = 0.3};
  check_optimizer<Adam>("adam", AdamOptions{});
  check_optimizer<Adam>("adam_tuned", tuned);
  check_optimizer<AdamW>("adamw", AdamOptions{});
  check_optimizer<AdamW>("adamw_tuned", tuned);
  check_optimizer<SGD>("sgd", SGDOptions{});
  check_optimizer<SGD>("sgd_momentum", SGDOptions{.lr = 0.05, .momentum = 0.9, .weight_decay = 0.3});
  check_optimizer<SGD>("sgd_nesterov", SGDOptions{.lr = 0.05, .momentum = 0.9, .nesterov = true});
}

}  // namespace
}  // namespace headlight::testing
