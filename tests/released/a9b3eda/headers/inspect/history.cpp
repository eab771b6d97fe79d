#include <headlight/inspect/history.h>

namespace headlight::released_inspect_history {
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
using headlight::Role;
using headlight::Token;
using headlight::Transformer;
static_assert(sizeof(headlight::ProbeRecord) > 0);
Type<headlight::Index&> use_577(headlight::ProbeRecord& self) { return self.step; }
Type<std::vector<HeadScores>&> use_578(headlight::ProbeRecord& self) { return self.heads; }
Type<std::optional<double>&> use_579(headlight::ProbeRecord& self) { return self.in_context_score; }
Type<headlight::ProbeRecord> use_580(Type<headlight::Index> a0, Type<std::vector<HeadScores>> a1,
                                     Type<std::optional<double>> a2) {
  return {std::move(a0), std::move(a1), std::move(a2)};
}
Type<headlight::ProbeRecord> use_581(Type<headlight::Index> a0, Type<std::vector<HeadScores>> a1,
                                     Type<std::optional<double>> a2) {
  return {.step = std::move(a0), .heads = std::move(a1), .in_context_score = std::move(a2)};
}
Type<std::optional<Index>> use_582(Type<const std::vector<ProbeRecord>&> a0, Type<headlight::Head> a1,
                                   Type<std::string_view> a2) {
  return headlight::emergence_step(a0, std::move(a1), std::move(a2));
}
Type<std::optional<Index>> use_583(Type<const std::vector<ProbeRecord>&> a0, Type<std::string_view> a1) {
  return headlight::emergence_step(a0, std::move(a1));
}
static_assert(sizeof(headlight::PhaseChange) > 0);
Type<headlight::Index&> use_584(headlight::PhaseChange& self) { return self.begin; }
Type<headlight::Index&> use_585(headlight::PhaseChange& self) { return self.step; }
Type<headlight::Index&> use_586(headlight::PhaseChange& self) { return self.end; }
Type<headlight::PhaseChange> use_587(Type<headlight::Index> a0, Type<headlight::Index> a1,
                                     Type<headlight::Index> a2) {
  return {std::move(a0), std::move(a1), std::move(a2)};
}
Type<headlight::PhaseChange> use_588(Type<headlight::Index> a0, Type<headlight::Index> a1,
                                     Type<headlight::Index> a2) {
  return {.begin = std::move(a0), .step = std::move(a1), .end = std::move(a2)};
}
Type<std::optional<PhaseChange>> use_589(Type<const std::vector<ProbeRecord>&> a0) {
  return headlight::find_phase_change(a0);
}
static_assert(sizeof(headlight::RoleAnnouncer) > 0);
Type<std::vector<std::string>> use_590(headlight::RoleAnnouncer& self,
                                       Type<const headlight::ProbeRecord&> a0) {
  return self.announce(a0);
}
}  // namespace headlight::released_inspect_history
