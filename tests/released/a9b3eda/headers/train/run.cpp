#include <headlight/train/run.h>

namespace headlight::released_train_run {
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
using headlight::Site;
using headlight::StepResult;
using headlight::SyntaxQuery;
using headlight::Token;
using headlight::Transformer;
using headlight::version;
static_assert(sizeof(headlight::RunOptions) > 0);
Type<std::optional<Task>&> use_1200(headlight::RunOptions& self) { return self.task; }
Type<std::vector<Role>&> use_1201(headlight::RunOptions& self) { return self.roles; }
Type<std::vector<Callback>&> use_1202(headlight::RunOptions& self) { return self.callbacks; }
Type<bool&> use_1203(headlight::RunOptions& self) { return self.overwrite; }
Type<bool&> use_1204(headlight::RunOptions& self) { return self.quiet; }
Type<bool&> use_1205(headlight::RunOptions& self) { return self.profile; }
Type<headlight::RunOptions> use_1206(Type<std::optional<Task>> a0, Type<std::vector<Role>> a1,
                                     Type<std::vector<Callback>> a2, Type<bool> a3, Type<bool> a4,
                                     Type<bool> a5) {
  return {std::move(a0), std::move(a1), std::move(a2), std::move(a3), std::move(a4), std::move(a5)};
}
Type<headlight::RunOptions> use_1207(Type<std::optional<Task>> a0, Type<std::vector<Role>> a1,
                                     Type<std::vector<Callback>> a2, Type<bool> a3, Type<bool> a4,
                                     Type<bool> a5) {
  return {.task = std::move(a0),
          .roles = std::move(a1),
          .callbacks = std::move(a2),
          .overwrite = std::move(a3),
          .quiet = std::move(a4),
          .profile = std::move(a5)};
}
static_assert(sizeof(headlight::RunResult) > 0);
Type<bool&> use_1208(headlight::RunResult& self) { return self.finished; }
Type<headlight::Index&> use_1209(headlight::RunResult& self) { return self.step; }
Type<headlight::LogLine&> use_1210(headlight::RunResult& self) { return self.last_probe; }
Type<headlight::Analysis&> use_1211(headlight::RunResult& self) { return self.analysis; }
Type<std::string&> use_1212(headlight::RunResult& self) { return self.profile; }
Type<headlight::RunResult> use_1213(Type<bool> a0, Type<headlight::Index> a1, Type<headlight::LogLine> a2,
                                    Type<headlight::Analysis> a3, Type<std::string> a4) {
  return {std::move(a0), std::move(a1), std::move(a2), std::move(a3), std::move(a4)};
}
Type<headlight::RunResult> use_1214(Type<bool> a0, Type<headlight::Index> a1, Type<headlight::LogLine> a2,
                                    Type<headlight::Analysis> a3, Type<std::string> a4) {
  return {.finished = std::move(a0),
          .step = std::move(a1),
          .last_probe = std::move(a2),
          .analysis = std::move(a3),
          .profile = std::move(a4)};
}
static_assert(sizeof(headlight::Run) > 0);
Type<headlight::Run> use_1215(Type<const std::filesystem::path&> a0, Type<const headlight::RunConfig&> a1) {
  return headlight::Run(a0, a1);
}
Type<headlight::Run> use_1216(Type<const std::filesystem::path&> a0, Type<const headlight::RunConfig&> a1,
                              Type<headlight::RunOptions> a2) {
  return headlight::Run(a0, a1, std::move(a2));
}
Type<headlight::Run> use_1217(headlight::Run& self, Type<const std::filesystem::path&> a0) {
  return self.resume(a0);
}
Type<headlight::Run> use_1218(headlight::Run& self, Type<const std::filesystem::path&> a0,
                              Type<headlight::RunOptions> a1, Type<const std::vector<SettingChange>&> a2) {
  return self.resume(a0, std::move(a1), a2);
}
Type<headlight::Run> use_1219(Type<headlight::Run&&> a0) { return headlight::Run(std::move(a0)); }
Type<const headlight::RunConfig&> use_1220(const headlight::Run& self) { return self.config(); }
Type<const headlight::Task&> use_1221(const headlight::Run& self) { return self.task(); }
Type<headlight::Transformer&> use_1222(const headlight::Run& self) { return self.model(); }
Type<headlight::RunResult> use_1223(headlight::Run& self) { return self.train(); }
Type<headlight::RunConfig> use_1224(Type<const std::filesystem::path&> a0) {
  return headlight::fork_config(a0);
}
Type<std::string> use_1225(Type<const headlight::RunResult&> a0) { return headlight::to_text(a0); }
Type<std::string> use_1226(Type<const headlight::RunResult&> a0, Type<bool> a1) {
  return headlight::to_text(a0, std::move(a1));
}
}  // namespace headlight::released_train_run
