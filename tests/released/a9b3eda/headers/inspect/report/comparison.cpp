#include <headlight/inspect/report/comparison.h>

namespace headlight::released_inspect_report_comparison {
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
using headlight::LossPoint;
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
static_assert(sizeof(headlight::ComparedRun) > 0);
Type<std::string&> use_631(headlight::ComparedRun& self) { return self.name; }
Type<std::vector<NamedText>&> use_632(headlight::ComparedRun& self) { return self.settings; }
Type<headlight::TrainingHistory&> use_633(headlight::ComparedRun& self) { return self.history; }
Type<std::string&> use_634(headlight::ComparedRun& self) { return self.failure; }
Type<headlight::ComparedRun> use_635(Type<std::string> a0, Type<std::vector<NamedText>> a1,
                                     Type<headlight::TrainingHistory> a2, Type<std::string> a3) {
  return {std::move(a0), std::move(a1), std::move(a2), std::move(a3)};
}
Type<headlight::ComparedRun> use_636(Type<std::string> a0, Type<std::vector<NamedText>> a1,
                                     Type<headlight::TrainingHistory> a2, Type<std::string> a3) {
  return {
      .name = std::move(a0), .settings = std::move(a1), .history = std::move(a2), .failure = std::move(a3)};
}
Type<void> use_637(Type<const std::filesystem::path&> a0, Type<const std::string&> a1,
                   Type<const std::vector<ComparedRun>&> a2) {
  return headlight::write_comparison(a0, a1, a2);
}
}  // namespace headlight::released_inspect_report_comparison
