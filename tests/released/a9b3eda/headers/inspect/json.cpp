#include <headlight/inspect/json.h>

namespace headlight::released_inspect_json {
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
using headlight::Probe;
using headlight::ProbeRecord;
using headlight::Random;
using headlight::Role;
using headlight::Site;
using headlight::SyntaxQuery;
using headlight::Token;
using headlight::Transformer;
Type<std::string> use_591(Type<const std::vector<HeadScores>&> a0) { return headlight::to_json(a0); }
Type<std::string> use_592(Type<const headlight::Analysis&> a0) { return headlight::to_json(a0); }
Type<std::string> use_593(Type<const headlight::Evaluation&> a0) { return headlight::to_json(a0); }
Type<std::vector<HeadScores>> use_594(Type<std::string_view> a0) {
  return headlight::heads_from_json(std::move(a0));
}
}  // namespace headlight::released_inspect_json
