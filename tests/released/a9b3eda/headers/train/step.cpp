#include <headlight/train/step.h>

namespace headlight::released_train_step {
template <class T>
using Type = T;
using headlight::Activation;
using headlight::Decay;
using headlight::DType;
using headlight::Error;
using headlight::format_version;
using headlight::Index;
using headlight::LinearOptions;
using headlight::Module;
using headlight::Observer;
using headlight::ParameterGroup;
using headlight::Transformer;
using headlight::version;
static_assert(sizeof(headlight::StepResult) > 0);
Type<double&> use_1227(headlight::StepResult& self) { return self.loss; }
Type<double&> use_1228(headlight::StepResult& self) { return self.gradient_norm; }
Type<double&> use_1229(headlight::StepResult& self) { return self.lr; }
Type<headlight::StepResult> use_1230(Type<double> a0, Type<double> a1, Type<double> a2) {
  return {std::move(a0), std::move(a1), std::move(a2)};
}
Type<headlight::StepResult> use_1231(Type<double> a0, Type<double> a1, Type<double> a2) {
  return {.loss = std::move(a0), .gradient_norm = std::move(a1), .lr = std::move(a2)};
}
static_assert(sizeof(headlight::TrainingStep) > 0);
Type<headlight::TrainingStep> use_1232(Type<headlight::Transformer&> a0,
                                       Type<const headlight::RunConfig&> a1) {
  return headlight::TrainingStep(a0, a1);
}
Type<headlight::StepResult> use_1233(headlight::TrainingStep& self, Type<const headlight::Tensor&> a0,
                                     Type<const headlight::Tensor&> a1, Type<headlight::Index> a2) {
  return self.operator()(a0, a1, std::move(a2));
}
Type<headlight::Transformer&> use_1234(const headlight::TrainingStep& self) { return self.model(); }
Type<headlight::Optimizer&> use_1235(const headlight::TrainingStep& self) { return self.optimizer(); }
Type<const headlight::RunConfig&> use_1236(const headlight::TrainingStep& self) { return self.config(); }
}  // namespace headlight::released_train_step
