// The tape's records, and what built-in ops may do with them beyond the public interface.
#pragma once

#include <headlight/autograd/kernels/view.h>
#include <headlight/autograd/tape.h>

namespace headlight::detail {

struct TapeInput {
  Tensor value;
  bool wants_gradient = false;
  bool got_gradient = false;
};

struct TapeNode {
  const char* name;
  PoolVector<TapeInput> inputs;
  std::size_t first_slot;
  std::size_t outputs;
  BackwardFunction backward;
  double backward_flops;
  std::uint64_t versions = 0;  // summed over the inputs and outputs; versions only grow
};

// The gradient of a tensor that was split. Kernels write its parts in place, which saves joining them.
struct JoinedGradient {
  Shape shape;
  int axis;
  Tensor whole;  // made on first use

  Tensor part(Index begin, Index size, DType dtype);
};

struct TapeSlot {
  Tensor value;
  Tensor gradient;
  std::shared_ptr<JoinedGradient> joined;  // for a part of a split, until its window is handed out
  Index begin = 0;
};

struct TapeState {
  std::uint64_t id = 0;
  TapeState* enclosing = nullptr;  // the live tape before this one, even if a NoTape hid it
  bool finished = false;
  const char* unrecorded_op = nullptr;  // it ended without record(), which cuts the gradient
  PoolVector<TapeNode> nodes;
  PoolVector<TapeSlot> slots;

  bool tracks(const Tensor& x) const;  // whether a gradient can flow into x
  std::uint64_t versions(const TapeNode& node) const;
  Tensor& gradient_of(const Tensor& x);
};

TapeState*& current_tape();

// Where a kernel can write an input's gradient directly: the first writer overwrites and later ones add.
// It is contiguous, and valid until the next call on the same Gradients.
struct GradientTarget {
  kernels::View view;
  bool accumulate;
};

struct GradientAccess {
  static Gradients make(TapeState& tape, TapeNode& node) { return {tape, node}; }
  static GradientTarget target(Gradients& gradients, int input);
  static Tensor take_output(Gradients& gradients);
  static Tensor buffer(Gradients& gradients, int input);
};

inline GradientTarget gradient_target(Gradients& g, int input) { return GradientAccess::target(g, input); }

// Memory for a gradient that the op will then add(). Only its last stride is sure to be 1.
inline Tensor gradient_buffer(Gradients& g, int input) { return GradientAccess::buffer(g, input); }

// The upstream gradient, moved out so that a kernel may reuse its memory if it is exclusive.
inline Tensor take_output(Gradients& g) { return GradientAccess::take_output(g); }

// Sums over the axes along which `shape` was broadcast.
Tensor sum_to(const Tensor& x, const Shape& shape);

// Brackets an op's forward or backward work for the current Profiler. Only the outermost bracket counts.
struct ProfileState {
  static double begin();
  static void end(const char* op, double began, bool backward, double flops);
};

}  // namespace headlight::detail
