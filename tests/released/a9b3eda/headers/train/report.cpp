#include <headlight/train/report.h>

namespace headlight::released_train_report {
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
using headlight::LoadedModel;
using headlight::Module;
using headlight::Observer;
using headlight::Probe;
using headlight::ProbeRecord;
using headlight::Random;
using headlight::Role;
using headlight::Site;
using headlight::SyntaxQuery;
using headlight::Token;
using headlight::Transformer;
using headlight::version;
static_assert(sizeof(headlight::ModelReportOptions) > 0);
Type<std::string&> use_1193(headlight::ModelReportOptions& self) { return self.title; }
Type<std::vector<Token>&> use_1194(headlight::ModelReportOptions& self) { return self.tokens; }
Type<std::vector<ParsedSequence>&> use_1195(headlight::ModelReportOptions& self) { return self.parsed; }
Type<headlight::ModelReportOptions> use_1196(Type<std::string> a0, Type<std::vector<Token>> a1,
                                             Type<std::vector<ParsedSequence>> a2) {
  return {std::move(a0), std::move(a1), std::move(a2)};
}
Type<headlight::ModelReportOptions> use_1197(Type<std::string> a0, Type<std::vector<Token>> a1,
                                             Type<std::vector<ParsedSequence>> a2) {
  return {.title = std::move(a0), .tokens = std::move(a1), .parsed = std::move(a2)};
}
Type<headlight::Analysis> use_1198(Type<const std::filesystem::path&> a0,
                                   Type<const headlight::LoadedModel&> a1) {
  return headlight::write_model_report(a0, a1);
}
Type<headlight::Analysis> use_1199(Type<const std::filesystem::path&> a0,
                                   Type<const headlight::LoadedModel&> a1,
                                   Type<const headlight::ModelReportOptions&> a2) {
  return headlight::write_model_report(a0, a1, a2);
}
}  // namespace headlight::released_train_report
