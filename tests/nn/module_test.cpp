#include <headlight/nn/attention.h>
#include <headlight/nn/registry.h>

#include "models.h"
#include "support/runtime.h"

namespace headlight::testing {
namespace {

struct Nested : Layer {
  Tensor gain = add_parameter("gain", ones({3}));
  Linear& up = add<Linear>("up", 3, 5, LinearOptions{.bias = true});
  Dropout& drop = add<Dropout>("drop", 0.5);
  Tensor tied = add_parameter("tied", gain);

  Tensor forward(const Tensor& x) override { return drop(up(x * gain * tied)); }
  using Module::add_parameter;
};

TEST_CASE("parameters are named in order, and a tied one counts once") {
  Nested module;
  std::vector<std::string> names;
  for (const NamedTensor& parameter : module.named_parameters()) names.push_back(parameter.name);
  CHECK(names == std::vector<std::string>{"gain", "up.weight", "up.bias"});
  CHECK(module.parameter_count() == 3 + 15 + 5);
  CHECK(module.parameter("up.bias").is(module.up.bias));
  CHECK(module.find("up") == &module.up);
  CHECK(module.find("down") == nullptr);
  CHECK(refuses([&] { module.parameter("up.wait"); }, {"up.wait", "up.weight"}));
  CHECK(refuses([&] { module.add_parameter("gain", ones({1})); }, {"gain"}));
}

TEST_CASE("loading copies the values and keeps ties, or changes nothing") {
  TransformerConfig config = small_config();
  config.tied = true;
  Transformer source(config, 1);
  Transformer target(config, 2);
  const Tensor before = target(some_tokens());
  std::vector<NamedTensor> values = source.named_parameters();
  SUBCASE("all is well") {
    target.load_parameters(values);
    CHECK(same_bits(target(some_tokens()), source(some_tokens())));
    CHECK(target.output_matrix().is(target.embedding_matrix()));
    source.embedding_matrix().fill(0);
    CHECK(sum(abs(target.embedding_matrix())).item() > 0);
    return;
  }
  std::string culprit = values.back().name;
  SUBCASE("one is missing") { values.pop_back(); }
  SUBCASE("one has another shape") { values.back().tensor = ones({1}); }
  SUBCASE("one is unknown") { values.push_back({culprit = "extra", ones({1})}); }
  CHECK(refuses([&] { target.load_parameters(values); }, {culprit}));
  CHECK(same_bits(target(some_tokens()), before));
}

TEST_CASE("frozen parameters get no gradient, but pass one on") {
  Nested module;
  module.up.freeze();
  Tape tape;
  tape.backward(sum(module(ones({9, 3}))));
  CHECK_FALSE(module.up.weight.grad().defined());
  CHECK(module.gain.grad().defined());
  module.zero_grad();
  CHECK_FALSE(module.gain.grad().defined());
  module.freeze(false);
  CHECK(module.up.weight.requires_grad());
}

TEST_CASE("evaluation is deterministic and leaves the training stream alone") {
  TransformerConfig config = small_config();
  Transformer without_dropout(config);
  config.dropout = 0.3;
  Transformer model(config);
  const auto second_training_pass = [&](bool evaluate_between) {
    const RandomScope stream(4);
    const Tensor first = model(some_tokens());
    if (evaluate_between) {
      const EvalScope evaluating(model);
      CHECK(same_bits(model(some_tokens()), without_dropout(some_tokens())));
    }
    Tensor second = model(some_tokens());
    CHECK_FALSE(same_bits(first, second));
    return second;
  };
  CHECK(same_bits(second_training_pass(true), second_training_pass(false)));
}

TEST_CASE("an EvalScope gives every module its own mode back") {
  Nested module;
  module.up.eval();
  {
    const EvalScope evaluating(module);
    CHECK_FALSE((module.training() || module.up.training() || module.drop.training()));
  }
  CHECK((module.training() && module.drop.training()));
  CHECK_FALSE(module.up.training());

  module.eval();
  module.drop.train();
  {
    const EvalScope evaluating(module);
    CHECK_FALSE(module.drop.training());
  }
  CHECK_FALSE(module.training());
  CHECK(module.drop.training());
}

struct Counting : Module {
  Tensor total = add_buffer("total", zeros({2}));
  Tensor calls = add_buffer("calls", zeros({}, DType::i32));
  HookPoint& listed = add_hook_point("hook_listed");
  HookPoint& large = add_hook_point_on_request("hook_large", HookAxes::per_head());
};

TEST_CASE("buffers are no parameters, but they are loaded and converted") {
  Counting source;
  source.total.fill(1.5);
  source.calls.fill(3);
  CHECK(source.parameters().empty());
  Counting target;
  target.load_buffers(source.named_buffers());
  target.convert(DType::f64);
  CHECK(same_bits(target.total, full({2}, 1.5, DType::f64)));
  CHECK(same_bits(target.calls, full({}, 3, DType::i32)));
  CHECK(refuses([&] { source.load_buffers({{"total", zeros({2})}}); }, {"calls"}));
  CHECK(same_bits(source.total, full({2}, 1.5)));
}

TEST_CASE("a hook point on request works by name, and is left out of hook_names") {
  const Counting module;
  CHECK(module.hook_names() == std::vector<std::string>{"hook_listed"});
  CHECK(module.all_hook_names() == std::vector<std::string>{"hook_listed", "hook_large"});
  CHECK(&module.hook_point("hook_large") == &module.large);
  CHECK(refuses([&] { module.hook_point("hook_larg"); }, {"hook_large"}));
}

TEST_CASE("hooks have TransformerLens's names and shapes") {
  Transformer model(varied_configs()[1]);
  const Shape residual{batch, length, 24};
  const Shape heads{batch, length, 4, 6};
  const Shape square{batch, 4, length, length};
  const Shape hidden{batch, length, 20};
  for (const auto& [name, shape] :
       std::vector<std::pair<std::string, Shape>>{{"hook_embed", residual},
                                                  {"hook_pos_embed", residual},
                                                  {"blocks.1.hook_resid_pre", residual},
                                                  {"blocks.1.hook_resid_mid", residual},
                                                  {"blocks.1.hook_resid_post", residual},
                                                  {"blocks.1.hook_attn_out", residual},
                                                  {"blocks.1.hook_mlp_out", residual},
                                                  {"blocks.1.attn.hook_q", heads},
                                                  {"blocks.1.attn.hook_k", heads},
                                                  {"blocks.1.attn.hook_v", heads},
                                                  {"blocks.1.attn.hook_z", heads},
                                                  {"blocks.1.attn.hook_attn_scores", square},
                                                  {"blocks.1.attn.hook_pattern", square},
                                                  {"blocks.1.attn.hook_result", {batch, length, 4, 24}},
                                                  {"blocks.1.mlp.hook_pre", hidden},
                                                  {"blocks.1.mlp.hook_post", hidden}}) {
    Tensor seen;
    const Hook hook = model.observe(name, [&](const Tensor& value) { seen = value; });
    model(some_tokens());
    CHECK(to_string(seen.shape()) + name == to_string(shape) + name);
  }
  CHECK(refuses([&] { model.hook_point("blocks.0.attn.hook_zed"); }, {"hook_zed", "hook_z"}));
}

TEST_CASE("at every hook point, watching changes no bit, and an edit takes effect") {
  for (const TransformerConfig& config : varied_configs()) {
    Transformer model(config);
    const Tensor plain = logits_and_gradients(model);
    for (const std::string& name : model.hook_names()) {
      CAPTURE(name);
      int calls = 0;
      Hook hook = model.observe(name, [&](const Tensor&) { ++calls; });
      CHECK(same_bits(logits_and_gradients(model), plain));
      CHECK(calls == 1);
      hook = model.edit(name, [](const Tensor& value) { return clone(value); });
      CHECK(relative_error(logits_and_gradients(model), plain) < 1e-5);
      // Negative, since a later norm would undo a positive factor on an earlier one's scale.
      hook = model.edit(name, [](const Tensor& value) { return tanh(value) * -0.5; });
      CHECK(relative_error(logits_and_gradients(model), plain) > 1e-3);
    }
    CHECK(same_bits(logits_and_gradients(model), plain));
  }
}

TEST_CASE("a gradient observer sees d loss / d value, in a frozen model too") {
  Transformer model(small_config());
  for (const char* name : {"hook_embed", "blocks.0.attn.hook_pattern", "blocks.1.attn.hook_result"}) {
    CAPTURE(name);
    const auto backward = [&] {
      Tape tape;
      tape.backward(cross_entropy(model(some_tokens()), some_tokens(2)));
    };
    Tensor probe;
    Hook hook = model.edit(name, [&](const Tensor& value) {
      probe = zeros(value.shape()).set_requires_grad();
      return value + probe;
    });
    backward();
    Tensor seen;
    hook = model.observe_gradient(name, [&](const Tensor& gradient) { seen = gradient; });
    backward();
    CHECK(relative_error(seen, probe.grad()) < 1e-5);
    model.freeze();
  }
}

TEST_CASE("editors run in order before observers, which cannot write") {
  HookPoint point;
  Tensor seen;
  const Hook observer = point.observe([&](const Tensor& value) { seen = value; });
  CHECK_FALSE(point.intercepted());
  const Hook first = point.edit([](const Tensor& value) { return value + 1; });
  const Hook second = point.edit([](const Tensor& value) { return value * 10; });
  CHECK(point(ones({1})).item() == 20);
  CHECK(seen.item() == 20);
  CHECK(refuses<Error>([&] { seen.fill(0); }));
  CHECK(refuses<Error>([&] { reshape(seen, {1, 1}).mutable_values(); }));

  const Hook reshaping = point.edit([](const Tensor&) { return ones({2}); });
  CHECK(refuses([&] { point(ones({1})); }, {"[1]", "[2]"}));
}

TEST_CASE("a hook ends with its scope, and may outlive its module") {
  Hook survivor;
  auto point = std::make_unique<HookPoint>();
  {
    const Hook brief = point->edit([](const Tensor& value) { return value * 0; });
    CHECK(point->watched());
  }
  CHECK_FALSE(point->watched());
  CHECK((*point)(ones({})).item() == 1);
  survivor = point->observe([](const Tensor&) {});
  point.reset();
}

struct CurrentOnly : MultiHeadAttention {
  explicit CurrentOnly(const TransformerConfig& config) : MultiHeadAttention(config) {
    change_scores([](const Tensor& scores) { return eye(scores.size(-1)) * 100 + scores * 0; });
  }
};

struct Silent : Layer {
  explicit Silent(const TransformerConfig& /*config*/) {}
  Tensor forward(const Tensor& x) override { return x * 0; }
};

struct Numbered : SequenceLayer {
  Numbered(const TransformerConfig& /*config*/, Index layer) : number(static_cast<double>(layer) + 1) {}
  Tensor forward(const Tensor& x, const AttentionInputs& /*inputs*/) override { return x * 0 + number; }
  double number;
};

TEST_CASE("a user's attention, feed-forward layer and block go into a Transformer") {
  TransformerConfig config = small_config();
  config.attention = "current_only";
  config.feed_forward = "silent";
  CHECK(refuses([&] { Transformer{config}; }, {"current_only"}));
  register_attention<CurrentOnly>("current_only");
  register_feed_forward<Silent>("silent");
  Transformer model(config);
  Tensor pattern;
  Tensor mlp_out;
  const Hook first = model.observe("blocks.1.attn.hook_pattern", [&](const Tensor& x) { pattern = x; });
  const Hook second = model.observe("blocks.1.hook_mlp_out", [&](const Tensor& x) { mlp_out = x; });
  model(some_tokens());
  CHECK(relative_error(pattern, broadcast_to(eye(length), pattern.shape())) < 1e-6);
  CHECK(sum(abs(mlp_out)).item() == 0);
  CHECK(model.attention(1) != nullptr);

  register_block<Numbered>(config.block = "numbered");
  Transformer numbered(config);
  CHECK(mean(numbered.residual(some_tokens())).item() == 2);
  CHECK(numbered.attention(0) == nullptr);
}

}  // namespace
}  // namespace headlight::testing
