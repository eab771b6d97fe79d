#include <headlight/train/benchmark.h>

namespace headlight::released_train_benchmark {
template <class T>
using Type = T;
using headlight::Activation;
using headlight::Decay;
using headlight::format_version;
using headlight::Index;
using headlight::version;
Type<headlight::RunConfig> use_1032(Type<std::string_view> a0) {
  return headlight::benchmark_workload(std::move(a0));
}
static_assert(sizeof(headlight::BenchmarkOptions) > 0);
Type<double&> use_1033(headlight::BenchmarkOptions& self) { return self.seconds; }
Type<bool&> use_1034(headlight::BenchmarkOptions& self) { return self.profile; }
Type<headlight::BenchmarkOptions> use_1035(Type<double> a0, Type<bool> a1) {
  return {std::move(a0), std::move(a1)};
}
Type<headlight::BenchmarkOptions> use_1036(Type<double> a0, Type<bool> a1) {
  return {.seconds = std::move(a0), .profile = std::move(a1)};
}
static_assert(sizeof(headlight::BenchmarkResult) > 0);
Type<headlight::Index&> use_1037(headlight::BenchmarkResult& self) { return self.steps; }
Type<double&> use_1038(headlight::BenchmarkResult& self) { return self.step_ms; }
Type<double&> use_1039(headlight::BenchmarkResult& self) { return self.gflops; }
Type<double&> use_1040(headlight::BenchmarkResult& self) { return self.peak_rss_mb; }
Type<double&> use_1041(headlight::BenchmarkResult& self) { return self.step_memory_mb; }
Type<std::string&> use_1042(headlight::BenchmarkResult& self) { return self.profile; }
Type<headlight::BenchmarkResult> use_1043(Type<headlight::Index> a0, Type<double> a1, Type<double> a2,
                                          Type<double> a3, Type<double> a4, Type<std::string> a5) {
  return {std::move(a0), std::move(a1), std::move(a2), std::move(a3), std::move(a4), std::move(a5)};
}
Type<headlight::BenchmarkResult> use_1044(Type<headlight::Index> a0, Type<double> a1, Type<double> a2,
                                          Type<double> a3, Type<double> a4, Type<std::string> a5) {
  return {.steps = std::move(a0),
          .step_ms = std::move(a1),
          .gflops = std::move(a2),
          .peak_rss_mb = std::move(a3),
          .step_memory_mb = std::move(a4),
          .profile = std::move(a5)};
}
Type<headlight::BenchmarkResult> use_1045(Type<const headlight::RunConfig&> a0) {
  return headlight::benchmark_training(a0);
}
Type<headlight::BenchmarkResult> use_1046(Type<const headlight::RunConfig&> a0,
                                          Type<const headlight::BenchmarkOptions&> a1) {
  return headlight::benchmark_training(a0, a1);
}
}  // namespace headlight::released_train_benchmark
