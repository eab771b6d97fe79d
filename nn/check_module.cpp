#include <headlight/nn/check_module.h>

#include <headlight/autograd/gradcheck.h>
#include <headlight/autograd/ops.h>
#include <headlight/autograd/random.h>
#include <headlight/autograd/tape.h>
#include <headlight/autograd/terms.h>

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <ostream>

namespace headlight {
namespace {

using Kind = ModuleFault::Kind;

double largest(const Tensor& x) { return max(abs(x)).item(); }

// Beyond rounding, which a harmless change elsewhere in the batch may alter. A mask's infinities may stay.
bool differs(const Tensor& a, const Tensor& b) {
  const double scale = largest(where(abs(a) < std::numeric_limits<double>::infinity(), a, 0));
  return !(largest(where(not_equal(a, b), a - b, 0)) <= 1e-5 * scale);
}

bool holds_nan(const Tensor& x) { return min(cast(equal(x, x), DType::f32)).item() == 0; }

// An input of the same kind in which every element has changed. Tokens stay within the range in use.
Tensor other_input(const Tensor& input) {
  if (input.dtype() != DType::i32) return input + rand(input.shape());  // a positive input stays positive
  return where(input < max(cast(input, DType::f64)).item(), input + 1, 0);
}

class Checker {
 public:
  Checker(const std::function<std::unique_ptr<Module>()>& make, Tensor (*forward)(Module&, const Tensor&),
          const Tensor& input)
      : make_(make), forward_(forward), input_(clone(detach(input))), module_(make()) {
    // Weights that start at zero would hide faults behind them.
    for (Tensor& parameter : module_->parameters()) {
      parameter.assign(parameter + 0.1 * randn(parameter.shape(), parameter.dtype()));
    }
  }

  ModuleCheck run(const ModuleCheckOptions& options) {
    if (holds_nan(output(*module_, input_))) {
      report(Kind::not_finite,
             "the output holds a NaN; mend that, or give an input that the module is meant for");
      return result_;
    }
    check_parameters();
    for (const bool training : {true, false}) {
      module_->train(training);
      if (options.causal && !result_.found(Kind::future_leak)) check_future();
      if (!result_.found(Kind::batch_leak)) check_batch();
    }
    check_evaluation();
    check_reload();
    // convert() would miss an unregistered parameter.
    if (!result_.found(Kind::unregistered_parameter) && !result_.found(Kind::wrong_gradient))
      check_gradients();
    return result_;
  }

 private:
  void report(Kind kind, std::string message) { result_.faults.push_back({kind, std::move(message)}); }

  Tensor output(Module& module, const Tensor& input, std::uint64_t seed = 0) const {
    const RandomScope same_dropout(seed);
    const LossTerms unused;
    return forward_(module, input);
  }

  void check_parameters() {
    Tensor input = clone(input_);
    if (input.dtype() != DType::i32) input.set_requires_grad();
    Tape tape;
    const RandomScope same_dropout(0);
    const LossTerms terms;  // a parameter may learn from them alone
    const Tensor given = forward_(*module_, input);
    const Tensor result = terms.added_to(given);
    const std::vector<Tensor> leaves = tape.leaves();
    // The extra leaf keeps the loss on the tape even when the module cuts every path.
    const Tensor loss = result + zeros({}, result.dtype()).set_requires_grad();
    try {
      tape.backward(loss, randn(loss.shape(), loss.dtype()));
    } catch (const Error& error) {
      report(Kind::wrong_gradient, error.what());
      return;
    }

    for (const auto& [name, parameter] : module_->named_parameters()) {
      if (!parameter.requires_grad() || (parameter.grad().defined() && largest(parameter.grad()) != 0))
        continue;
      report(Kind::unused_parameter,
             name + " gets no gradient: forward does not use it, or uses a detached copy");
    }
    const std::vector<Tensor> registered = module_->parameters();
    for (const Tensor& leaf : leaves) {
      const auto is_leaf = [&](const Tensor& x) { return x.is(leaf); };
      if (is_leaf(input) || std::any_of(registered.begin(), registered.end(), is_leaf)) continue;
      report(Kind::unregistered_parameter,
             fmt::format(
                 "a parameter of shape {} is not registered, so it would be neither trained nor saved: make "
                 "it with add_parameter, or register its module",
                 to_string(leaf.shape())));
    }
    module_->zero_grad();
  }

  // Whether outputs begin ... end - 1 along the axis depend on the inputs outside that range.
  bool leaks(int axis, Index begin, Index end) {
    const Tensor expected = output(*module_, input_);
    if (expected.rank() <= axis || expected.size(axis) != input_.size(axis)) return false;  // pooled away
    const Tensor changed = other_input(input_);
    slice(changed, axis, begin, end).assign(slice(input_, axis, begin, end));
    return differs(slice(expected, axis, begin, end), slice(output(*module_, changed), axis, begin, end));
  }

  void check_future() {
    for (Index end = 1; end < input_.size(1); ++end) {
      if (!leaks(1, 0, end)) continue;
      report(Kind::future_leak,
             fmt::format("the output up to position {} depends on later positions; if it is meant "
                         "to, set the option causal to false",
                         end - 1));
      return;
    }
  }

  void check_batch() {
    for (Index row = 0; row < input_.size(0); ++row) {
      if (!leaks(0, row, row + 1)) continue;
      report(Kind::batch_leak,
             fmt::format("the output for sequence {} depends on the batch's other sequences: look "
                         "for a reduction or a reshape that crosses axis 0",
                         row));
      return;
    }
  }

  void check_evaluation() {
    module_->eval();
    if (!differs(output(*module_, input_, 0), output(*module_, input_, 1))) return;
    report(Kind::random_in_evaluation,
           "the output is still random after eval(): draw only if training(), and make a Dropout with add");
  }

  void check_reload() {
    const std::unique_ptr<Module> loaded = make_();
    loaded->load_parameters(module_->named_parameters());
    loaded->load_buffers(module_->named_buffers());
    loaded->eval();
    if (!differs(output(*module_, input_), output(*loaded, input_))) return;
    report(Kind::changed_by_reload,
           "saving and loading changes the output: the module holds random or changing values that are not "
           "saved. Register them with add_parameter, or with add_buffer if they should not learn");
  }

  void check_gradients() {
    module_->train();
    module_->convert(DType::f64);
    std::vector<Tensor> inputs{input_.dtype() == DType::i32 ? input_ : cast(input_, DType::f64)};
    std::vector<std::string> names{"the input"};
    for (const auto& [name, parameter] : module_->named_parameters()) {
      if (!parameter.requires_grad()) continue;
      inputs.push_back(parameter);
      names.push_back(name);
    }
    try {
      const GradcheckResult check =
          gradcheck([&](const std::vector<Tensor>& values) { return output(*module_, values[0]); }, inputs,
                    {.max_elements = 16});
      if (check.passed) return;
      report(Kind::wrong_gradient,
             fmt::format("the gradient of {} is wrong: {}", names[check.worst_input], check.message));
    } catch (const InputError& error) {
      report(Kind::wrong_gradient,
             fmt::format("the gradients cannot be checked in f64: {}. Make a tensor that should learn with "
                         "add_parameter, and give a constant its input's dtype",
                         error.what()));
    }
  }

  const std::function<std::unique_ptr<Module>()>& make_;
  Tensor (*forward_)(Module&, const Tensor&);
  Tensor input_;
  std::unique_ptr<Module> module_;
  ModuleCheck result_;
};

}  // namespace

bool ModuleCheck::found(ModuleFault::Kind kind) const {
  return std::any_of(faults.begin(), faults.end(),
                     [&](const ModuleFault& fault) { return fault.kind == kind; });
}

std::ostream& operator<<(std::ostream& out, const ModuleCheck& check) {
  if (check.passed()) return out << "check_module: no faults found\n";
  for (const ModuleFault& fault : check.faults) out << "check_module: " << fault.message << '\n';
  return out;
}

ModuleCheck detail::check_module(const std::function<std::unique_ptr<Module>()>& make,
                                 Tensor (*forward)(Module&, const Tensor&), const Tensor& input,
                                 const ModuleCheckOptions& options) {
  if (input.rank() < 2 || input.size(0) < 2 || input.size(1) < 2 || input.dtype() == DType::f64) {
    throw InputError(
        fmt::format("check_module: expected an f32 or i32 input [batch, position, ...] with at least two "
                    "sequences and two positions, got {} {}",
                    to_string(input.dtype()), to_string(input.shape())));
  }
  const NoTape no_outer_tape;
  const RandomScope stream(0);
  return Checker(make, forward, input).run(options);
}

}  // namespace headlight
