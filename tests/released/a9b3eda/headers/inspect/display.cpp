#include <headlight/inspect/display.h>

namespace headlight::released_inspect_display {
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
static_assert(sizeof(headlight::DisplayOptions) > 0);
Type<bool&> use_535(headlight::DisplayOptions& self) { return self.color; }
Type<headlight::Index&> use_536(headlight::DisplayOptions& self) { return self.width; }
Type<headlight::Index&> use_537(headlight::DisplayOptions& self) { return self.rows; }
Type<bool&> use_538(headlight::DisplayOptions& self) { return self.head_table; }
Type<std::function<std::string(Token)>&> use_539(headlight::DisplayOptions& self) { return self.token_text; }
Type<headlight::DisplayOptions> use_540(Type<bool> a0, Type<headlight::Index> a1, Type<headlight::Index> a2,
                                        Type<bool> a3, Type<std::function<std::string(Token)>> a4) {
  return {std::move(a0), std::move(a1), std::move(a2), std::move(a3), std::move(a4)};
}
Type<headlight::DisplayOptions> use_541(Type<bool> a0, Type<headlight::Index> a1, Type<headlight::Index> a2,
                                        Type<bool> a3, Type<std::function<std::string(Token)>> a4) {
  return {.color = std::move(a0),
          .width = std::move(a1),
          .rows = std::move(a2),
          .head_table = std::move(a3),
          .token_text = std::move(a4)};
}
Type<std::string> use_542(Type<const std::vector<HeadScores>&> a0) { return headlight::head_table(a0); }
Type<std::string> use_543(Type<const std::vector<HeadScores>&> a0,
                          Type<const headlight::DisplayOptions&> a1) {
  return headlight::head_table(a0, a1);
}
Type<std::string> use_544(Type<const headlight::HeadScores&> a0) { return headlight::head_details(a0); }
Type<std::string> use_545(Type<const headlight::HeadScores&> a0, Type<const headlight::DisplayOptions&> a1) {
  return headlight::head_details(a0, a1);
}
Type<std::string> use_546(Type<const headlight::Tensor&> a0, Type<const std::vector<Token>&> a1) {
  return headlight::heat_map(a0, a1);
}
Type<std::string> use_547(Type<const headlight::Tensor&> a0, Type<const std::vector<Token>&> a1,
                          Type<const headlight::DisplayOptions&> a2) {
  return headlight::heat_map(a0, a1, a2);
}
Type<std::string> use_548(Type<const headlight::Transformer&> a0, Type<headlight::Head> a1,
                          Type<const std::vector<Token>&> a2) {
  return headlight::circuit_table(a0, std::move(a1), a2);
}
Type<std::string> use_549(Type<const headlight::Transformer&> a0, Type<headlight::Head> a1,
                          Type<const std::vector<Token>&> a2, Type<const headlight::DisplayOptions&> a3) {
  return headlight::circuit_table(a0, std::move(a1), a2, a3);
}
Type<std::string> use_550(Type<const headlight::Evaluation&> a0) { return headlight::evaluation_table(a0); }
Type<std::string> use_551(Type<const headlight::Evaluation&> a0, Type<const std::optional<Evaluation>&> a1,
                          Type<const headlight::DisplayOptions&> a2) {
  return headlight::evaluation_table(a0, a1, a2);
}
Type<std::string> use_552(Type<const headlight::Analysis&> a0) { return headlight::to_text(a0); }
Type<std::string> use_553(Type<const headlight::Analysis&> a0, Type<const headlight::DisplayOptions&> a1) {
  return headlight::to_text(a0, a1);
}
}  // namespace headlight::released_inspect_display
