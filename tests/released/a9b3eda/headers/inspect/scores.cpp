#include <headlight/inspect/scores.h>

namespace headlight::released_inspect_scores {
template <class T>
using Type = T;
using headlight::Activation;
using headlight::Batch;
using headlight::Dependency;
using headlight::DType;
using headlight::Error;
using headlight::Head;
using headlight::Index;
using headlight::LinearOptions;
using headlight::Module;
using headlight::Observer;
using headlight::Probe;
using headlight::Random;
using headlight::Token;
using headlight::Transformer;
static_assert(sizeof(headlight::Role) > 0);
Type<std::string&> use_679(headlight::Role& self) { return self.name; }
Type<std::function<bool(std::span<const Token>, Index, Index)>&> use_680(headlight::Role& self) {
  return self.looks_at;
}
Type<headlight::Probe&> use_681(headlight::Role& self) { return self.probe; }
Type<headlight::Role> use_682(Type<std::string> a0,
                              Type<std::function<bool(std::span<const Token>, Index, Index)>> a1,
                              Type<headlight::Probe> a2) {
  return {std::move(a0), std::move(a1), std::move(a2)};
}
Type<headlight::Role> use_683(Type<std::string> a0,
                              Type<std::function<bool(std::span<const Token>, Index, Index)>> a1,
                              Type<headlight::Probe> a2) {
  return {.name = std::move(a0), .looks_at = std::move(a1), .probe = std::move(a2)};
}
static_assert(sizeof(headlight::Score) > 0);
Type<std::string&> use_684(headlight::Score& self) { return self.role; }
Type<std::optional<double>&> use_685(headlight::Score& self) { return self.value; }
Type<std::optional<double>&> use_686(headlight::Score& self) { return self.chance; }
Type<double&> use_687(headlight::Score& self) { return self.low; }
Type<double&> use_688(headlight::Score& self) { return self.high; }
Type<std::string&> use_689(headlight::Score& self) { return self.probe; }
Type<bool> use_690(const headlight::Score& self) { return self.qualifies(); }
Type<headlight::Score> use_691(Type<std::string> a0, Type<std::optional<double>> a1,
                               Type<std::optional<double>> a2, Type<double> a3, Type<double> a4,
                               Type<std::string> a5) {
  return {std::move(a0), std::move(a1), std::move(a2), std::move(a3), std::move(a4), std::move(a5)};
}
Type<headlight::Score> use_692(Type<std::string> a0, Type<std::optional<double>> a1,
                               Type<std::optional<double>> a2, Type<double> a3, Type<double> a4,
                               Type<std::string> a5) {
  return {.role = std::move(a0),
          .value = std::move(a1),
          .chance = std::move(a2),
          .low = std::move(a3),
          .high = std::move(a4),
          .probe = std::move(a5)};
}
static_assert(sizeof(headlight::HeadScores) > 0);
Type<headlight::Head&> use_693(headlight::HeadScores& self) { return self.head; }
Type<std::string&> use_694(headlight::HeadScores& self) { return self.label; }
Type<std::vector<Score>&> use_695(headlight::HeadScores& self) { return self.scores; }
Type<std::optional<double>&> use_696(headlight::HeadScores& self) { return self.idle_sink; }
Type<std::optional<double>&> use_697(headlight::HeadScores& self) { return self.busy_sink; }
Type<std::optional<double>&> use_698(headlight::HeadScores& self) { return self.copying; }
Type<std::optional<Index>&> use_699(headlight::HeadScores& self) { return self.emerged; }
Type<const headlight::Score*> use_700(const headlight::HeadScores& self, Type<std::string_view> a0) {
  return self.find(std::move(a0));
}
Type<double> use_701(const headlight::HeadScores& self, Type<std::string_view> a0) {
  return self.score(std::move(a0));
}
Type<std::vector<std::string>> use_702(const headlight::HeadScores& self) { return self.roles(); }
Type<bool> use_703(const headlight::HeadScores& self, Type<std::string_view> a0) {
  return self.has_role(std::move(a0));
}
Type<bool> use_704(const headlight::HeadScores& self) { return self.sinks_only_when_idle(); }
Type<headlight::HeadScores> use_705(Type<headlight::Head> a0, Type<std::string> a1,
                                    Type<std::vector<Score>> a2, Type<std::optional<double>> a3,
                                    Type<std::optional<double>> a4, Type<std::optional<double>> a5,
                                    Type<std::optional<Index>> a6) {
  return {std::move(a0), std::move(a1), std::move(a2), std::move(a3),
          std::move(a4), std::move(a5), std::move(a6)};
}
Type<headlight::HeadScores> use_706(Type<headlight::Head> a0, Type<std::string> a1,
                                    Type<std::vector<Score>> a2, Type<std::optional<double>> a3,
                                    Type<std::optional<double>> a4, Type<std::optional<double>> a5,
                                    Type<std::optional<Index>> a6) {
  return {.head = std::move(a0),
          .label = std::move(a1),
          .scores = std::move(a2),
          .idle_sink = std::move(a3),
          .busy_sink = std::move(a4),
          .copying = std::move(a5),
          .emerged = std::move(a6)};
}
Type<std::string> use_707(Type<const std::vector<Score>&> a0) { return headlight::label_of(a0); }
static_assert(sizeof(headlight::HeadScorer) > 0);
Type<headlight::HeadScorer> use_708(Type<const headlight::TransformerConfig&> a0,
                                    Type<const headlight::Probe&> a1) {
  return headlight::HeadScorer(a0, a1);
}
Type<headlight::HeadScorer> use_709(Type<const headlight::TransformerConfig&> a0,
                                    Type<const headlight::Probe&> a1, Type<const std::vector<Role>&> a2) {
  return headlight::HeadScorer(a0, a1, a2);
}
Type<std::vector<HeadScores>> use_710(const headlight::HeadScorer& self, Type<headlight::Transformer&> a0) {
  return self.operator()(a0);
}
Type<std::vector<HeadScores>> use_711(Type<headlight::Transformer&> a0) { return headlight::score_heads(a0); }
Type<std::vector<HeadScores>> use_712(Type<headlight::Transformer&> a0,
                                      Type<const headlight::ProbeOptions&> a1,
                                      Type<const std::vector<Role>&> a2) {
  return headlight::score_heads(a0, a1, a2);
}
Type<std::vector<HeadScores>> use_713(Type<const headlight::Tensor&> a0, Type<const headlight::Tensor&> a1) {
  return headlight::score_patterns(a0, a1);
}
Type<std::vector<HeadScores>> use_714(Type<const headlight::Tensor&> a0, Type<const headlight::Tensor&> a1,
                                      Type<const std::vector<Role>&> a2, Type<bool> a3) {
  return headlight::score_patterns(a0, a1, a2, std::move(a3));
}
Type<std::vector<Head>> use_715(Type<const std::vector<HeadScores>&> a0, Type<std::string_view> a1) {
  return headlight::heads_with_role(a0, std::move(a1));
}
}  // namespace headlight::released_inspect_scores
