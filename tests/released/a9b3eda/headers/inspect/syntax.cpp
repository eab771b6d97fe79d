#include <headlight/inspect/syntax.h>

namespace headlight::released_inspect_syntax {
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
Type<headlight::SyntaxQuery> use_716() { return headlight::SyntaxQuery::later_word; }
Type<headlight::SyntaxQuery> use_717() { return headlight::SyntaxQuery::predictor; }
static_assert(sizeof(headlight::RelationScore) > 0);
Type<std::string&> use_718(headlight::RelationScore& self) { return self.relation; }
Type<headlight::SyntaxQuery&> use_719(headlight::RelationScore& self) { return self.query; }
Type<headlight::Index&> use_720(headlight::RelationScore& self) { return self.pairs; }
Type<headlight::Index&> use_721(headlight::RelationScore& self) { return self.offset; }
Type<double&> use_722(headlight::RelationScore& self) { return self.baseline; }
Type<std::vector<Head>&> use_723(headlight::RelationScore& self) { return self.heads; }
Type<std::vector<double>&> use_724(headlight::RelationScore& self) { return self.accuracy; }
Type<std::size_t> use_725(const headlight::RelationScore& self) { return self.best(); }
Type<headlight::Score> use_726(const headlight::RelationScore& self, Type<std::size_t> a0) {
  return self.score(std::move(a0));
}
Type<headlight::RelationScore> use_727(Type<std::string> a0, Type<headlight::SyntaxQuery> a1,
                                       Type<headlight::Index> a2, Type<headlight::Index> a3, Type<double> a4,
                                       Type<std::vector<Head>> a5, Type<std::vector<double>> a6) {
  return {std::move(a0), std::move(a1), std::move(a2), std::move(a3),
          std::move(a4), std::move(a5), std::move(a6)};
}
Type<headlight::RelationScore> use_728(Type<std::string> a0, Type<headlight::SyntaxQuery> a1,
                                       Type<headlight::Index> a2, Type<headlight::Index> a3, Type<double> a4,
                                       Type<std::vector<Head>> a5, Type<std::vector<double>> a6) {
  return {.relation = std::move(a0),
          .query = std::move(a1),
          .pairs = std::move(a2),
          .offset = std::move(a3),
          .baseline = std::move(a4),
          .heads = std::move(a5),
          .accuracy = std::move(a6)};
}
Type<std::vector<RelationScore>> use_729(Type<headlight::Transformer&> a0,
                                         Type<const std::vector<ParsedSequence>&> a1) {
  return headlight::score_syntax(a0, a1);
}
Type<std::vector<RelationScore>> use_730(Type<headlight::Transformer&> a0,
                                         Type<const std::vector<ParsedSequence>&> a1,
                                         Type<headlight::Index> a2) {
  return headlight::score_syntax(a0, a1, std::move(a2));
}
Type<void> use_731(Type<std::vector<HeadScores>&> a0, Type<const std::vector<RelationScore>&> a1) {
  return headlight::add_syntactic_scores(a0, a1);
}
}  // namespace headlight::released_inspect_syntax
