#include <headlight/models/run_config.h>

#include <headlight/autograd/error.h>

#include <array>
#include <cmath>

namespace headlight {
namespace {

RunConfig induction() { return {}; }

// nanoGPT's recipe for a CPU.
RunConfig characters() {
  const double residual_init = 1 / std::sqrt(2.0 * 4);
  return {.model = {.vocab = 0,
                    .layers = 4,
                    .d_model = 128,
                    .d_ff = 512,
                    .tied = true,
                    .positions = Positions::learned,
                    .norm_bias = false,
                    .init_std = 0.02,
                    .attention_output_init = residual_init,
                    .ffn_output_init = residual_init},
          .task = "text",
          .steps = 2000,
          .batch = 12,
          .lr = 1e-3,
          .beta2 = 0.99,
          .weight_decay = 0.1,
          .warmup = 100,
          .decay = Decay::cosine,
          .final_lr_factor = 0.1,
          .probe_every = 100,
          .checkpoint_every = 500};
}

// The loss of "char" in a fraction of its time.
RunConfig fast_characters() {
  RunConfig config = characters();
  config.model.layers = 2;  // in so few steps, more tokens help more than more depth
  config.model.tied = false;
  config.model.positions = Positions::rotary;
  config.model.init_std = 0.08;
  config.steps = 300;
  config.batch = 20;
  config.optimizer = OptimizerKind::muon;
  config.lr = 1e-2;
  config.muon_lr = 0.02;
  config.warmup = 20;
  config.decay = Decay::linear;
  config.decay_start = 0.5;
  config.final_lr_factor = 0;
  return config;
}

RunConfig grammar() { return {.model = {.vocab = 0, .context = 32}, .task = "grammar"}; }

RunConfig markov() { return {.model = {.vocab = 3, .d_ff = 0}, .task = "markov"}; }

// For a pretrained model, which brings its own shape: the context here is only the length of a row.
RunConfig fine_tune() {
  RunConfig config = characters();
  config.model.context = 128;
  config.steps = 200;
  config.batch = 4;
  config.lr = 5e-5;
  config.warmup = 20;
  config.checkpoint_every = 100;
  return config;
}

struct Preset {
  const char* name;
  RunConfig (*make)();
};

constexpr std::array<Preset, 6> presets = {{{"induction", induction},
                                            {"char", characters},
                                            {"char-fast", fast_characters},
                                            {"grammar", grammar},
                                            {"markov", markov},
                                            {"fine-tune", fine_tune}}};

}  // namespace

RunConfig preset(std::string_view name) {
  std::string known;
  for (const Preset& preset : presets) {
    if (preset.name == name) return preset.make();
    known += (known.empty() ? "" : ", ") + std::string(preset.name);
  }
  throw InputError("there is no preset '" + std::string(name) + "'; choose one of " + known);
}

std::vector<std::string> preset_names() {
  std::vector<std::string> names;
  names.reserve(presets.size());
  for (const Preset& preset : presets) names.emplace_back(preset.name);
  return names;
}

}  // namespace headlight
