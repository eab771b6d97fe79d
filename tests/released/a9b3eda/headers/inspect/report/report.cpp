#include <headlight/inspect/report/report.h>

namespace headlight::released_inspect_report_report {
template <class T>
using Type = T;
using headlight::Activation;
using headlight::AnalysisParts;
using headlight::Attribution;
using headlight::Batch;
using headlight::CircuitLink;
using headlight::Dependency;
using headlight::DType;
using headlight::Error;
using headlight::Evaluation;
using headlight::FactoredMatrix;
using headlight::Head;
using headlight::HeadMeans;
using headlight::Index;
using headlight::LinearOptions;
using headlight::Module;
using headlight::Observer;
using headlight::PatternHistory;
using headlight::Probe;
using headlight::ProbeRecord;
using headlight::Random;
using headlight::Role;
using headlight::Site;
using headlight::SyntaxQuery;
using headlight::Token;
using headlight::Transformer;
static_assert(sizeof(headlight::LossPoint) > 0);
Type<headlight::Index&> use_652(headlight::LossPoint& self) { return self.step; }
Type<double&> use_653(headlight::LossPoint& self) { return self.loss; }
Type<headlight::LossPoint> use_654(Type<headlight::Index> a0, Type<double> a1) {
  return {std::move(a0), std::move(a1)};
}
Type<headlight::LossPoint> use_655(Type<headlight::Index> a0, Type<double> a1) {
  return {.step = std::move(a0), .loss = std::move(a1)};
}
static_assert(sizeof(headlight::TrainingHistory) > 0);
Type<std::vector<LossPoint>&> use_656(headlight::TrainingHistory& self) { return self.loss; }
Type<std::vector<LossPoint>&> use_657(headlight::TrainingHistory& self) { return self.val_loss; }
Type<std::vector<ProbeRecord>&> use_658(headlight::TrainingHistory& self) { return self.probes; }
Type<headlight::PatternHistory&> use_659(headlight::TrainingHistory& self) { return self.patterns; }
Type<std::vector<LossLevel>&> use_660(headlight::TrainingHistory& self) { return self.loss_levels; }
Type<headlight::Index&> use_661(headlight::TrainingHistory& self) { return self.planned_steps; }
Type<headlight::TrainingHistory> use_662(Type<std::vector<LossPoint>> a0, Type<std::vector<LossPoint>> a1,
                                         Type<std::vector<ProbeRecord>> a2,
                                         Type<headlight::PatternHistory> a3, Type<std::vector<LossLevel>> a4,
                                         Type<headlight::Index> a5) {
  return {std::move(a0), std::move(a1), std::move(a2), std::move(a3), std::move(a4), std::move(a5)};
}
Type<headlight::TrainingHistory> use_663(Type<std::vector<LossPoint>> a0, Type<std::vector<LossPoint>> a1,
                                         Type<std::vector<ProbeRecord>> a2,
                                         Type<headlight::PatternHistory> a3, Type<std::vector<LossLevel>> a4,
                                         Type<headlight::Index> a5) {
  return {.loss = std::move(a0),
          .val_loss = std::move(a1),
          .probes = std::move(a2),
          .patterns = std::move(a3),
          .loss_levels = std::move(a4),
          .planned_steps = std::move(a5)};
}
static_assert(sizeof(headlight::NamedText) > 0);
Type<std::string&> use_664(headlight::NamedText& self) { return self.name; }
Type<std::string&> use_665(headlight::NamedText& self) { return self.text; }
Type<headlight::NamedText> use_666(Type<std::string> a0, Type<std::string> a1) {
  return {std::move(a0), std::move(a1)};
}
Type<headlight::NamedText> use_667(Type<std::string> a0, Type<std::string> a1) {
  return {.name = std::move(a0), .text = std::move(a1)};
}
static_assert(sizeof(headlight::ReportOptions) > 0);
Type<std::string&> use_668(headlight::ReportOptions& self) { return self.title; }
Type<headlight::TrainingHistory&> use_669(headlight::ReportOptions& self) { return self.history; }
Type<std::optional<Index>&> use_670(headlight::ReportOptions& self) { return self.step; }
Type<const headlight::Tokenizer*&> use_671(headlight::ReportOptions& self) { return self.tokenizer; }
Type<headlight::ProbeOptions&> use_672(headlight::ReportOptions& self) { return self.probes; }
Type<std::vector<Token>&> use_673(headlight::ReportOptions& self) { return self.tokens; }
Type<std::vector<NamedText>&> use_674(headlight::ReportOptions& self) { return self.settings; }
Type<headlight::ReportOptions> use_675(Type<std::string> a0, Type<headlight::TrainingHistory> a1,
                                       Type<std::optional<Index>> a2, Type<const headlight::Tokenizer*> a3,
                                       Type<headlight::ProbeOptions> a4, Type<std::vector<Token>> a5,
                                       Type<std::vector<NamedText>> a6) {
  return {std::move(a0), std::move(a1), std::move(a2), std::move(a3),
          std::move(a4), std::move(a5), std::move(a6)};
}
Type<headlight::ReportOptions> use_676(Type<std::string> a0, Type<headlight::TrainingHistory> a1,
                                       Type<std::optional<Index>> a2, Type<const headlight::Tokenizer*> a3,
                                       Type<headlight::ProbeOptions> a4, Type<std::vector<Token>> a5,
                                       Type<std::vector<NamedText>> a6) {
  return {.title = std::move(a0),
          .history = std::move(a1),
          .step = std::move(a2),
          .tokenizer = std::move(a3),
          .probes = std::move(a4),
          .tokens = std::move(a5),
          .settings = std::move(a6)};
}
Type<void> use_677(Type<const std::filesystem::path&> a0, Type<headlight::Transformer&> a1,
                   Type<const headlight::Analysis&> a2) {
  return headlight::write_report(a0, a1, a2);
}
Type<void> use_678(Type<const std::filesystem::path&> a0, Type<headlight::Transformer&> a1,
                   Type<const headlight::Analysis&> a2, Type<const headlight::ReportOptions&> a3) {
  return headlight::write_report(a0, a1, a2, a3);
}
}  // namespace headlight::released_inspect_report_report
