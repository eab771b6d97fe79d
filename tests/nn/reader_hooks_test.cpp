#include <headlight/nn/attention.h>
#include <headlight/nn/block.h>
#include <headlight/nn/registry.h>

#include <algorithm>
#include <map>

#include "models.h"
#include "support/runtime.h"

namespace headlight::testing {
namespace {

constexpr std::array head_inputs = {"hook_attn_in", "hook_q_input", "hook_k_input", "hook_v_input"};

Tensor value_at(Block& block, const std::string& name, const Tensor& x) {
  Tensor seen;
  const Hook hook = block.observe(name, [&](const Tensor& value) { seen = value; });
  block(x);
  return seen;
}

// [batch, position, reader, feature]: `chosen` for this reader, and `rest` for the others.
Tensor for_reader(Index reader, const Tensor& chosen, const Tensor& rest) {
  return where(unsqueeze(equal(arange(rest.size(2)), static_cast<double>(reader)), 1), chosen, rest);
}

// Gains of one and biases of zero would hide their being left out.
void disturb_weights(Module& module) {
  for (Tensor& parameter : module.parameters()) parameter.assign(parameter + 0.1 * randn(parameter.shape()));
}

TEST_CASE("an edit of one head's input changes that head's reading, and no other's") {
  const RandomScope stream(1);
  const Tensor x = randn({batch, length, 24});
  const Tensor other = randn(x.shape());
  for (const TransformerConfig& config : varied_configs()) {
    Block block(config, 1);
    disturb_weights(block);
    for (const auto& [input, reading] :
         {std::pair("hook_q_input", "attn.hook_q"), std::pair("hook_k_input", "attn.hook_k"),
          std::pair("hook_v_input", "attn.hook_v"), std::pair("hook_attn_in", "attn.hook_z")}) {
      const Tensor plain = value_at(block, reading, x);
      const Index reader = plain.size(2) / 2;
      const Tensor expected = for_reader(reader, value_at(block, reading, other), plain);
      CHECK(same_bits(select(value_at(block, input, x), 2, reader), x));

      Hook hook = block.edit(
          input, [&](const Tensor& copies) { return for_reader(reader, unsqueeze(other, 2), copies); });
      CHECK(relative_error(value_at(block, reading, x), expected) < 1e-5);
      const Tensor output = block(x);
      hook = block.edit(reading, [&](const Tensor&) { return Tensor(expected); });
      CHECK(relative_error(output, block(x)) < 1e-5);  // so the stream itself was left alone
    }
  }
}

TEST_CASE("an edit of hook_mlp_in changes what the feed-forward layer reads, and not the stream") {
  const Tensor x = randn({batch, length, 24});
  const Tensor other = randn(x.shape());
  for (const TransformerConfig& config : varied_configs()) {
    if (config.d_ff == 0) continue;
    Block block(config);
    const bool parallel = config.layout == BlockLayout::parallel;
    CHECK(same_bits(value_at(block, "hook_mlp_in", x), parallel ? x : value_at(block, "hook_resid_mid", x)));
    Hook hook = block.edit("hook_mlp_in", [&](const Tensor&) { return Tensor(other); });
    const Tensor output = block(x);
    hook = block.edit("hook_mlp_out", [&](const Tensor&) {
      return (*block.mlp)(config.layout == BlockLayout::post_norm ? other : (*block.ln2)(other));
    });
    CHECK(same_bits(output, block(x)));
  }
}

TEST_CASE(
    "the heads' inputs are listed only on request, and watching them copies nothing and changes no bit") {
  for (const TransformerConfig& config : varied_configs()) {
    Transformer model(config);
    const Tensor plain = logits_and_gradients(model);
    for (const char* name : head_inputs) {
      const auto lists = [&](const std::vector<std::string>& names) {
        return std::count(names.begin(), names.end(), std::string("blocks.1.") + name) == 1;
      };
      CHECK((lists(model.all_hook_names()) && !lists(model.hook_names())));
      std::vector<Tensor> seen;
      Hook hook = model.block(1).observe(name, [&](const Tensor& value) { seen.push_back(value); });
      CHECK(same_bits(logits_and_gradients(model), plain));
      REQUIRE(seen.size() == 1);
      CHECK((seen[0].size(2) == 1 || seen[0].strides()[2] == 0));
      hook = model.block(1).edit(name, [](const Tensor& value) { return clone(value); });
      CHECK(relative_error(logits_and_gradients(model), plain) < 1e-5);
    }
  }
}

TEST_CASE("the readers' gradients and the skip connection's add up to the stream's") {
  TransformerConfig config = small_config();
  config.kv_heads = 2;
  config.layout = BlockLayout::parallel;
  Transformer model(config);
  for (const std::vector<std::string>& readers :
       {std::vector<std::string>{"hook_attn_in"}, {"hook_q_input", "hook_k_input", "hook_v_input"}}) {
    std::map<std::string, Tensor> gradients;
    std::vector<Hook> hooks;
    std::vector<std::string> names = readers;
    names.insert(names.end(), {"hook_resid_pre", "hook_mlp_in", "hook_resid_post"});
    hooks.reserve(names.size());
    for (const std::string& name : names) {
      hooks.push_back(
          model.block(1).observe_gradient(name, [&, name](const Tensor& x) { gradients[name] = clone(x); }));
    }
    logits_and_gradients(model);
    Tensor total = gradients["hook_mlp_in"] + gradients["hook_resid_post"];
    for (const std::string& name : readers) total = total + sum(gradients[name], 2);
    CHECK(relative_error(total, gradients["hook_resid_pre"]) < 1e-5);
  }
}

TEST_CASE("other edits keep their shapes and their effect while heads read their own copies") {
  Transformer model(varied_configs()[5]);
  for (const std::string& name : model.block(1).all_hook_names()) {
    CAPTURE(name);
    Shape shape;
    Hook hook = model.block(1).observe(name, [&](const Tensor& value) { shape = value.shape(); });
    model(some_tokens());
    const Tensor factors = rand(shape) + 0.5;
    hook = model.block(1).edit(name, [&](const Tensor& value) { return value * factors; });
    const Tensor expected = model(some_tokens());
    const Hook copies = model.block(1).edit("hook_attn_in", [](const Tensor& value) { return value; });
    CHECK(relative_error(model(some_tokens()), expected) < 1e-5);
  }
}

TEST_CASE("a variant that changes its input refuses an edit of a head's input, which it would lose") {
  struct Doubling : MultiHeadAttention {
    using MultiHeadAttention::MultiHeadAttention;
    Tensor forward(const Tensor& x, const AttentionInputs& inputs) override {
      return MultiHeadAttention::forward(x * 2, inputs);
    }
  };
  struct Bypassing : MultiHeadAttention {
    using MultiHeadAttention::MultiHeadAttention;
    Tensor forward(const Tensor& x, const AttentionInputs& /*inputs*/) override { return x; }
  };
  register_attention<Doubling>("doubling");
  register_attention<Bypassing>("bypassing");
  for (const char* name : {"doubling", "bypassing"}) {
    Transformer model({.attention = name});
    const Hook hook = model.edit("blocks.0.hook_q_input", [](const Tensor& value) { return value; });
    CHECK(refuses([&] { model(some_tokens()); }, {"single heads", "hook_q"}));
  }
}

TEST_CASE("hook_scale is a norm's divisor, and hook_normalized comes before its gain") {
  const Tensor x = tensor({1, 1, 2}, {1, 7});
  LayerNorm layer(2, 7);
  RMSNorm rms(2, 11);
  const auto check = [&](Norm& norm, double scale, const Tensor& normalized) {
    norm.weight.fill(3);
    Tensor seen_scale, seen_normalized;
    const Hook hooks[] = {
        norm.observe("hook_scale", [&](const Tensor& value) { seen_scale = value; }),
        norm.observe("hook_normalized", [&](const Tensor& value) { seen_normalized = value; })};
    norm(x);
    CHECK(relative_error(seen_scale, full({1, 1, 1}, scale)) < 1e-6);
    CHECK(relative_error(seen_normalized, normalized) < 1e-6);
    const Hook frozen =
        norm.edit("hook_scale", [&](const Tensor& value) { return full(value.shape(), scale); });
    CHECK(relative_error(norm(x * 5), normalized * 15) < 1e-6);
  };
  check(layer, 4, tensor({1, 1, 2}, {-0.75, 0.75}));
  check(rms, 6, x / 6);
}

TEST_CASE("every stock hook point declares where its positions, heads and keys are") {
  for (const TransformerConfig& config : varied_configs()) {
    Transformer model(config);
    for (const std::string& name : model.all_hook_names()) {
      CAPTURE(name);
      Tensor seen;
      const Hook hook = model.observe(name, [&](const Tensor& value) { seen = value; });
      model(some_tokens());
      const HookAxes axes = model.hook_point(name).axes();
      CHECK(seen.size(axes.position) == length);
      CHECK((axes.head >= 0) == (seen.rank() == 4));
      if (axes.head >= 0)
        CHECK((seen.size(axes.head) == config.heads || seen.size(axes.head) == config.kv_heads));
      CHECK((axes.key == 3) == (seen.size(-1) == length));
    }
  }
}

}  // namespace
}  // namespace headlight::testing
