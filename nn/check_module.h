// One call that looks for the usual faults in a new module:
//
//   const auto make = [&] { return std::make_unique<MyLayer>(config); };
//   const ModuleCheck check = check_module(make, randn({2, 5, 64}));
//   if (!check.passed()) std::cerr << check;
#pragma once

#include <headlight/nn/module.h>

namespace headlight {

struct ModuleFault {
  enum class Kind {
    wrong_gradient,          // the tape disagrees with finite differences, or the module cannot run in f64
    future_leak,             // an output depends on a later position
    batch_leak,              // an output depends on another sequence
    unused_parameter,        // it gets no gradient
    unregistered_parameter,  // it gets a gradient, but no optimizer or checkpoint would see it
    changed_by_reload,       // a new module with the same parameters gives another output
    random_in_evaluation,    // two calls after eval() give different outputs
    not_finite,              // the output holds a NaN, so nothing else can be checked
  };
  Kind kind;
  std::string message;
};

struct ModuleCheck {
  std::vector<ModuleFault> faults;

  bool passed() const { return faults.empty(); }
  bool found(ModuleFault::Kind kind) const;
};

std::ostream& operator<<(std::ostream& out, const ModuleCheck& check);  // a line for each fault

struct ModuleCheckOptions {
  bool causal = true;  // false for a module that is meant to see later positions
};

namespace detail {
ModuleCheck check_module(const std::function<std::unique_ptr<Module>()>& make,
                         Tensor (*forward)(Module& module, const Tensor& input), const Tensor& input,
                         const ModuleCheckOptions& options);
}

// `make` returns a unique_ptr to a new module that can be called with one tensor. `input` is f32 values or
// i32 tokens, [batch, position, ...], with at least two of each. Keep both small: the module runs hundreds of
// times.
template <std::invocable Make>
ModuleCheck check_module(const Make& make, const Tensor& input, const ModuleCheckOptions& options = {}) {
  using M = typename std::invoke_result_t<Make>::element_type;
  return detail::check_module(
      make, [](Module& module, const Tensor& x) -> Tensor { return static_cast<M&>(module)(x); }, input,
      options);
}

}  // namespace headlight
