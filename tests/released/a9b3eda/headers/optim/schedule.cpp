#include <headlight/optim/schedule.h>

namespace headlight::released_optim_schedule {
template <class T>
using Type = T;
using headlight::Index;
Type<headlight::Decay> use_1011() { return headlight::Decay::none; }
Type<headlight::Decay> use_1012() { return headlight::Decay::cosine; }
Type<headlight::Decay> use_1013() { return headlight::Decay::linear; }
static_assert(sizeof(headlight::Schedule) > 0);
Type<headlight::Index&> use_1014(headlight::Schedule& self) { return self.warmup_steps; }
Type<headlight::Decay&> use_1015(headlight::Schedule& self) { return self.decay; }
Type<headlight::Index&> use_1016(headlight::Schedule& self) { return self.decay_start; }
Type<headlight::Index&> use_1017(headlight::Schedule& self) { return self.decay_end; }
Type<double&> use_1018(headlight::Schedule& self) { return self.final_factor; }
Type<double> use_1019(const headlight::Schedule& self, Type<headlight::Index> a0) {
  return self.factor(std::move(a0));
}
Type<headlight::Schedule> use_1020(Type<headlight::Index> a0, Type<headlight::Decay> a1,
                                   Type<headlight::Index> a2, Type<headlight::Index> a3, Type<double> a4) {
  return {std::move(a0), std::move(a1), std::move(a2), std::move(a3), std::move(a4)};
}
Type<headlight::Schedule> use_1021(Type<headlight::Index> a0, Type<headlight::Decay> a1,
                                   Type<headlight::Index> a2, Type<headlight::Index> a3, Type<double> a4) {
  return {.warmup_steps = std::move(a0),
          .decay = std::move(a1),
          .decay_start = std::move(a2),
          .decay_end = std::move(a3),
          .final_factor = std::move(a4)};
}
}  // namespace headlight::released_optim_schedule
