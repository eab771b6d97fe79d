#include <headlight/inspect/analysis.h>

namespace headlight::released_inspect_analysis {
template <class T>
using Type = T;
using headlight::Activation;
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
using headlight::Probe;
using headlight::ProbeRecord;
using headlight::Random;
using headlight::Role;
using headlight::Site;
using headlight::SyntaxQuery;
using headlight::Token;
using headlight::Transformer;
static_assert(sizeof(headlight::AnalysisParts) > 0);
Type<bool&> use_425(headlight::AnalysisParts& self) { return self.copying; }
Type<bool&> use_426(headlight::AnalysisParts& self) { return self.loss; }
Type<bool&> use_427(headlight::AnalysisParts& self) { return self.circuit; }
Type<bool&> use_428(headlight::AnalysisParts& self) { return self.effects; }
Type<bool&> use_429(headlight::AnalysisParts& self) { return self.importance; }
Type<bool&> use_430(headlight::AnalysisParts& self) { return self.composition; }
Type<bool&> use_431(headlight::AnalysisParts& self) { return self.attribution; }
Type<bool&> use_432(headlight::AnalysisParts& self) { return self.lens; }
Type<bool&> use_433(headlight::AnalysisParts& self) { return self.patching; }
Type<bool&> use_434(headlight::AnalysisParts& self) { return self.paths; }
Type<headlight::AnalysisParts> use_435(Type<bool> a0, Type<bool> a1, Type<bool> a2, Type<bool> a3,
                                       Type<bool> a4, Type<bool> a5, Type<bool> a6, Type<bool> a7,
                                       Type<bool> a8, Type<bool> a9) {
  return {std::move(a0), std::move(a1), std::move(a2), std::move(a3), std::move(a4),
          std::move(a5), std::move(a6), std::move(a7), std::move(a8), std::move(a9)};
}
Type<headlight::AnalysisParts> use_436(Type<bool> a0, Type<bool> a1, Type<bool> a2, Type<bool> a3,
                                       Type<bool> a4, Type<bool> a5, Type<bool> a6, Type<bool> a7,
                                       Type<bool> a8, Type<bool> a9) {
  return {.copying = std::move(a0),
          .loss = std::move(a1),
          .circuit = std::move(a2),
          .effects = std::move(a3),
          .importance = std::move(a4),
          .composition = std::move(a5),
          .attribution = std::move(a6),
          .lens = std::move(a7),
          .patching = std::move(a8),
          .paths = std::move(a9)};
}
Type<headlight::AnalysisParts> use_437(Type<const headlight::Transformer&> a0) {
  return headlight::default_parts(a0);
}
static_assert(sizeof(headlight::AnalysisOptions) > 0);
Type<std::optional<AnalysisParts>&> use_438(headlight::AnalysisOptions& self) { return self.parts; }
Type<headlight::ProbeOptions&> use_439(headlight::AnalysisOptions& self) { return self.probes; }
Type<headlight::Probe&> use_440(headlight::AnalysisOptions& self) { return self.input; }
Type<headlight::Tensor&> use_441(headlight::AnalysisOptions& self) { return self.corrupted; }
Type<std::optional<Token>&> use_442(headlight::AnalysisOptions& self) { return self.answer; }
Type<std::vector<Role>&> use_443(headlight::AnalysisOptions& self) { return self.roles; }
Type<std::vector<ParsedSequence>&> use_444(headlight::AnalysisOptions& self) { return self.parsed; }
Type<headlight::Index&> use_445(headlight::AnalysisOptions& self) { return self.min_pairs; }
Type<std::vector<ProbeRecord>&> use_446(headlight::AnalysisOptions& self) { return self.history; }
Type<std::vector<Batch>&> use_447(headlight::AnalysisOptions& self) { return self.validation; }
Type<bool&> use_448(headlight::AnalysisOptions& self) { return self.zero_ablation; }
Type<std::vector<Head>&> use_449(headlight::AnalysisOptions& self) { return self.ablate; }
Type<std::optional<Head>&> use_450(headlight::AnalysisOptions& self) { return self.focus; }
Type<std::function<void(std::string_view)>&> use_451(headlight::AnalysisOptions& self) {
  return self.on_progress;
}
Type<headlight::AnalysisOptions> use_452(Type<std::optional<AnalysisParts>> a0,
                                         Type<headlight::ProbeOptions> a1, Type<headlight::Probe> a2,
                                         Type<headlight::Tensor> a3, Type<std::optional<Token>> a4,
                                         Type<std::vector<Role>> a5, Type<std::vector<ParsedSequence>> a6,
                                         Type<headlight::Index> a7, Type<std::vector<ProbeRecord>> a8,
                                         Type<std::vector<Batch>> a9, Type<bool> a10,
                                         Type<std::vector<Head>> a11, Type<std::optional<Head>> a12,
                                         Type<std::function<void(std::string_view)>> a13) {
  return {std::move(a0),  std::move(a1),  std::move(a2),  std::move(a3), std::move(a4),
          std::move(a5),  std::move(a6),  std::move(a7),  std::move(a8), std::move(a9),
          std::move(a10), std::move(a11), std::move(a12), std::move(a13)};
}
Type<headlight::AnalysisOptions> use_453(Type<std::optional<AnalysisParts>> a0,
                                         Type<headlight::ProbeOptions> a1, Type<headlight::Probe> a2,
                                         Type<headlight::Tensor> a3, Type<std::optional<Token>> a4,
                                         Type<std::vector<Role>> a5, Type<std::vector<ParsedSequence>> a6,
                                         Type<headlight::Index> a7, Type<std::vector<ProbeRecord>> a8,
                                         Type<std::vector<Batch>> a9, Type<bool> a10,
                                         Type<std::vector<Head>> a11, Type<std::optional<Head>> a12,
                                         Type<std::function<void(std::string_view)>> a13) {
  return {.parts = std::move(a0),
          .probes = std::move(a1),
          .input = std::move(a2),
          .corrupted = std::move(a3),
          .answer = std::move(a4),
          .roles = std::move(a5),
          .parsed = std::move(a6),
          .min_pairs = std::move(a7),
          .history = std::move(a8),
          .validation = std::move(a9),
          .zero_ablation = std::move(a10),
          .ablate = std::move(a11),
          .focus = std::move(a12),
          .on_progress = std::move(a13)};
}
static_assert(sizeof(headlight::MeanAttribution) > 0);
Type<std::string&> use_454(headlight::MeanAttribution& self) { return self.component; }
Type<double&> use_455(headlight::MeanAttribution& self) { return self.logit; }
Type<double&> use_456(headlight::MeanAttribution& self) { return self.centered; }
Type<headlight::MeanAttribution> use_457(Type<std::string> a0, Type<double> a1, Type<double> a2) {
  return {std::move(a0), std::move(a1), std::move(a2)};
}
Type<headlight::MeanAttribution> use_458(Type<std::string> a0, Type<double> a1, Type<double> a2) {
  return {.component = std::move(a0), .logit = std::move(a1), .centered = std::move(a2)};
}
static_assert(sizeof(headlight::PathRecovery) > 0);
Type<headlight::Head&> use_459(headlight::PathRecovery& self) { return self.from; }
Type<headlight::Head&> use_460(headlight::PathRecovery& self) { return self.to; }
Type<headlight::HeadInput&> use_461(headlight::PathRecovery& self) { return self.input; }
Type<double&> use_462(headlight::PathRecovery& self) { return self.recovery; }
Type<headlight::PathRecovery> use_463(Type<headlight::Head> a0, Type<headlight::Head> a1,
                                      Type<headlight::HeadInput> a2, Type<double> a3) {
  return {std::move(a0), std::move(a1), std::move(a2), std::move(a3)};
}
Type<headlight::PathRecovery> use_464(Type<headlight::Head> a0, Type<headlight::Head> a1,
                                      Type<headlight::HeadInput> a2, Type<double> a3) {
  return {.from = std::move(a0), .to = std::move(a1), .input = std::move(a2), .recovery = std::move(a3)};
}
static_assert(sizeof(headlight::Patching) > 0);
Type<std::vector<Token>&> use_465(headlight::Patching& self) { return self.tokens; }
Type<double&> use_466(headlight::Patching& self) { return self.clean_loss; }
Type<double&> use_467(headlight::Patching& self) { return self.corrupted_loss; }
Type<std::vector<HeadValue>&> use_468(headlight::Patching& self) { return self.heads; }
Type<std::vector<std::vector<double>>&> use_469(headlight::Patching& self) { return self.positions; }
Type<std::vector<double>&> use_470(headlight::Patching& self) { return self.focus_positions; }
Type<std::vector<PathRecovery>&> use_471(headlight::Patching& self) { return self.paths; }
Type<headlight::Patching> use_472(Type<std::vector<Token>> a0, Type<double> a1, Type<double> a2,
                                  Type<std::vector<HeadValue>> a3, Type<std::vector<std::vector<double>>> a4,
                                  Type<std::vector<double>> a5, Type<std::vector<PathRecovery>> a6) {
  return {std::move(a0), std::move(a1), std::move(a2), std::move(a3),
          std::move(a4), std::move(a5), std::move(a6)};
}
Type<headlight::Patching> use_473(Type<std::vector<Token>> a0, Type<double> a1, Type<double> a2,
                                  Type<std::vector<HeadValue>> a3, Type<std::vector<std::vector<double>>> a4,
                                  Type<std::vector<double>> a5, Type<std::vector<PathRecovery>> a6) {
  return {.tokens = std::move(a0),
          .clean_loss = std::move(a1),
          .corrupted_loss = std::move(a2),
          .heads = std::move(a3),
          .positions = std::move(a4),
          .focus_positions = std::move(a5),
          .paths = std::move(a6)};
}
static_assert(sizeof(headlight::Analysis) > 0);
Type<std::string&> use_474(headlight::Analysis& self) { return self.probe; }
Type<std::string&> use_475(headlight::Analysis& self) { return self.measured_on; }
Type<std::vector<HeadScores>&> use_476(headlight::Analysis& self) { return self.heads; }
Type<std::vector<RelationScore>&> use_477(headlight::Analysis& self) { return self.relations; }
Type<std::optional<PhaseChange>&> use_478(headlight::Analysis& self) { return self.phase_change; }
Type<std::optional<double>&> use_479(headlight::Analysis& self) { return self.in_context_score; }
Type<bool&> use_480(headlight::Analysis& self) { return self.zero_ablation; }
Type<std::vector<Head>&> use_481(headlight::Analysis& self) { return self.ablated; }
Type<headlight::HeadMeans&> use_482(headlight::Analysis& self) { return self.means; }
Type<std::optional<Evaluation>&> use_483(headlight::Analysis& self) { return self.unablated; }
Type<std::optional<Evaluation>&> use_484(headlight::Analysis& self) { return self.evaluation; }
Type<std::optional<Circuit>&> use_485(headlight::Analysis& self) { return self.circuit; }
Type<std::vector<HeadEffect>&> use_486(headlight::Analysis& self) { return self.effects; }
Type<std::vector<HeadValue>&> use_487(headlight::Analysis& self) { return self.importance; }
Type<std::optional<Composition>&> use_488(headlight::Analysis& self) { return self.composition; }
Type<std::vector<MeanAttribution>&> use_489(headlight::Analysis& self) { return self.attribution; }
Type<std::vector<LensLayer>&> use_490(headlight::Analysis& self) { return self.lens; }
Type<std::optional<Patching>&> use_491(headlight::Analysis& self) { return self.patching; }
Type<std::vector<std::string>&> use_492(headlight::Analysis& self) { return self.skipped; }
Type<headlight::Analysis> use_493(Type<std::string> a0, Type<std::string> a1,
                                  Type<std::vector<HeadScores>> a2, Type<std::vector<RelationScore>> a3,
                                  Type<std::optional<PhaseChange>> a4, Type<std::optional<double>> a5,
                                  Type<bool> a6, Type<std::vector<Head>> a7, Type<headlight::HeadMeans> a8,
                                  Type<std::optional<Evaluation>> a9, Type<std::optional<Evaluation>> a10,
                                  Type<std::optional<Circuit>> a11, Type<std::vector<HeadEffect>> a12,
                                  Type<std::vector<HeadValue>> a13, Type<std::optional<Composition>> a14,
                                  Type<std::vector<MeanAttribution>> a15, Type<std::vector<LensLayer>> a16,
                                  Type<std::optional<Patching>> a17, Type<std::vector<std::string>> a18) {
  return {std::move(a0),  std::move(a1),  std::move(a2),  std::move(a3),  std::move(a4),
          std::move(a5),  std::move(a6),  std::move(a7),  std::move(a8),  std::move(a9),
          std::move(a10), std::move(a11), std::move(a12), std::move(a13), std::move(a14),
          std::move(a15), std::move(a16), std::move(a17), std::move(a18)};
}
Type<headlight::Analysis> use_494(Type<std::string> a0, Type<std::string> a1,
                                  Type<std::vector<HeadScores>> a2, Type<std::vector<RelationScore>> a3,
                                  Type<std::optional<PhaseChange>> a4, Type<std::optional<double>> a5,
                                  Type<bool> a6, Type<std::vector<Head>> a7, Type<headlight::HeadMeans> a8,
                                  Type<std::optional<Evaluation>> a9, Type<std::optional<Evaluation>> a10,
                                  Type<std::optional<Circuit>> a11, Type<std::vector<HeadEffect>> a12,
                                  Type<std::vector<HeadValue>> a13, Type<std::optional<Composition>> a14,
                                  Type<std::vector<MeanAttribution>> a15, Type<std::vector<LensLayer>> a16,
                                  Type<std::optional<Patching>> a17, Type<std::vector<std::string>> a18) {
  return {.probe = std::move(a0),
          .measured_on = std::move(a1),
          .heads = std::move(a2),
          .relations = std::move(a3),
          .phase_change = std::move(a4),
          .in_context_score = std::move(a5),
          .zero_ablation = std::move(a6),
          .ablated = std::move(a7),
          .means = std::move(a8),
          .unablated = std::move(a9),
          .evaluation = std::move(a10),
          .circuit = std::move(a11),
          .effects = std::move(a12),
          .importance = std::move(a13),
          .composition = std::move(a14),
          .attribution = std::move(a15),
          .lens = std::move(a16),
          .patching = std::move(a17),
          .skipped = std::move(a18)};
}
Type<headlight::Analysis> use_495(Type<headlight::Transformer&> a0) { return headlight::analyze(a0); }
Type<headlight::Analysis> use_496(Type<headlight::Transformer&> a0,
                                  Type<const headlight::AnalysisOptions&> a1) {
  return headlight::analyze(a0, a1);
}
}  // namespace headlight::released_inspect_analysis
