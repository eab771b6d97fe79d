// The ops that layers and losses are made of.
#include "arguments.h"

#include <headlight/autograd/attention.h>
#include <headlight/autograd/losses.h>
#include <headlight/autograd/positions.h>
#include <headlight/autograd/sequences.h>
#include <headlight/autograd/terms.h>

namespace headlight::python {
namespace {

// Binds op(leading..., AttentionOptions), with the options as keywords.
template <class... Leading, class Op, class... Names>
void bind_attention_op(nb::module_& core, const char* name, const char* help, Op op, Names... names) {
  core.def(
      name,
      [op](Leading... tensors, bool causal, const MaybeTensor& padding, const MaybeTensor& bias, double scale,
           Index window, const MaybeTensor& sink, double cap) {
        return op(tensors..., {causal, or_undefined(padding), or_undefined(bias), scale, window,
                               or_undefined(sink), cap});
      },
      names..., nb::kw_only(), "causal"_a = true, "padding"_a = nb::none(), "bias"_a = nb::none(),
      "scale"_a = 0.0, "window"_a = 0, "sink"_a = nb::none(), "cap"_a = 0.0, help);
}

void bind_attention(nb::module_& core) {
  bind_attention_op<TensorLike, TensorLike, TensorLike>(
      core, "attention",
      "Fused scaled dot-product attention on [batch, position, head, d_head].\n\n"
      "A 0 in padding [batch, key] hides a key. The bias is added to the scores. A scale of 0 is 1 / "
      "sqrt(d_head), "
      "and a window or a cap of 0 is none. The sink [head] is one more logit in the softmax.",
      attention, "q"_a, "k"_a, "v"_a);
  bind_attention_op<TensorLike, TensorLike>(core, "attention_scores",
                                            "[batch, head, query, key], with -inf at hidden keys.",
                                            attention_scores, "q"_a, "k"_a);
  core.def(
      "attend", [](TensorLike pattern, TensorLike v) { return attend(pattern, v); }, "pattern"_a, "v"_a,
      "Mixes v [batch, key, head, d_value] by a pattern [batch, head, query, key].");

  const RotaryOptions usual;
  core.def(
      "rotary",
      [](TensorLike x, const MaybeTensor& positions, double base, Index dims, Index first_position,
         double scale, Index original_context, double low_turns, double high_turns) {
        const RotaryOptions options{base,      dims,      first_position, scale, original_context,
                                    low_turns, high_turns};
        return positions ? rotary(x, *positions, options) : rotary(x, options);
      },
      "x"_a, "positions"_a = nb::none(), nb::kw_only(), "base"_a = usual.base, "dims"_a = usual.dims,
      "first_position"_a = usual.first_position, "scale"_a = usual.scale,
      "original_context"_a = usual.original_context, "low_turns"_a = usual.low_turns,
      "high_turns"_a = usual.high_turns,
      "Turns x [batch, position, head, d_head] by its positions. The last four are Llama 3's scaling.");
  core.def(
      "positions_from_padding", [](TensorLike padding) { return positions_from_padding(padding); },
      "padding"_a, "Numbers each row's real tokens from 0.");
}

void bind_losses(nb::module_& core) {
  const auto loss = [&](const char* name,
                        Tensor (*op)(const Tensor&, const Tensor&, const CrossEntropyOptions&),
                        const char* help) {
    core.def(
        name,
        [op](TensorLike logits, TensorLike targets, double smoothing) {
          return op(logits, targets, {smoothing});
        },
        "logits"_a, "targets"_a, nb::kw_only(), "label_smoothing"_a = 0.0, help);
  };
  loss("cross_entropy", cross_entropy,
       "The mean loss of logits [..., classes] on i32 targets [...] other than -1, or on probabilities.");
  loss("cross_entropy_per_target", cross_entropy_per_target,
       "The loss of each target, and 0 where it is -1.");
  core.def(
      "count_targets", [](TensorLike targets) { return count_targets(targets); }, "targets"_a,
      "How many are not -1.");
  core.def(
      "mean_squared_error",
      [](TensorLike prediction, TensorLike target) { return mean_squared_error(prediction, target); },
      "prediction"_a, "target"_a, "mean((prediction - target) ** 2).");

  core.def(
      "add_loss", [](const std::string& name, const Tensor& term) { add_loss(name, term); }, "name"_a,
      "term"_a, "Adds a mean over the rows to the training loss, from anywhere in a forward pass.");
  core.def(
      "add_summed_loss", [](const std::string& name, const Tensor& term) { add_summed_loss(name, term); },
      "name"_a, "term"_a, "The same for a sum over the rows.");
  core.def(
      "log_value", [](const std::string& name, TensorLike value) { log_value(name, value.get()); }, "name"_a,
      "value"_a, "Puts a number, or a tensor's mean, in the run's log.");
}

}  // namespace

void bind_layer_ops(nb::module_& core) {
  core.def(
      "linear",
      [](TensorLike x, TensorLike weight, const MaybeTensor& bias) {
        return linear(x, weight, or_undefined(bias));
      },
      "x"_a, "weight"_a, "bias"_a = nb::none(), "x @ weight.T + bias, for a weight [out, in].");
  core.def(
      "embedding", [](TensorLike table, TensorLike indices) { return embedding(table, indices); }, "table"_a,
      "indices"_a, "Rows of a table [rows, d], as [..., d].");
  core.def(
      "layer_norm",
      [](TensorLike x, const MaybeTensor& gain, const MaybeTensor& bias, double epsilon) {
        return layer_norm(x, or_undefined(gain), or_undefined(bias), epsilon);
      },
      "x"_a, "gain"_a = nb::none(), "bias"_a = nb::none(), "epsilon"_a = 1e-5,
      "Centres and scales the last axis.");
  core.def(
      "rms_norm",
      [](TensorLike x, const MaybeTensor& gain, double epsilon) {
        return rms_norm(x, or_undefined(gain), epsilon);
      },
      "x"_a, "gain"_a = nb::none(), "epsilon"_a = 1e-5, "Scales the last axis to a root mean square of 1.");
  core.def(
      "linear_scan", [](TensorLike a, TensorLike b, int axis) { return linear_scan(a, b, axis); }, "a"_a,
      "b"_a, "axis"_a, "h[t] = a[t] * h[t - 1] + b[t], starting from 0.");
  core.def(
      "conv1d",
      [](TensorLike x, TensorLike weight, const MaybeTensor& bias, Index stride, Index padding,
         Index dilation, Index groups, bool causal) {
        return conv1d(x, weight, or_undefined(bias), {stride, padding, dilation, groups, causal});
      },
      "x"_a, "weight"_a, "bias"_a = nb::none(), nb::kw_only(), "stride"_a = 1, "padding"_a = 0,
      "dilation"_a = 1, "groups"_a = 1, "causal"_a = false,
      "Convolves x [batch, in, position] with a weight [out, in / groups, taps].");
  bind_attention(core);
  bind_losses(core);
}

}  // namespace headlight::python
