#include <headlight/optim/accumulate.h>

namespace headlight::released_optim_accumulate {
template <class T>
using Type = T;
using headlight::DType;
using headlight::Error;
using headlight::Index;
using headlight::Random;
static_assert(sizeof(headlight::AccumulateOptions) > 0);
Type<headlight::Index&> use_962(headlight::AccumulateOptions& self) { return self.rows_at_once; }
Type<headlight::Random&> use_963(headlight::AccumulateOptions& self) { return self.stream; }
Type<headlight::Index&> use_964(headlight::AccumulateOptions& self) { return self.first_row; }
Type<headlight::Index&> use_965(headlight::AccumulateOptions& self) { return self.total_targets; }
Type<headlight::AccumulateOptions> use_966(Type<headlight::Index> a0, Type<headlight::Random> a1,
                                           Type<headlight::Index> a2, Type<headlight::Index> a3) {
  return {std::move(a0), std::move(a1), std::move(a2), std::move(a3)};
}
Type<headlight::AccumulateOptions> use_967(Type<headlight::Index> a0, Type<headlight::Random> a1,
                                           Type<headlight::Index> a2, Type<headlight::Index> a3) {
  return {.rows_at_once = std::move(a0),
          .stream = std::move(a1),
          .first_row = std::move(a2),
          .total_targets = std::move(a3)};
}
Type<double> use_968(Type<const std::function<Tensor(const Tensor&)>&> a0, Type<const headlight::Tensor&> a1,
                     Type<const headlight::Tensor&> a2) {
  return headlight::accumulate_gradients(a0, a1, a2);
}
Type<double> use_969(Type<const std::function<Tensor(const Tensor&)>&> a0, Type<const headlight::Tensor&> a1,
                     Type<const headlight::Tensor&> a2, Type<const headlight::AccumulateOptions&> a3) {
  return headlight::accumulate_gradients(a0, a1, a2, a3);
}
}  // namespace headlight::released_optim_accumulate
