#include <headlight/inspect/evaluate.h>

namespace headlight::released_inspect_evaluate {
template <class T>
using Type = T;
using headlight::Activation;
using headlight::Batch;
using headlight::Dependency;
using headlight::DType;
using headlight::Error;
using headlight::Index;
using headlight::LinearOptions;
using headlight::Module;
using headlight::Observer;
using headlight::Random;
using headlight::Token;
using headlight::Transformer;
static_assert(sizeof(headlight::Evaluation) > 0);
Type<double&> use_554(headlight::Evaluation& self) { return self.loss; }
Type<double&> use_555(headlight::Evaluation& self) { return self.accuracy; }
Type<headlight::Index&> use_556(headlight::Evaluation& self) { return self.targets; }
Type<headlight::Index&> use_557(headlight::Evaluation& self) { return self.answers; }
Type<std::vector<std::optional<double>>&> use_558(headlight::Evaluation& self) {
  return self.loss_by_position;
}
Type<std::optional<double>&> use_559(headlight::Evaluation& self) { return self.in_context_score; }
Type<headlight::Evaluation> use_560(Type<double> a0, Type<double> a1, Type<headlight::Index> a2,
                                    Type<headlight::Index> a3, Type<std::vector<std::optional<double>>> a4,
                                    Type<std::optional<double>> a5) {
  return {std::move(a0), std::move(a1), std::move(a2), std::move(a3), std::move(a4), std::move(a5)};
}
Type<headlight::Evaluation> use_561(Type<double> a0, Type<double> a1, Type<headlight::Index> a2,
                                    Type<headlight::Index> a3, Type<std::vector<std::optional<double>>> a4,
                                    Type<std::optional<double>> a5) {
  return {.loss = std::move(a0),
          .accuracy = std::move(a1),
          .targets = std::move(a2),
          .answers = std::move(a3),
          .loss_by_position = std::move(a4),
          .in_context_score = std::move(a5)};
}
static_assert(sizeof(headlight::Evaluator) > 0);
Type<headlight::Evaluator> use_562(Type<headlight::Transformer&> a0) { return headlight::Evaluator(a0); }
Type<void> use_563(headlight::Evaluator& self, Type<const headlight::Batch&> a0) { return self.add(a0); }
Type<void> use_564(headlight::Evaluator& self, Type<const headlight::Batch&> a0,
                   Type<const headlight::Tensor&> a1) {
  return self.add(a0, a1);
}
Type<headlight::Evaluation> use_565(const headlight::Evaluator& self) { return self.result(); }
Type<headlight::Evaluation> use_566(Type<headlight::Transformer&> a0, Type<const std::vector<Batch>&> a1) {
  return headlight::evaluate(a0, a1);
}
Type<headlight::Evaluation> use_567(Type<headlight::Transformer&> a0, Type<const headlight::Task&> a1) {
  return headlight::evaluate(a0, a1);
}
}  // namespace headlight::released_inspect_evaluate
