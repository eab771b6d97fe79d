// Circuits through a user's layers and models.
#include <headlight/nn/feed_forward.h>
#include <headlight/nn/registry.h>

#include "own_models.h"
#include "pair_models.h"

namespace headlight::testing {
namespace {

Tensor one_back(const Tensor& x) { return concat({slice(x, 1, 0, 1), slice(x, 1, 0, x.size(1) - 1)}, 1); }

// The stock attention's function and parameters, with all of its hook points, only hook_z, or none.
enum class Exposed { all, z, nothing };

template <Exposed exposed>
class ScratchAttention : public SequenceLayer {
 public:
  explicit ScratchAttention(const TransformerConfig& /*config*/) {
    for (const char* name : {"hook_q", "hook_k", "hook_v", "hook_z"}) {
      if (exposed == Exposed::all || (exposed == Exposed::z && name[5] == 'z')) add_hook_point(name);
    }
  }

  Tensor forward(const Tensor& x, const AttentionInputs& inputs) override {
    const auto through = [&](const char* name, const Tensor& value) {
      return has_hook(name) ? hook_point(name)(value) : value;
    };
    const auto [q, k, v] = split(reshape(qkv_(x), {x.size(0), x.size(1), 9, 8}), 2, {3, 3, 3});
    const Tensor z = attention(rotary(through("hook_q", q)), rotary(through("hook_k", k)),
                               through("hook_v", v), {.padding = inputs.padding});
    return out_(reshape(through("hook_z", z), x.shape()));
  }

 private:
  Linear& qkv_ = add<Linear>("qkv", 24, 72);
  Linear& out_ = add<Linear>("out", 24, 24);
};

class SmearedBiasedAttention : public MultiHeadAttention {
 public:
  explicit SmearedBiasedAttention(const TransformerConfig& config) : MultiHeadAttention(config) {
    change_keys([](const Tensor& k) { return k + one_back(k); });
  }
  Tensor forward(const Tensor& x, const AttentionInputs& inputs) override {
    return MultiHeadAttention::forward(
        x, {.padding = inputs.padding, .bias = 0.3 * arange(x.size(1), x.dtype())});
  }
};

class KeySharingAttention : public MultiHeadAttention {  // the last head reads the keys of the one before it
 public:
  explicit KeySharingAttention(const TransformerConfig& config) : MultiHeadAttention(config) {
    change_keys([](const Tensor& k) { return concat({slice(k, 2, 0, 2), slice(k, 2, 1, 2)}, 2); });
  }
};

class OutputGatedAttention : public MultiHeadAttention {
 public:
  explicit OutputGatedAttention(const TransformerConfig& config) : MultiHeadAttention(config) {}
  Tensor forward(const Tensor& x, const AttentionInputs& inputs) override {
    return sigmoid(x) * MultiHeadAttention::forward(x, inputs);
  }
};

class InputShiftedAttention : public MultiHeadAttention {
 public:
  explicit InputShiftedAttention(const TransformerConfig& config) : MultiHeadAttention(config) {}
  Tensor forward(const Tensor& x, const AttentionInputs& inputs) override {
    return MultiHeadAttention::forward(x + one_back(x), inputs);
  }
};

// Later layers add the first one's values to theirs, past the residual stream.
class ValueResidualAttention : public MultiHeadAttention {
 public:
  ValueResidualAttention(const TransformerConfig& config, Index layer) : MultiHeadAttention(config) {
    change_values([layer](const Tensor& v) {
      if (layer == 0) first_values = v;
      return v + first_values;
    });
  }
  static inline Tensor first_values;
};

template <int direction>
class ShiftingFeedForward : public FeedForward {
 public:
  explicit ShiftingFeedForward(const TransformerConfig& config) : FeedForward(config) {}
  Tensor forward(const Tensor& x) override {
    return FeedForward::forward(x + (direction < 0 ? one_back(x) : mean(x, 1, true)));
  }
};

// The stock block's function and parameters, with the hook points of the stream alone.
class HandBlock : public SequenceLayer {
 public:
  explicit HandBlock(const TransformerConfig& config)
      : parallel_(config.layout == BlockLayout::parallel),
        ln1_(add<LayerNorm>("ln1", 24)),
        attn_(add<MultiHeadAttention>("attn", config)),
        ln2_(add<LayerNorm>("ln2", 24)),
        mlp_(add<FeedForward>("mlp", config)) {}

  Tensor forward(const Tensor& input, const AttentionInputs& inputs) override {
    const Tensor x = pre_(input);
    const Tensor mid = x + attn_out_(attn_(ln1_(x), inputs));
    return post_(mid + mlp_out_(mlp_(ln2_(parallel_ ? x : mid))));
  }

 private:
  bool parallel_;
  Norm& ln1_;
  MultiHeadAttention& attn_;
  Norm& ln2_;
  FeedForward& mlp_;
  HookPoint& pre_ = add_hook_point("hook_resid_pre");
  HookPoint& attn_out_ = add_hook_point("hook_attn_out");
  HookPoint& mlp_out_ = add_hook_point("hook_mlp_out");
  HookPoint& post_ = add_hook_point("hook_resid_post");
};

TransformerConfig own_kind(std::string TransformerConfig::*place, const char* name) {
  static const bool registered = [] {
    register_attention<ScratchAttention<Exposed::all>>("edges-all");
    register_attention<ScratchAttention<Exposed::z>>("edges-z");
    register_attention<ScratchAttention<Exposed::nothing>>("edges-nothing");
    register_attention<SmearedBiasedAttention>("edges-smeared");
    register_attention<KeySharingAttention>("edges-shared-keys");
    register_attention<OutputGatedAttention>("edges-gated");
    register_attention<InputShiftedAttention>("edges-shifted");
    register_attention<ValueResidualAttention>("edges-value-residual");
    register_feed_forward<ShiftingFeedForward<-1>>("edges-back");
    register_feed_forward<ShiftingFeedForward<1>>("edges-ahead");
    register_block<HandBlock>("edges-block");
    return true;
  }();
  REQUIRE(registered);
  TransformerConfig config = model_kinds().at("toy");
  config.*place = name;
  return config;
}

constexpr auto own_attention = &TransformerConfig::attention;

TEST_CASE("a user's layers are split as far as they allow, and the circuit says how far") {
  struct Case {
    TransformerConfig config;
    std::string destination;  // one that the graph must have, and that must matter
    std::size_t notes;
  };
  for (const Case& each : {Case{own_kind(own_attention, "edges-all"), "1.2.k", 0},
                           Case{own_kind(own_attention, "edges-z"), "1.2", 2},
                           Case{own_kind(own_attention, "edges-nothing"), "attn1", 2},
                           Case{own_kind(own_attention, "edges-smeared"), "1.2.k", 0},
                           Case{own_kind(own_attention, "edges-shifted"), "1.2.k", 0},
                           Case{own_kind(own_attention, "edges-shared-keys"), "1.2.k", 0},
                           Case{own_kind(own_attention, "edges-gated"), "attn1", 2},
                           Case{own_kind(&TransformerConfig::feed_forward, "edges-back"), "mlp1", 0},
                           Case{own_kind(&TransformerConfig::block, "edges-block"), "mlp1", 0}}) {
    CAPTURE(each.config.attention + each.config.feed_forward + each.config.block);
    const auto model = exact_model(each.config);
    const EdgeCircuit circuit = circuit_of(*model, ragged_pairs(), {.edges = 0});
    CHECK(scores_of(circuit).at({"mlp0", each.destination}) != 0);
    const auto is_on_a_layer = [](const std::string& note) { return contains(note, "hook_"); };
    CHECK(std::ranges::count_if(circuit.notes, is_on_a_layer) == each.notes);
    check_both_ends(*model, ragged_pairs());
    check_eap_is_the_derivative(*model, model->embedding_matrix());
  }
}

TEST_CASE("a layer that looks ahead shares no prefix") {
  PromptPairs pairs = ragged_pairs();
  pairs.rows.erase(pairs.rows.begin(), pairs.rows.begin() + 2);  // the layer would see padding
  check_both_ends(*exact_model(own_kind(&TransformerConfig::feed_forward, "edges-ahead")), pairs);
}

TEST_CASE("the same function in a user's layers has the stock model's scores") {
  const auto scores_with = [](const TransformerConfig& config, bool own) {
    TransformerConfig stock = config;
    stock.attention = stock.block = "";
    const auto model = exact_model(own ? config : stock);
    model->load_parameters(exact_model(stock)->named_parameters());
    return scores_of(circuit_of(*model, ragged_pairs(), {.edges = 0}));
  };
  TransformerConfig parallel = own_kind(&TransformerConfig::block, "edges-block");
  parallel.layout = BlockLayout::parallel;
  for (const TransformerConfig& config :
       {own_kind(own_attention, "edges-all"), own_kind(&TransformerConfig::block, "edges-block"), parallel})
    check_alike(scores_with(config, true), scores_with(config, false));

  EdgeValues by_head;
  for (const auto& [edge, score] : scores_with(own_kind(own_attention, "edges-z"), false))
    by_head[{edge.first, edge.second[1] == '.' ? edge.second.substr(0, 3) : edge.second}] += score;
  check_alike(scores_with(own_kind(own_attention, "edges-z"), true), by_head);
}

TEST_CASE("a block that runs twice has edges for each run, with or without a readout") {
  LoopedModel looped;
  randomize(looped);
  UnrolledModel unrolled(looped);
  looped.convert(DType::f64);
  unrolled.convert(DType::f64);
  const EdgeValues expected = scores_of(circuit_of({unrolled, small_config()}, ragged_pairs(), {.edges = 0}));
  CHECK(expected.contains({"1.2", "2.0.q"}));
  for (const ModelView& view : {ModelView(looped, small_config()), ModelView(looped, small_config(), {})}) {
    check_alike(scores_of(circuit_of(view, ragged_pairs(), {.edges = 0})), expected);
    const Ablation of_the_second_run(view, {{2, 1}});
    check_both_ends(view, ragged_pairs());
  }
}

TEST_CASE("a model that hides its stream, or passes values beside it, is refused with the reason") {
  const auto refusal = [](const ModelView& model) {
    return input_error([&] { circuit_of(model, ragged_pairs(), {}); });
  };
  CHECK(contains(refusal(*exact_model(own_kind(own_attention, "edges-value-residual"))),
                 "attn1 is no function of"));
  ValueResidualAttention::first_values = {};
  OddModel odd;
  CHECK(contains(refusal({odd, small_config()}), "hook_resid_pre"));
}

}  // namespace
}  // namespace headlight::testing
