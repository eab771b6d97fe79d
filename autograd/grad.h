// Gradients as values. These work on the current Tape, change no leaf's grad(), and leave the tape usable.
//
//   Tape tape;
//   const Tensor loss = cross_entropy(model(x), targets);
//   const Tensor slope = grad(loss, {x}, {.record = true})[0];
//   tape.backward(loss + sum(slope * slope));  // a gradient penalty
#pragma once

#include <headlight/autograd/gradcheck.h>
#include <headlight/autograd/tape.h>

#include <functional>
#include <vector>

namespace headlight {

struct GradOptions {
  Tensor upstream{};          // of the output's shape; needed unless the output has one element
  bool record = false;        // puts the results on the tape, so that they can be differentiated in turn
  bool allow_unused = false;  // an input that the output does not depend on gets zeros, and not an error
};

// d output / d input for each input, which is a leaf or any value on the tape. Only the ops between the
// inputs and the output run backward, and those on the way to a hook's gradient observer.
std::vector<Tensor> grad(const Tensor& output, const std::vector<Tensor>& inputs,
                         const GradOptions& options = {});

// The Hessian of the loss in the inputs, times one vector whose parts have the inputs' shapes. Unless the
// result is recorded the tape does not grow, so that one forward pass serves any number of vectors.
std::vector<Tensor> hessian_vector_product(const Tensor& loss, const std::vector<Tensor>& inputs,
                                           const std::vector<Tensor>& vector,
                                           const GradOptions& options = {});

// gradcheck for second derivatives: it compares those of the recorded gradient with central differences of
// the plain one. The upstream gradient counts as one more input, after the last.
GradcheckResult gradgradcheck(const std::function<Tensor(const std::vector<Tensor>&)>& function,
                              const std::vector<Tensor>& inputs, const GradcheckOptions& options = {});

}  // namespace headlight
