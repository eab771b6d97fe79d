#include <headlight/data/syntax.h>

namespace headlight::released_data_syntax {
template <class T>
using Type = T;
using headlight::Index;
using headlight::Token;
static_assert(sizeof(headlight::Dependency) > 0);
Type<headlight::Index&> use_277(headlight::Dependency& self) { return self.head; }
Type<headlight::Index&> use_278(headlight::Dependency& self) { return self.dependent; }
Type<std::string&> use_279(headlight::Dependency& self) { return self.relation; }
Type<headlight::Dependency> use_280(Type<headlight::Index> a0, Type<headlight::Index> a1,
                                    Type<std::string> a2) {
  return {std::move(a0), std::move(a1), std::move(a2)};
}
Type<headlight::Dependency> use_281(Type<headlight::Index> a0, Type<headlight::Index> a1,
                                    Type<std::string> a2) {
  return {.head = std::move(a0), .dependent = std::move(a1), .relation = std::move(a2)};
}
static_assert(sizeof(headlight::Sentence) > 0);
Type<std::string&> use_282(headlight::Sentence& self) { return self.text; }
Type<std::vector<Range>&> use_283(headlight::Sentence& self) { return self.words; }
Type<std::vector<Dependency>&> use_284(headlight::Sentence& self) { return self.dependencies; }
Type<headlight::Sentence> use_285(Type<std::string> a0, Type<std::vector<Range>> a1,
                                  Type<std::vector<Dependency>> a2) {
  return {std::move(a0), std::move(a1), std::move(a2)};
}
Type<headlight::Sentence> use_286(Type<std::string> a0, Type<std::vector<Range>> a1,
                                  Type<std::vector<Dependency>> a2) {
  return {.text = std::move(a0), .words = std::move(a1), .dependencies = std::move(a2)};
}
static_assert(sizeof(headlight::ParsedSequence) > 0);
Type<std::vector<Token>&> use_287(headlight::ParsedSequence& self) { return self.tokens; }
Type<std::vector<Range>&> use_288(headlight::ParsedSequence& self) { return self.words; }
Type<std::vector<Dependency>&> use_289(headlight::ParsedSequence& self) { return self.dependencies; }
Type<headlight::ParsedSequence> use_290(Type<std::vector<Token>> a0, Type<std::vector<Range>> a1,
                                        Type<std::vector<Dependency>> a2) {
  return {std::move(a0), std::move(a1), std::move(a2)};
}
Type<headlight::ParsedSequence> use_291(Type<std::vector<Token>> a0, Type<std::vector<Range>> a1,
                                        Type<std::vector<Dependency>> a2) {
  return {.tokens = std::move(a0), .words = std::move(a1), .dependencies = std::move(a2)};
}
Type<std::vector<Sentence>> use_292(Type<const std::filesystem::path&> a0) {
  return headlight::read_conllu(a0);
}
Type<std::vector<Sentence>> use_293(Type<std::string_view> a0, Type<const std::string&> a1) {
  return headlight::parse_conllu(std::move(a0), a1);
}
Type<headlight::ParsedSequence> use_294(Type<const headlight::Sentence&> a0,
                                        Type<const headlight::Tokenizer&> a1) {
  return headlight::tokenize(a0, a1);
}
Type<headlight::ParsedSequence> use_295(Type<const headlight::Sentence&> a0,
                                        Type<const headlight::Tokenizer&> a1, Type<std::optional<Token>> a2) {
  return headlight::tokenize(a0, a1, std::move(a2));
}
}  // namespace headlight::released_data_syntax
