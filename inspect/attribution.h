// What the residual stream says about the logits.
#pragma once

#include <headlight/data/task.h>
#include <headlight/inspect/head.h>

#include <optional>

namespace headlight {

// One writer's direct share of each target's logit, as [batch, position]; 0 where the target is ignored.
struct Attribution {
  std::string component;     // "embed", "pos_embed", "0.2", "0.attn_bias", "0.mlp" or "final_bias"
  std::optional<Head> head;  // if it is one
  Tensor logit;              // over all the components, these add up to the target's logit
  Tensor centered;           // and these to that logit less the mean logit, which is what the softmax sees
};

// Direct logit attribution. An attention layer with no hook_result is one component, "0.attn", and a
// Transformer's blocks that hide what they write are together "blocks". Throws unless the shares would add
// up, as those of post-norm blocks do not.
std::vector<Attribution> attribute_logits(const ModelView& model, const Batch& batch);

// What the model would predict if it stopped here.
struct LensLayer {
  std::string hook;  // the first hook_resid_pre, then each hook_resid_post
  double loss = 0;
  double accuracy = 0;
  std::vector<Token> top_tokens;  // at each position of the first sequence
  std::vector<double> top_probabilities;
  std::optional<double> metric{};  // in an analysis of prompt pairs
};

// It needs the view's readout.
std::vector<LensLayer> logit_lens(const ModelView& model, const std::vector<Batch>& batches);

}  // namespace headlight
