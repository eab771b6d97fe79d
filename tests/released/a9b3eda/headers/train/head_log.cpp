#include <headlight/train/head_log.h>

namespace headlight::released_train_head_log {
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
static_assert(sizeof(headlight::HeadLogOptions) > 0);
Type<std::filesystem::path&> use_1119(headlight::HeadLogOptions& self) { return self.folder; }
Type<headlight::Index&> use_1120(headlight::HeadLogOptions& self) { return self.probe_every; }
Type<headlight::Index&> use_1121(headlight::HeadLogOptions& self) { return self.log_every; }
Type<std::vector<Role>&> use_1122(headlight::HeadLogOptions& self) { return self.roles; }
Type<bool&> use_1123(headlight::HeadLogOptions& self) { return self.tensorboard; }
Type<std::function<void(const std::string&)>&> use_1124(headlight::HeadLogOptions& self) {
  return self.announce;
}
Type<std::optional<Index>&> use_1125(headlight::HeadLogOptions& self) { return self.continue_after; }
Type<headlight::HeadLogOptions> use_1126(Type<std::filesystem::path> a0, Type<headlight::Index> a1,
                                         Type<headlight::Index> a2, Type<std::vector<Role>> a3, Type<bool> a4,
                                         Type<std::function<void(const std::string&)>> a5,
                                         Type<std::optional<Index>> a6) {
  return {std::move(a0), std::move(a1), std::move(a2), std::move(a3),
          std::move(a4), std::move(a5), std::move(a6)};
}
Type<headlight::HeadLogOptions> use_1127(Type<std::filesystem::path> a0, Type<headlight::Index> a1,
                                         Type<headlight::Index> a2, Type<std::vector<Role>> a3, Type<bool> a4,
                                         Type<std::function<void(const std::string&)>> a5,
                                         Type<std::optional<Index>> a6) {
  return {.folder = std::move(a0),
          .probe_every = std::move(a1),
          .log_every = std::move(a2),
          .roles = std::move(a3),
          .tensorboard = std::move(a4),
          .announce = std::move(a5),
          .continue_after = std::move(a6)};
}
static_assert(sizeof(headlight::HeadLog) > 0);
Type<headlight::HeadLog> use_1128(Type<headlight::Transformer&> a0, Type<headlight::Task> a1) {
  return headlight::HeadLog(a0, std::move(a1));
}
Type<headlight::HeadLog> use_1129(Type<headlight::Transformer&> a0, Type<headlight::Task> a1,
                                  Type<headlight::HeadLogOptions> a2) {
  return headlight::HeadLog(a0, std::move(a1), std::move(a2));
}
Type<void> use_1130(headlight::HeadLog& self, Type<headlight::Index> a0, Type<double> a1) {
  return self.record(std::move(a0), std::move(a1));
}
Type<void> use_1131(headlight::HeadLog& self, Type<const headlight::Progress&> a0) {
  return self.operator()(a0);
}
Type<const headlight::LogLine&> use_1132(const headlight::HeadLog& self) { return self.last_probe(); }
Type<std::string> use_1133(const headlight::HeadLog& self) { return self.table(); }
Type<headlight::TrainingHistory> use_1134(const headlight::HeadLog& self) { return self.history(); }
Type<void> use_1135(headlight::HeadLog& self) { return self.save(); }
Type<headlight::Analysis> use_1136(headlight::HeadLog& self, Type<const std::filesystem::path&> a0) {
  return self.write_report(a0);
}
Type<headlight::Analysis> use_1137(headlight::HeadLog& self, Type<const std::filesystem::path&> a0,
                                   Type<headlight::ReportOptions> a1) {
  return self.write_report(a0, std::move(a1));
}
}  // namespace headlight::released_train_head_log
