#include <headlight/inspect/detail/budget.h>
#include <headlight/inspect/detail/pattern_stream.h>
#include <headlight/inspect/detail/standard_roles.h>
#include <headlight/inspect/detail/structure.h>
#include <headlight/nn/cost.h>

#include <algorithm>
#include <set>

namespace headlight::detail {
namespace {

// These outweigh the products in a model of many narrow heads or layers.
constexpr double cost_per_query = 4000;  // of one head
constexpr double cost_per_key = 20;
constexpr double cost_per_activation_byte = 8;
constexpr double cost_per_pair_of_heads = 2000;

constexpr Index most_small_parameters = 20'000'000;

constexpr double pattern_copies = 4;  // the scores, masked and not, the pattern and a temporary

// A user's layers count as the stock ones.
ModelCost stock_cost(TransformerConfig config, Index length) {
  config.vocab = std::max<Index>(config.vocab, 1);
  config.context = std::max<Index>(length, 1);
  return stock_model_cost(config);
}

double head_count(const ModelView& model) { return static_cast<double>(all_heads(model).size()); }

}  // namespace

bool is_large(const ModelView& model) { return model.module().parameter_count() > most_small_parameters; }

bool is_large(const TransformerConfig& config) {
  return stock_model_cost(config).parameters > most_small_parameters;
}

double pass_cost(const ModelView& model, Index length) {
  const ModelCost cost = stock_cost(model.config(), length);
  // A weight that the config does not account for costs a multiply-add.
  const Index unaccounted = model.module().parameter_count() - stock_model_cost(model.config()).parameters;
  return cost.forward_flops_per_token + 2 * static_cast<double>(std::max<Index>(unaccounted, 0)) +
         cost_per_activation_byte * cost.activation_bytes_per_token +
         head_count(model) * (cost_per_query + cost_per_key * static_cast<double>(length));
}

double batches_cost(const ModelView& model, const std::vector<Batch>& batches) {
  double cost = 0;
  for (const Batch& batch : batches)
    cost += static_cast<double>(batch.tokens.count()) * pass_cost(model, batch.tokens.size(-1));
  return cost;
}

double effects_cost(const ModelView& model, const std::vector<Batch>& batches) {
  return head_count(model) * batches_cost(model, batches);
}

double circuit_cost(const ModelView& model, const std::vector<HeadScores>& heads, const Probe& probe) {
  std::set<Index> receiving_layers;
  for (const Head head : heads_with_role(heads, "induction")) receiving_layers.insert(head.layer);
  if (receiving_layers.empty() || probe.batches.empty()) return 0;
  double feeders = 0;
  for (const char* role : feeder_roles) feeders += static_cast<double>(heads_with_role(heads, role).size());

  // A pass records each feeder and each receiving layer, and each pair of those takes 8 runs of one block, or
  // of the whole model if its blocks cannot be run alone.
  const auto receivers = static_cast<double>(receiving_layers.size());
  const auto blocks = static_cast<double>(std::max<std::size_t>(model.structure().blocks.size(), 1));
  const double passes = feeders + receivers + 8 * feeders * receivers / blocks;
  const auto d_head = static_cast<double>(model.config().head_size());
  const double composition =
      head_count(model) * head_count(model) / 2 *
      (cost_per_pair_of_heads + 6 * d_head * d_head * static_cast<double>(model.config().d_model));
  return passes * batches_cost(model, {probe.batches.front()}) + composition;
}

PairBytes pair_bytes(const ModelView& model) {
  // In vectors of the stream's width, for each layer: attention's inputs and output on whole rows, and then
  // two passes with their gradients and the sums of those.
  constexpr double on_rows = 8;
  constexpr double on_tokens = 36;
  constexpr double logit_copies = 12;
  const TransformerConfig& config = model.config();
  const auto layers = static_cast<double>(std::max<Index>(config.layers, std::ssize(model.sites())));
  const auto width = static_cast<double>(std::max(config.d_model, config.heads * config.head_size()));
  const double logits = sizeof(float) * static_cast<double>(config.vocab);
  return {.per_position = sizeof(float) * layers * on_rows * width + (model.parts().residual ? 0 : logits),
          .per_token_run =
              sizeof(float) * (layers * (on_tokens * width + 3.0 * config.d_ff) + head_count(model) * width),
          .per_question = logit_copies * logits};
}

double whole_pattern_bytes(const TransformerConfig& config, Index length) {
  const auto side = static_cast<double>(length);
  return pattern_copies * sizeof(float) * static_cast<double>(config.heads) * side * side;
}

double scoring_bytes(const TransformerConfig& config, Index length) {
  TransformerConfig one_layer = config;  // without a tape, a layer's activations end with it
  one_layer.layers = 1;
  one_layer.vocab = 1;  // the logits come in chunks
  const auto side = static_cast<double>(length);
  const double activations = stock_cost(one_layer, length).activation_bytes_per_token * side;

  const double whole = whole_pattern_bytes(config, length);
  const double piece = std::max(pattern_copies * sizeof(float) * most_pattern_cells, whole / side);
  // The duplicate and the induction role each keep a bit for every key that a query sees.
  const double role_keys = 2 * side * side / (config.causal ? 16 : 8);
  return activations + role_keys + (has_stock_attention(config) ? std::min(whole, piece) : whole);
}

}  // namespace headlight::detail
