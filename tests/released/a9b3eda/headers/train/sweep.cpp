#include <headlight/train/sweep.h>

namespace headlight::released_train_sweep {
template <class T>
using Type = T;
using headlight::Activation;
using headlight::AnalysisParts;
using headlight::Attribution;
using headlight::Batch;
using headlight::CircuitLink;
using headlight::Decay;
using headlight::Dependency;
using headlight::DType;
using headlight::Error;
using headlight::Evaluation;
using headlight::FactoredMatrix;
using headlight::format_version;
using headlight::Head;
using headlight::HeadLogOptions;
using headlight::HeadMeans;
using headlight::Index;
using headlight::LinearOptions;
using headlight::LogLine;
using headlight::LossPoint;
using headlight::Module;
using headlight::Observer;
using headlight::ParameterGroup;
using headlight::PatternHistory;
using headlight::Probe;
using headlight::ProbeRecord;
using headlight::Progress;
using headlight::Random;
using headlight::Role;
using headlight::RunOptions;
using headlight::Site;
using headlight::StepResult;
using headlight::SyntaxQuery;
using headlight::Token;
using headlight::Transformer;
using headlight::version;
static_assert(sizeof(headlight::Variation) > 0);
Type<std::string&> use_1237(headlight::Variation& self) { return self.key; }
Type<std::vector<std::string>&> use_1238(headlight::Variation& self) { return self.values; }
Type<headlight::Variation> use_1239(Type<std::string> a0, Type<std::vector<std::string>> a1) {
  return {std::move(a0), std::move(a1)};
}
Type<headlight::Variation> use_1240(Type<std::string> a0, Type<std::vector<std::string>> a1) {
  return {.key = std::move(a0), .values = std::move(a1)};
}
Type<headlight::Variation> use_1241(Type<std::string_view> a0) {
  return headlight::parse_variation(std::move(a0));
}
static_assert(sizeof(headlight::Sweep) > 0);
Type<headlight::RunConfig&> use_1242(headlight::Sweep& self) { return self.base; }
Type<std::vector<Variation>&> use_1243(headlight::Sweep& self) { return self.vary; }
Type<headlight::Sweep> use_1244(Type<headlight::RunConfig> a0, Type<std::vector<Variation>> a1) {
  return {std::move(a0), std::move(a1)};
}
Type<headlight::Sweep> use_1245(Type<headlight::RunConfig> a0, Type<std::vector<Variation>> a1) {
  return {.base = std::move(a0), .vary = std::move(a1)};
}
static_assert(sizeof(headlight::SweepOptions) > 0);
Type<int&> use_1246(headlight::SweepOptions& self) { return self.jobs; }
Type<headlight::RunOptions&> use_1247(headlight::SweepOptions& self) { return self.run; }
Type<headlight::SweepOptions> use_1248(Type<int> a0, Type<headlight::RunOptions> a1) {
  return {std::move(a0), std::move(a1)};
}
Type<headlight::SweepOptions> use_1249(Type<int> a0, Type<headlight::RunOptions> a1) {
  return {.jobs = std::move(a0), .run = std::move(a1)};
}
static_assert(sizeof(headlight::SweepResult) > 0);
Type<headlight::Index&> use_1250(headlight::SweepResult& self) { return self.finished; }
Type<headlight::Index&> use_1251(headlight::SweepResult& self) { return self.failed; }
Type<headlight::Index&> use_1252(headlight::SweepResult& self) { return self.unfinished; }
Type<std::string&> use_1253(headlight::SweepResult& self) { return self.table; }
Type<headlight::SweepResult> use_1254(Type<headlight::Index> a0, Type<headlight::Index> a1,
                                      Type<headlight::Index> a2, Type<std::string> a3) {
  return {std::move(a0), std::move(a1), std::move(a2), std::move(a3)};
}
Type<headlight::SweepResult> use_1255(Type<headlight::Index> a0, Type<headlight::Index> a1,
                                      Type<headlight::Index> a2, Type<std::string> a3) {
  return {.finished = std::move(a0),
          .failed = std::move(a1),
          .unfinished = std::move(a2),
          .table = std::move(a3)};
}
Type<headlight::SweepResult> use_1256(Type<const std::filesystem::path&> a0,
                                      Type<const headlight::Sweep&> a1) {
  return headlight::run_sweep(a0, a1);
}
Type<headlight::SweepResult> use_1257(Type<const std::filesystem::path&> a0, Type<const headlight::Sweep&> a1,
                                      Type<const headlight::SweepOptions&> a2) {
  return headlight::run_sweep(a0, a1, a2);
}
Type<headlight::Sweep> use_1258(Type<const std::filesystem::path&> a0) { return headlight::read_sweep(a0); }
}  // namespace headlight::released_train_sweep
