#include <headlight/inspect/circuit.h>

namespace headlight::released_inspect_circuit {
template <class T>
using Type = T;
using headlight::Activation;
using headlight::Batch;
using headlight::Dependency;
using headlight::DType;
using headlight::Error;
using headlight::Evaluation;
using headlight::Head;
using headlight::HeadMeans;
using headlight::Index;
using headlight::LinearOptions;
using headlight::Module;
using headlight::Observer;
using headlight::Probe;
using headlight::Random;
using headlight::Role;
using headlight::Site;
using headlight::Token;
using headlight::Transformer;
static_assert(sizeof(headlight::CircuitLink) > 0);
Type<headlight::Head&> use_512(headlight::CircuitLink& self) { return self.from; }
Type<headlight::Head&> use_513(headlight::CircuitLink& self) { return self.to; }
Type<headlight::HeadInput&> use_514(headlight::CircuitLink& self) { return self.input; }
Type<double&> use_515(headlight::CircuitLink& self) { return self.effect; }
Type<double&> use_516(headlight::CircuitLink& self) { return self.composition; }
Type<headlight::CircuitLink> use_517(Type<headlight::Head> a0, Type<headlight::Head> a1,
                                     Type<headlight::HeadInput> a2, Type<double> a3, Type<double> a4) {
  return {std::move(a0), std::move(a1), std::move(a2), std::move(a3), std::move(a4)};
}
Type<headlight::CircuitLink> use_518(Type<headlight::Head> a0, Type<headlight::Head> a1,
                                     Type<headlight::HeadInput> a2, Type<double> a3, Type<double> a4) {
  return {.from = std::move(a0),
          .to = std::move(a1),
          .input = std::move(a2),
          .effect = std::move(a3),
          .composition = std::move(a4)};
}
static_assert(sizeof(headlight::CircuitStage) > 0);
Type<std::string&> use_519(headlight::CircuitStage& self) { return self.role; }
Type<std::vector<Head>&> use_520(headlight::CircuitStage& self) { return self.heads; }
Type<double&> use_521(headlight::CircuitStage& self) { return self.loss_without; }
Type<double&> use_522(headlight::CircuitStage& self) { return self.accuracy_without; }
Type<headlight::CircuitStage> use_523(Type<std::string> a0, Type<std::vector<Head>> a1, Type<double> a2,
                                      Type<double> a3) {
  return {std::move(a0), std::move(a1), std::move(a2), std::move(a3)};
}
Type<headlight::CircuitStage> use_524(Type<std::string> a0, Type<std::vector<Head>> a1, Type<double> a2,
                                      Type<double> a3) {
  return {.role = std::move(a0),
          .heads = std::move(a1),
          .loss_without = std::move(a2),
          .accuracy_without = std::move(a3)};
}
static_assert(sizeof(headlight::Circuit) > 0);
Type<std::vector<CircuitStage>&> use_525(headlight::Circuit& self) { return self.stages; }
Type<std::vector<CircuitLink>&> use_526(headlight::Circuit& self) { return self.links; }
Type<double&> use_527(headlight::Circuit& self) { return self.composition_baseline; }
Type<double&> use_528(headlight::Circuit& self) { return self.loss; }
Type<double&> use_529(headlight::Circuit& self) { return self.accuracy; }
Type<std::string&> use_530(headlight::Circuit& self) { return self.sentence; }
Type<headlight::Circuit> use_531(Type<std::vector<CircuitStage>> a0, Type<std::vector<CircuitLink>> a1,
                                 Type<double> a2, Type<double> a3, Type<double> a4, Type<std::string> a5) {
  return {std::move(a0), std::move(a1), std::move(a2), std::move(a3), std::move(a4), std::move(a5)};
}
Type<headlight::Circuit> use_532(Type<std::vector<CircuitStage>> a0, Type<std::vector<CircuitLink>> a1,
                                 Type<double> a2, Type<double> a3, Type<double> a4, Type<std::string> a5) {
  return {.stages = std::move(a0),
          .links = std::move(a1),
          .composition_baseline = std::move(a2),
          .loss = std::move(a3),
          .accuracy = std::move(a4),
          .sentence = std::move(a5)};
}
Type<headlight::Circuit> use_533(Type<headlight::Transformer&> a0, Type<const std::vector<HeadScores>&> a1,
                                 Type<const headlight::Probe&> a2) {
  return headlight::find_circuit(a0, a1, a2);
}
Type<headlight::Circuit> use_534(Type<headlight::Transformer&> a0, Type<const std::vector<HeadScores>&> a1,
                                 Type<const headlight::Probe&> a2, Type<const headlight::HeadMeans&> a3) {
  return headlight::find_circuit(a0, a1, a2, a3);
}
}  // namespace headlight::released_inspect_circuit
