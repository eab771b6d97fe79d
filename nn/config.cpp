#include <headlight/nn/config.h>

#include <headlight/autograd/error.h>
#include <headlight/nn/detail/ranges.h>

#include <fmt/format.h>

namespace headlight {
namespace {

using detail::check_number;
using detail::check_range;

// Far above any real model, and low enough that no count derived from the sizes overflows.
constexpr Index max_width = Index{1} << 20;
constexpr Index max_length = Index{1} << 26;
constexpr Index max_layers = Index{1} << 14;

}  // namespace

void TransformerConfig::validate() const {
  check_range("vocab", vocab, 1, max_length);
  check_range("context", context, 1, max_length);
  check_range("layers", layers, 1, max_layers);
  check_range("d_model", d_model, 1, max_width);
  check_range("heads", heads, 1, max_width);
  check_range("kv_heads", kv_heads, 0, heads);
  check_range("d_head", d_head, 0, max_width / heads);
  check_range("d_value", d_value, 0, max_width / heads);
  check_range("d_ff", d_ff, 0, 16 * max_width);
  if (d_head == 0 && d_model % heads != 0) {
    throw InputError(
        fmt::format("{} heads do not divide the width d_model = {}; choose a divisor of {}, or set d_head",
                    heads, d_model, d_model),
        "heads");
  }
  if (heads % kv_head_count() != 0) {
    throw InputError(
        fmt::format("kv_heads = {} does not divide heads = {}; choose a divisor", kv_heads, heads),
        "kv_heads");
  }
  if (positions == Positions::rotary) {
    check_range("rotary_dims", rotary_dims, 0, head_size());
    const Index turned = rotary_dims > 0 ? rotary_dims : head_size();
    if (turned % 2 != 0) {
      throw InputError(
          fmt::format("rotary positions turn pairs of features, but each head has {}; make the head size or "
                      "rotary_dims even",
                      turned),
          rotary_dims > 0 ? "rotary_dims" : "d_head");
    }
  }
  if (d_ff == 0 && !feed_forward.empty() && block.empty()) {
    throw InputError("d_ff = 0 leaves out the feed-forward layer " + feed_forward + "; set d_ff above 0",
                     "d_ff");
  }
  check_range("sliding_window", sliding_window, 0, max_length);
  check_range("full_layers", full_layers, 0, max_layers);
  if (sliding_window > 0 && !causal) {
    throw InputError(
        "a sliding window looks back from each query, so it needs causal attention; set causal, or set "
        "sliding_window to 0",
        "sliding_window");
  }
  check_number("score_cap", score_cap, score_cap == 0 || (score_cap >= 1e-9 && score_cap <= 1e9),
               "0, or from 1e-9 to 1e9");
  check_number("rotary_base", rotary_base, rotary_base > 0, "above 0");
  check_number("rotary_scale", rotary_scale, rotary_scale > 0, "above 0");
  check_range("rotary_original_context", rotary_original_context, 1, max_length);
  check_number("rotary_low_turns", rotary_low_turns, rotary_low_turns >= 0, "at least 0");
  check_number("rotary_high_turns", rotary_high_turns, rotary_high_turns > rotary_low_turns,
               "above rotary_low_turns");
  check_number("norm_epsilon", norm_epsilon, norm_epsilon > 0, "above 0");
  check_number("dropout", dropout, dropout >= 0 && dropout < 1, "at least 0 and below 1");
  check_number("init_std", init_std, init_std >= 0, "at least 0");
  check_number("attention_output_init", attention_output_init, attention_output_init >= 0, "at least 0");
  check_number("ffn_output_init", ffn_output_init, ffn_output_init >= 0, "at least 0");
}

}  // namespace headlight
