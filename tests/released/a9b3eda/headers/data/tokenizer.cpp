#include <headlight/data/tokenizer.h>

namespace headlight::released_data_tokenizer {
template <class T>
using Type = T;
using headlight::Index;
using headlight::Token;
static_assert(sizeof(headlight::Range) > 0);
Type<headlight::Index&> use_365(headlight::Range& self) { return self.begin; }
Type<headlight::Index&> use_366(headlight::Range& self) { return self.end; }
Type<bool> use_367(const headlight::Range& self, Type<const headlight::Range&> a0) { return self == a0; }
Type<headlight::Range> use_368(Type<headlight::Index> a0, Type<headlight::Index> a1) {
  return {std::move(a0), std::move(a1)};
}
Type<headlight::Range> use_369(Type<headlight::Index> a0, Type<headlight::Index> a1) {
  return {.begin = std::move(a0), .end = std::move(a1)};
}
static_assert(sizeof(headlight::Encoding) > 0);
Type<std::vector<Token>&> use_370(headlight::Encoding& self) { return self.tokens; }
Type<std::vector<Range>&> use_371(headlight::Encoding& self) { return self.offsets; }
Type<headlight::Encoding> use_372(Type<std::vector<Token>> a0, Type<std::vector<Range>> a1) {
  return {std::move(a0), std::move(a1)};
}
Type<headlight::Encoding> use_373(Type<std::vector<Token>> a0, Type<std::vector<Range>> a1) {
  return {.tokens = std::move(a0), .offsets = std::move(a1)};
}
static_assert(sizeof(headlight::Tokenizer) > 0);
Type<headlight::Tokenizer::Kind> use_374() { return headlight::Tokenizer::Kind::characters; }
Type<headlight::Tokenizer::Kind> use_375() { return headlight::Tokenizer::Kind::bytes; }
Type<headlight::Tokenizer::Kind> use_376() { return headlight::Tokenizer::Kind::words; }
Type<headlight::Tokenizer::Kind> use_377() { return headlight::Tokenizer::Kind::bpe; }
Type<headlight::Tokenizer> use_378(headlight::Tokenizer& self, Type<std::string_view> a0) {
  return self.characters(std::move(a0));
}
Type<headlight::Tokenizer> use_379(headlight::Tokenizer& self) { return self.bytes(); }
Type<headlight::Tokenizer> use_380(headlight::Tokenizer& self, Type<const std::vector<std::string>&> a0) {
  return self.words(a0);
}
Type<headlight::Tokenizer> use_381(headlight::Tokenizer& self, Type<const std::filesystem::path&> a0) {
  return self.load(a0);
}
Type<headlight::Tokenizer> use_382(headlight::Tokenizer& self, Type<std::string_view> a0) {
  return self.from_json(std::move(a0));
}
Type<headlight::Tokenizer> use_383(headlight::Tokenizer& self, Type<std::string_view> a0,
                                   Type<const std::string&> a1) {
  return self.from_json(std::move(a0), a1);
}
Type<std::string> use_384(const headlight::Tokenizer& self) { return self.to_json(); }
Type<headlight::Tokenizer::Kind> use_385(const headlight::Tokenizer& self) { return self.kind(); }
Type<headlight::Index> use_386(const headlight::Tokenizer& self) { return self.size(); }
Type<std::optional<Token>> use_387(const headlight::Tokenizer& self, Type<std::string_view> a0) {
  return self.find(std::move(a0));
}
Type<std::optional<Token>> use_388(const headlight::Tokenizer& self) { return self.end_of_text(); }
Type<bool> use_389(const headlight::Tokenizer& self, Type<headlight::Token> a0) {
  return self.is_special(std::move(a0));
}
Type<std::vector<Token>> use_390(const headlight::Tokenizer& self, Type<std::string_view> a0) {
  return self.encode(std::move(a0));
}
Type<headlight::Encoding> use_391(const headlight::Tokenizer& self, Type<std::string_view> a0) {
  return self.encode_with_offsets(std::move(a0));
}
Type<std::string> use_392(const headlight::Tokenizer& self, Type<std::span<const Token>> a0) {
  return self.decode(std::move(a0));
}
Type<std::string> use_393(const headlight::Tokenizer& self, Type<headlight::Token> a0) {
  return self.display(std::move(a0));
}
static_assert(sizeof(headlight::StreamDecoder) > 0);
Type<headlight::StreamDecoder> use_394(Type<headlight::Tokenizer> a0) {
  return headlight::StreamDecoder(std::move(a0));
}
Type<std::string> use_395(headlight::StreamDecoder& self, Type<headlight::Token> a0) {
  return self.push(std::move(a0));
}
Type<std::string> use_396(headlight::StreamDecoder& self) { return self.finish(); }
}  // namespace headlight::released_data_tokenizer
