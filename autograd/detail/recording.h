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

// A recorded tensor in memory that another library can write to.
struct SharedValue {
  Tensor value;
  std::size_t checksum;

  bool has_changed() const;
};

struct TapeNode {
  const char* name;
  PoolVector<TapeInput> inputs;
  std::size_t first_slot;
  std::uint32_t outputs;
  bool differentiable;  // whether its backward function can be recorded
  BackwardFunction backward;
  double backward_flops;
  std::uint64_t versions = 0;  // summed over the inputs and outputs; versions only grow
  std::vector<SharedValue> shared{};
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
  std::uint64_t outermost_id = 0;
  bool finished = false;
  const char* unrecorded_op = nullptr;  // it ended without record(), which cuts the gradient
  PoolVector<TapeNode> nodes;
  PoolVector<TapeSlot> slots;

  bool tracks(const Tensor& x) const;  // whether a gradient can flow into x
  std::uint64_t versions(const TapeNode& node) const;
  void watch_shared_memory(TapeNode& node) const;  // adds to its `shared`
  Tensor& gradient_of(const Tensor& x);

  // What Tape::backward and grad() both demand. `caller` starts the messages.
  void check_start(const char* caller, const Tensor& output, const Tensor& upstream) const;
  void run(const char* caller, TapeNode& node, NodeGradients* apart);
};

// One node's gradients under grad(), which leaves nothing on the tape or the leaves.
struct NodeGradients {
  std::vector<Tensor> outputs;
  std::vector<Tensor> inputs;
  bool recorded = false;
  std::size_t first_new_node = 0;  // where the backward function's own ops start
};

// The upstream gradient of a loss, which must have one element.
Tensor unit_upstream(const char* caller, const Tensor& loss);

TapeState*& current_tape();
TapeState*& newest_tape();  // of this thread, even if a NoTape hides it

// Where a kernel can write an input's gradient directly: the first writer overwrites and later ones add.
// It is contiguous, and valid until the next call on the same Gradients.
struct GradientTarget {
  kernels::View view;
  bool accumulate;
};

struct GradientAccess {
  static Gradients make(TapeState& tape, TapeNode& node, NodeGradients* apart) { return {tape, node, apart}; }
  static bool is_last_pass(const Gradients& gradients) { return gradients.apart_ == nullptr; }
  static GradientTarget target(Gradients& gradients, int input);
  static Tensor take_output(Gradients& gradients);
  static Tensor buffer(Gradients& gradients, int input);
};

inline GradientTarget gradient_target(Gradients& g, int input) { return GradientAccess::target(g, input); }

// Memory for a gradient that the op will then add(). Only its last stride is sure to be 1.
inline Tensor gradient_buffer(Gradients& g, int input) { return GradientAccess::buffer(g, input); }

// The upstream gradient, moved out so that a kernel may reuse its memory if it is exclusive.
inline Tensor take_output(Gradients& g) { return GradientAccess::take_output(g); }

// Whether the node is freed after this call, so that its backward function may overwrite what it saved.
inline bool is_last_pass(const Gradients& g) { return GradientAccess::is_last_pass(g); }

// An input that always wants its gradient, for an op whose backward function must run even when all before it
// is frozen, or was not asked for. Tape::leaves omits it.
Tensor gradient_anchor(DType dtype);

// Sums over the axes along which `shape` was broadcast.
Tensor sum_to(const Tensor& x, const Shape& shape);

// Brackets an op's forward or backward work for the current Profiler. Only the outermost bracket counts.
struct ProfileState {
  static double begin();
  static void end(const char* op, double began, bool backward, double flops);
};

}  // namespace headlight::detail
