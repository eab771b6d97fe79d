#include <headlight/nn/detail/head_inputs.h>

#include <utility>

namespace headlight::detail {
namespace {

struct Offer {
  Offer(const HeadInputs& inputs, const SequenceLayer& attention, const Tensor& x)
      : inputs(inputs), attention(attention), x(x), outer(std::exchange(current, this)) {}
  ~Offer() { current = outer; }
  Offer(const Offer&) = delete;
  Offer& operator=(const Offer&) = delete;

  static inline thread_local Offer* current = nullptr;
  const HeadInputs& inputs;
  const SequenceLayer& attention;
  const Tensor& x;
  Offer* const outer;
  bool taken = false;
};

[[noreturn]] void refuse_head_inputs() {
  throw InputError(
      "the inputs of single heads cannot be edited in this variant of attention, since it does not pass its "
      "input "
      "unchanged to MultiHeadAttention::forward; edit hook_q, hook_k or hook_v instead");
}

}  // namespace

Tensor attend_with(const HeadInputs& offered, SequenceLayer& attention, const Tensor& x,
                   const AttentionInputs& inputs) {
  if (!offered.q.defined() && !offered.k.defined() && !offered.v.defined()) return attention(x, inputs);
  Offer offer(offered, attention, x);
  Tensor result = attention(x, inputs);
  if (!offer.taken) refuse_head_inputs();
  return result;
}

HeadInputs take_head_inputs(const SequenceLayer& attention, const Tensor& x) {
  Offer* const offer = Offer::current;
  if (offer == nullptr || &offer->attention != &attention) return {};
  if (!x.is(offer->x)) refuse_head_inputs();
  offer->taken = true;
  return offer->inputs;
}

}  // namespace headlight::detail
