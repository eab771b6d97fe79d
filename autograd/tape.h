#pragma once

#include <headlight/autograd/pool.h>
#include <headlight/autograd/tensor.h>

namespace headlight {

namespace detail {
struct TapeState;
struct TapeNode;
struct GradientAccess;
struct NodeGradients;
}  // namespace detail

// While a Tape lives, the ops of its thread are recorded on it. Values outlive it, as constants.
class Tape {
 public:
  Tape();
  ~Tape();
  Tape(const Tape&) = delete;
  Tape& operator=(const Tape&) = delete;

  // Adds d loss / d leaf to every leaf's grad(). A tape runs backward once, and records nothing after that.
  void backward(const Tensor& loss);
  void backward(const Tensor& output, const Tensor& upstream);

  std::vector<Tensor> leaves() const;  // those that the recorded ops use, each once

  static bool recording();  // whether this thread's ops are being recorded now

 private:
  std::shared_ptr<detail::TapeState> state_;
  detail::TapeState* outer_;
};

// Nothing is recorded while one of these lives.
class NoTape {
 public:
  NoTape();
  ~NoTape();
  NoTape(const NoTape&) = delete;
  NoTape& operator=(const NoTape&) = delete;

 private:
  detail::TapeState* outer_;
};

// What an op's backward function works with. Inputs are numbered as they were given to Op.
class Gradients {
 public:
  const Tensor& output(int index = 0) const;  // d loss / d output
  bool wants(int input) const;
  const Tensor& input(int index) const;
  Tensor result(int index = 0) const;  // the output itself, as it was recorded

  // Adds to d loss / d input, summing over the axes along which the input was broadcast. Every input that
  // wants a gradient must get one; the others ignore it.
  void add(int input, const Tensor& gradient);

  // Whether the tape is recording this function, for a higher derivative. See Op::record_differentiable.
  bool recorded() const;

  // While recorded(): gives every input its gradient through `twin`, which is the op's one output as this
  // function has computed it again, from input() and with other ops.
  void add_through(const Tensor& twin);

 private:
  friend struct detail::GradientAccess;
  Gradients(detail::TapeState& tape, detail::TapeNode& node, detail::NodeGradients* apart)
      : tape_(tape), node_(node), apart_(apart) {}
  Tensor& total(int input);

  detail::TapeState& tape_;
  detail::TapeNode& node_;
  detail::NodeGradients* apart_;  // null in Tape::backward, whose gradients are on the tape and the leaves
};

namespace detail {
// Like std::function, but with the closure in the pool.
struct BackwardFunction {
  std::shared_ptr<void> closure;
  void (*call)(void* closure, Gradients& gradients) = nullptr;

  template <class F>
  static BackwardFunction from(F function) {
    return {std::allocate_shared<F>(PoolAllocator<F>(), std::move(function)),
            [](void* stored, Gradients& gradients) { (*static_cast<F*>(stored))(gradients); }};
  }
};
}  // namespace detail

// Defines a differentiable op, built-in or a user's:
//
//   Tensor softplus(const Tensor& x) {
//     Op op("softplus", {x});
//     return op.record(log(1 + exp(x)), [x](Gradients& g) { g.add(0, g.output() * sigmoid(x)); });
//   }
//
// Other ops that it calls before record() are not recorded, and the profile counts their time as this op's.
// grad() runs the backward function and keeps the tape, so that function must not overwrite what it captured.
// An op that has no gradient takes detached inputs, since backward refuses one that never called record().
class Op {
 public:
  // The name must outlive the tape, as a literal does. An undefined input stands for an absent option.
  Op(const char* name, std::initializer_list<Tensor> inputs);
  Op(const char* name, std::span<const Tensor> inputs);
  ~Op();
  Op(const Op&) = delete;
  Op& operator=(const Op&) = delete;

  // Throws an InputError with the op's name, the expectation, and the inputs' dtypes and shapes.
  void expect(bool condition, const char* expectation) const;
  [[noreturn]] void fail(const std::string& problem) const;

  bool needs_gradient() const { return recording_ || unrecorded_gradient_ != 0; }
  void count_flops(double forward, double backward);  // for the profile

  template <std::invocable<Gradients&> F>
  Tensor record(Tensor output, F backward) {
    record(std::span(&output, 1), std::move(backward));
    return output;
  }

  // For an op with several outputs. Those that the loss does not use get a zero gradient.
  template <std::invocable<Gradients&> F>
  void record(std::span<Tensor> outputs, F backward) {
    if (recording_) append(outputs, detail::BackwardFunction::from(std::move(backward)));
    finish(outputs);
  }

  // A second derivative through record() throws. With these it works, on a promise: while
  // Gradients::recorded(), the function computes with ops alone, from the op's inputs, Gradients::output(),
  // Gradients::result() and constants. Any other value from the forward pass is not on the tape.
  template <std::invocable<Gradients&> F>
  Tensor record_differentiable(Tensor output, F backward) {
    differentiable_ = true;
    return record(std::move(output), std::move(backward));
  }
  template <std::invocable<Gradients&> F>
  void record_differentiable(std::span<Tensor> outputs, F backward) {
    differentiable_ = true;
    record(outputs, std::move(backward));
  }

 private:
  void finish(std::span<Tensor> outputs);
  void append(std::span<Tensor> outputs, detail::BackwardFunction backward);

  const char* name_;
  detail::PoolVector<Tensor> inputs_;
  detail::TapeState* tape_;
  bool recording_ = false;
  bool recorded_ = false;
  bool differentiable_ = false;
  std::uint64_t unrecorded_gradient_ = 0;  // the newest among the inputs'; see TensorState
  int exceptions_ = 0;                     // in flight when it began
  double started_ = 0;
  double forward_flops_ = 0;
  double backward_flops_ = 0;
};

}  // namespace headlight
