#include <headlight/train/loop.h>

namespace headlight::released_train_loop {
template <class T>
using Type = T;
using headlight::Activation;
using headlight::Batch;
using headlight::Decay;
using headlight::Dependency;
using headlight::DType;
using headlight::Error;
using headlight::format_version;
using headlight::Index;
using headlight::LinearOptions;
using headlight::Module;
using headlight::Observer;
using headlight::ParameterGroup;
using headlight::Random;
using headlight::StepResult;
using headlight::Token;
using headlight::Transformer;
using headlight::version;
static_assert(sizeof(headlight::Progress) > 0);
Type<headlight::Index&> use_1157(headlight::Progress& self) { return self.step; }
Type<headlight::Index&> use_1158(headlight::Progress& self) { return self.steps; }
Type<double&> use_1159(headlight::Progress& self) { return self.loss; }
Type<double&> use_1160(headlight::Progress& self) { return self.gradient_norm; }
Type<double&> use_1161(headlight::Progress& self) { return self.lr; }
Type<bool> use_1162(const headlight::Progress& self, Type<headlight::Index> a0) {
  return self.due(std::move(a0));
}
Type<headlight::Progress> use_1163(Type<headlight::Index> a0, Type<headlight::Index> a1, Type<double> a2,
                                   Type<double> a3, Type<double> a4) {
  return {std::move(a0), std::move(a1), std::move(a2), std::move(a3), std::move(a4)};
}
Type<headlight::Progress> use_1164(Type<headlight::Index> a0, Type<headlight::Index> a1, Type<double> a2,
                                   Type<double> a3, Type<double> a4) {
  return {.step = std::move(a0),
          .steps = std::move(a1),
          .loss = std::move(a2),
          .gradient_norm = std::move(a3),
          .lr = std::move(a4)};
}
using headlight::Callback;
static_assert(sizeof(headlight::LoopOptions) > 0);
Type<headlight::Index&> use_1165(headlight::LoopOptions& self) { return self.first_step; }
Type<std::vector<Callback>&> use_1166(headlight::LoopOptions& self) { return self.callbacks; }
Type<std::function<bool()>&> use_1167(headlight::LoopOptions& self) { return self.stop; }
Type<headlight::LoopOptions> use_1168(Type<headlight::Index> a0, Type<std::vector<Callback>> a1,
                                      Type<std::function<bool()>> a2) {
  return {std::move(a0), std::move(a1), std::move(a2)};
}
Type<headlight::LoopOptions> use_1169(Type<headlight::Index> a0, Type<std::vector<Callback>> a1,
                                      Type<std::function<bool()>> a2) {
  return {.first_step = std::move(a0), .callbacks = std::move(a1), .stop = std::move(a2)};
}
Type<headlight::Index> use_1170(Type<headlight::TrainingStep&> a0, Type<const headlight::Task&> a1) {
  return headlight::train(a0, a1);
}
Type<headlight::Index> use_1171(Type<headlight::TrainingStep&> a0, Type<const headlight::Task&> a1,
                                Type<const headlight::LoopOptions&> a2) {
  return headlight::train(a0, a1, a2);
}
}  // namespace headlight::released_train_loop
