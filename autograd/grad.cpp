#include <headlight/autograd/detail/pull_back.h>
#include <headlight/autograd/detail/recording.h>
#include <headlight/autograd/detail/state.h>
#include <headlight/autograd/grad.h>
#include <headlight/autograd/ops.h>

#include <fmt/format.h>

#include <optional>

namespace headlight {
namespace {

detail::TapeState& live_tape() {
  if (detail::current_tape() == nullptr)
    throw InputError(
        "grad: no Tape is recording; make one before the forward pass, and keep it until after grad");
  return *detail::current_tape();
}

// Takes off the tape what is recorded while it lives.
class Rewind {
 public:
  explicit Rewind(detail::TapeState& tape)
      : tape_(tape), nodes_(tape.nodes.size()), slots_(tape.slots.size()) {}
  ~Rewind() {
    while (tape_.nodes.size() > nodes_) tape_.nodes.pop_back();
    for (; tape_.slots.size() > slots_; tape_.slots.pop_back())
      detail::state(tape_.slots.back().value).tape = 0;
  }
  Rewind(const Rewind&) = delete;
  Rewind& operator=(const Rewind&) = delete;

 private:
  detail::TapeState& tape_;
  std::size_t nodes_;
  std::size_t slots_;
};

}  // namespace

std::vector<Tensor> grad(const Tensor& output, const std::vector<Tensor>& inputs,
                         const GradOptions& options) {
  detail::TapeState& tape = live_tape();
  const Tensor upstream =
      options.upstream.defined() ? options.upstream : detail::unit_upstream("grad", output);
  tape.check_start("grad", output, upstream);
  if (!tape.tracks(output) && !options.allow_unused) {
    throw InputError(
        "grad: the output is not on the tape; compute it from the inputs while the Tape lives, or set "
        "allow_unused if it is a constant");
  }
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (tape.tracks(inputs[i])) continue;
    throw InputError(
        fmt::format("grad: input {} is neither on the tape nor a leaf; call set_requires_grad() before the "
                    "forward pass, on "
                    "it or on a tensor that it is computed from",
                    i));
  }

  std::vector<Tensor> gradients =
      detail::pull_back(tape, output, upstream, inputs, {.recorded = options.record});
  std::optional<NoTape> unrecorded;
  if (!options.record) unrecorded.emplace();
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    Tensor& gradient = gradients[i];
    if (!gradient.defined() && !options.allow_unused) {
      throw InputError(
          fmt::format("grad: the output does not depend on input {}, of shape {}; pass the very tensor that "
                      "the forward pass "
                      "used, or set allow_unused to get zeros",
                      i, to_string(inputs[i].shape())));
    }
    if (!gradient.defined()) gradient = zeros(inputs[i].shape(), inputs[i].dtype());
    if (!detail::is_exclusive(gradient)) gradient = clone(gradient);  // each result owns its memory
    if (!options.record) detail::state(gradient).unrecorded_gradient = tape.id;
  }
  return gradients;
}

std::vector<Tensor> hessian_vector_product(const Tensor& loss, const std::vector<Tensor>& inputs,
                                           const std::vector<Tensor>& vector, const GradOptions& options) {
  if (vector.size() != inputs.size()) {
    throw InputError(
        fmt::format("hessian_vector_product: expected a vector in {} parts, one for each input, got {}",
                    inputs.size(), vector.size()));
  }
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (vector[i].shape() == inputs[i].shape() && vector[i].dtype() == inputs[i].dtype()) continue;
    throw InputError(
        fmt::format("hessian_vector_product: expected part {} of the vector to be {} {}, got {} {}", i,
                    to_string(inputs[i].dtype()), to_string(inputs[i].shape()), to_string(vector[i].dtype()),
                    to_string(vector[i].shape())));
  }
  std::optional<Rewind> rewind;
  if (!options.record) rewind.emplace(live_tape());

  const std::vector<Tensor> slopes = grad(
      loss, inputs, {.upstream = options.upstream, .record = true, .allow_unused = options.allow_unused});
  Tensor along_vector = zeros({}, loss.dtype());
  for (std::size_t i = 0; i < inputs.size(); ++i)
    along_vector = along_vector + cast(sum(slopes[i] * detach(vector[i])), loss.dtype());
  return grad(along_vector, inputs, {.record = options.record, .allow_unused = true});
}

}  // namespace headlight
