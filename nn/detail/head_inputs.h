// How a block tells its attention that single heads read an edited copy of the residual stream.
#pragma once

#include <headlight/autograd/ops.h>
#include <headlight/nn/module.h>

namespace headlight::detail {

// Each is [batch, position, reader, d_model], or undefined where every head reads the layer's input. The
// readers of k and v are the key-value heads, or the query heads if each of those has its own copy.
struct HeadInputs {
  Tensor q;
  Tensor k;
  Tensor v;

  // If set, the caller does the products with the weights. The three are then already projected,
  // [batch, position, head, feature]; the layer puts its heads' outputs here, and returns its input.
  Tensor* z = nullptr;
};

// Calls attention(x, inputs) with these on offer. They do not travel in `inputs`, which a variant may
// replace. Throws if the layer did not take them, since the edit would be lost.
Tensor attend_with(const HeadInputs& offered, SequenceLayer& attention, const Tensor& x,
                   const AttentionInputs& inputs);

// What is on offer to this layer, if anything. Throws if x is not the input that they stand in for.
HeadInputs take_head_inputs(const SequenceLayer& attention, const Tensor& x);

// stage(x) for x [batch, position, heads, ...]. If x has several copies of each head, side by side, the stage
// runs once for each, so that hooks and variants see the shape that they always do.
template <class Stage>
Tensor for_each_copy(const Tensor& x, Index heads, const Stage& stage) {
  if (x.size(2) == heads) return stage(x);
  const Index copies = x.size(2) / heads;
  const Tensor grouped = reshape(x, {x.size(0), x.size(1), heads, copies, x.size(3)});
  std::vector<Tensor> results;
  results.reserve(copies);
  for (Index copy = 0; copy < copies; ++copy) results.push_back(stage(select(grouped, 3, copy)));
  return reshape(stack(results, 3), results.front().shape().with(2, x.size(2)));
}

}  // namespace headlight::detail
