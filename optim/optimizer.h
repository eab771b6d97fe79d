#pragma once

#include <headlight/autograd/pool.h>
#include <headlight/autograd/tensor.h>

#include <optional>

namespace headlight {

// Parameters with settings of their own. Unset ones are the optimizer's.
struct ParameterGroup {
  std::vector<Tensor> parameters;
  std::optional<double> lr;
  std::optional<double> weight_decay;
};

// Two groups: the matrices, which decay, and the gains and biases, which do not. See ParameterKind.
std::vector<ParameterGroup> decay_matrices_only(const std::vector<Tensor>& parameters);

struct StepOptions {
  double lr_factor = 1;  // from a Schedule; scales every group's rate
  double max_norm = 0;   // clips the global gradient norm within the update; 0 for no clipping
};

class Optimizer {
 public:
  virtual ~Optimizer() = default;
  Optimizer(const Optimizer&) = delete;
  Optimizer& operator=(const Optimizer&) = delete;

  // Updates each parameter that has a gradient, and returns the global gradient norm before clipping.
  // If that is not finite it throws a NonFiniteError, and nothing changes.
  double step(const StepOptions& options = {});
  void zero_grad();

  // Gives these parameters the settings that the group sets, from the next step on.
  void adjust(const ParameterGroup& group);

  // All that a checkpoint needs, by names such as "3.mean", where 3 is the parameter's place among the
  // groups. The tensors are the live ones. Loading checks every name and shape before it changes anything.
  std::vector<NamedTensor> state() const;
  void load_state(const std::vector<NamedTensor>& values);

 protected:
  struct Slot {
    Tensor parameter;
    std::size_t group = 0;
    double lr = 0;
    double weight_decay = 0;
    Tensor steps;                      // i32 scalar: updates so far, the current one included
    std::vector<NamedTensor> buffers;  // a subclass adds its own in its constructor
  };

  // A parameter that is listed twice in a group counts once; in two groups it is an error.
  Optimizer(const std::vector<ParameterGroup>& groups, double lr, double weight_decay);

  // Each slot has a contiguous gradient, to be used as gradient * gradient_scale.
  virtual void update(std::span<Slot* const> slots, double lr_factor, double gradient_scale) = 0;
  std::vector<Slot>& slots() { return slots_; }

 private:
  std::vector<Slot> slots_;
};

// Scales the gradients so that their global norm is at most max_norm, and returns the norm before that.
// Throws a NonFiniteError if it is not finite. StepOptions::max_norm does the same without a pass of its own.
double clip_grad_norm(const std::vector<Tensor>& parameters, double max_norm);

}  // namespace headlight
