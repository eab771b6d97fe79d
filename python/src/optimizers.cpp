#include "arguments.h"

#include <headlight/optim/muon.h>
#include <headlight/optim/schedule.h>
#include <headlight/optim/sgd.h>

#include <fmt/format.h>

namespace headlight::python {
namespace {

using Parameters = nb::typed<nb::iterable, std::variant<Tensor, ParameterGroup>>;
using Betas = std::pair<double, double>;

std::vector<ParameterGroup> as_groups(const Parameters& parameters) {
  const nb::list given(parameters);
  if (std::vector<Tensor> tensors; nb::try_cast(given, tensors)) return {{tensors}};
  if (std::vector<ParameterGroup> groups; nb::try_cast(given, groups)) return groups;
  throw nb::type_error("an optimizer takes tensors, as from model.parameters(), or ParameterGroups");
}

template <class Kind>
void bind_adam(nb::module_& core, const char* name, double weight_decay, const char* help) {
  const AdamOptions usual;
  nb::class_<Kind, Optimizer>(core, name, help)
      .def(
          "__init__",
          [](Kind* self, const Parameters& parameters, double lr, Betas betas, double epsilon, double decay) {
            new (self) Kind(as_groups(parameters), {lr, betas.first, betas.second, epsilon, decay});
          },
          "parameters"_a, "lr"_a = usual.lr, nb::kw_only(), "betas"_a = Betas(usual.beta1, usual.beta2),
          "eps"_a = usual.epsilon, "weight_decay"_a = weight_decay);
}

Decay decay_named(const std::string& name) {
  if (name == "cosine") return Decay::cosine;
  if (name == "linear") return Decay::linear;
  if (name == "none") return Decay::none;
  throw InputError("decay must be 'none', 'cosine' or 'linear'", "decay");
}

void bind_schedule(nb::module_& core) {
  nb::class_<Schedule>(core, "Schedule",
                       "A factor on the learning rate: a linear warm-up, a plateau, then a decay.")
      .def(
          "__init__",
          [](Schedule* self, Index warmup, const std::string& decay, Index start, Index end,
             double final_factor) {
            new (self) Schedule{warmup, decay_named(decay), start, end, final_factor};
          },
          "warmup_steps"_a = 0, nb::kw_only(), "decay"_a = "none", "decay_start"_a = 0, "decay_end"_a = 0,
          "final_factor"_a = 0.0)
      .def("factor", &Schedule::factor, "step"_a, "For Optimizer.step(lr_factor=...). Steps count from 0.")
      .def("__repr__", [](const Schedule& self) {
        const std::string decay = fmt::format(", decays to {} by step {}", self.final_factor, self.decay_end);
        return fmt::format("<Schedule: warms up for {} steps{}>", self.warmup_steps,
                           self.decay == Decay::none ? "" : decay);
      });
}

}  // namespace

void bind_optimizers(nb::module_& core) {
  nb::class_<ParameterGroup>(core, "ParameterGroup",
                             "Parameters with settings of their own. Unset ones are the optimizer's.")
      .def(nb::init<std::vector<Tensor>, std::optional<double>, std::optional<double>>(), "parameters"_a,
           nb::kw_only(), "lr"_a = nb::none(), "weight_decay"_a = nb::none())
      .def("__repr__", [](const ParameterGroup& self) {
        return fmt::format("<ParameterGroup of {} tensors>", self.parameters.size());
      });
  core.def("decay_matrices_only", decay_matrices_only, "parameters"_a,
           "Two groups: the matrices, which decay, and the gains and biases, which do not.");
  core.def("clip_grad_norm", clip_grad_norm, "parameters"_a, "max_norm"_a,
           "Scales the gradients to a global norm of at most max_norm, and returns the norm before that.");

  nb::class_<Optimizer>(core, "Optimizer", "What the optimizers share.")
      .def(
          "step",
          [](Optimizer& self, double lr_factor, double max_norm) {
            return self.step({lr_factor, max_norm});
          },
          nb::kw_only(), "lr_factor"_a = 1.0, "max_norm"_a = 0.0,
          "Updates each parameter that has a gradient, and returns the gradients' norm before clipping.")
      .def("zero_grad", &Optimizer::zero_grad, "Clears the parameters' gradients.")
      .def("adjust", &Optimizer::adjust, "group"_a, "Gives these parameters the group's settings.")
      .def(
          "state_dict", [](const Optimizer& self) { return by_name(self.state()); },
          "The live tensors that a checkpoint needs.")
      .def(
          "load_state_dict", [](Optimizer& self, const nb::dict& state) { self.load_state(to_named(state)); },
          "state"_a, "Copies them in.")
      .def("__repr__", [](nb::handle self) {
        return nb::str("<headlight.optim.{}>").format(self.type().attr("__name__"));
      });

  bind_adam<Adam>(core, "Adam", 0, "PyTorch's Adam: weight decay is added to the gradient.");
  bind_adam<AdamW>(core, "AdamW", 0.01, "PyTorch's AdamW: weight decay shrinks the weights directly.");
  nb::class_<SGD, Optimizer>(core, "SGD", "PyTorch's SGD.")
      .def(
          "__init__",
          [](SGD* self, const Parameters& parameters, double lr, double momentum, double decay,
             bool nesterov) {
            new (self) SGD(as_groups(parameters), {lr, momentum, decay, nesterov});
          },
          "parameters"_a, "lr"_a = SGDOptions().lr, nb::kw_only(), "momentum"_a = 0.0, "weight_decay"_a = 0.0,
          "nesterov"_a = false);
  nb::class_<Muon, Optimizer>(core, "Muon", "Muon for `matrices`, and AdamW at rest_lr for the rest.")
      .def(
          "__init__",
          [](Muon* self, const std::vector<Tensor>& matrices, const Parameters& rest, double lr,
             double momentum, double decay, double rest_lr) {
            new (self) Muon(matrices, {lr, momentum, decay}, as_groups(rest),
                            {.lr = rest_lr, .weight_decay = decay});
          },
          "matrices"_a, "rest"_a, "lr"_a = MuonOptions().lr, nb::kw_only(),
          "momentum"_a = MuonOptions().momentum, "weight_decay"_a = 0.0, "rest_lr"_a = AdamOptions().lr);
  bind_schedule(core);
}

}  // namespace headlight::python
