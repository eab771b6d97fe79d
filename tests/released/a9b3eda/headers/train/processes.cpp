#include <headlight/train/processes.h>

namespace headlight::released_train_processes {
template <class T>
using Type = T;
using headlight::AccumulateOptions;
using headlight::DType;
using headlight::Error;
using headlight::Index;
using headlight::Module;
using headlight::Observer;
using headlight::Random;
Type<int> use_1188() { return headlight::process_rank(); }
Type<int> use_1189() { return headlight::process_count(); }
Type<double> use_1190(Type<headlight::SequenceLayer&> a0, Type<const std::vector<Tensor>&> a1,
                      Type<const headlight::Tensor&> a2, Type<const headlight::Tensor&> a3) {
  return headlight::accumulate_across_processes(a0, a1, a2, a3);
}
Type<double> use_1191(Type<headlight::SequenceLayer&> a0, Type<const std::vector<Tensor>&> a1,
                      Type<const headlight::Tensor&> a2, Type<const headlight::Tensor&> a3,
                      Type<headlight::AccumulateOptions> a4) {
  return headlight::accumulate_across_processes(a0, a1, a2, a3, std::move(a4));
}
Type<double> use_1192(Type<const std::vector<Tensor>&> a0, Type<double> a1) {
  return headlight::sum_across_processes(a0, std::move(a1));
}
}  // namespace headlight::released_train_processes
