#include <headlight/train/generate.h>

namespace headlight::released_train_generate {
template <class T>
using Type = T;
using headlight::Activation;
using headlight::DType;
using headlight::Error;
using headlight::Index;
using headlight::LinearOptions;
using headlight::Module;
using headlight::Observer;
using headlight::Random;
using headlight::Token;
using headlight::Transformer;
static_assert(sizeof(headlight::SamplingOptions) > 0);
Type<double&> use_1104(headlight::SamplingOptions& self) { return self.temperature; }
Type<headlight::Index&> use_1105(headlight::SamplingOptions& self) { return self.top_k; }
Type<double&> use_1106(headlight::SamplingOptions& self) { return self.top_p; }
Type<headlight::SamplingOptions> use_1107(Type<double> a0, Type<headlight::Index> a1, Type<double> a2) {
  return {std::move(a0), std::move(a1), std::move(a2)};
}
Type<headlight::SamplingOptions> use_1108(Type<double> a0, Type<headlight::Index> a1, Type<double> a2) {
  return {.temperature = std::move(a0), .top_k = std::move(a1), .top_p = std::move(a2)};
}
Type<headlight::Token> use_1109(Type<std::span<const float>> a0, Type<const headlight::SamplingOptions&> a1,
                                Type<headlight::Random&> a2) {
  return headlight::sample_token(std::move(a0), a1, a2);
}
static_assert(sizeof(headlight::GenerateOptions) > 0);
Type<headlight::Index&> use_1110(headlight::GenerateOptions& self) { return self.max_tokens; }
Type<headlight::SamplingOptions&> use_1111(headlight::GenerateOptions& self) { return self.sampling; }
Type<std::uint64_t&> use_1112(headlight::GenerateOptions& self) { return self.seed; }
Type<std::vector<Token>&> use_1113(headlight::GenerateOptions& self) { return self.stop_tokens; }
Type<bool&> use_1114(headlight::GenerateOptions& self) { return self.use_cache; }
Type<headlight::GenerateOptions> use_1115(Type<headlight::Index> a0, Type<headlight::SamplingOptions> a1,
                                          Type<std::uint64_t> a2, Type<std::vector<Token>> a3,
                                          Type<bool> a4) {
  return {std::move(a0), std::move(a1), std::move(a2), std::move(a3), std::move(a4)};
}
Type<headlight::GenerateOptions> use_1116(Type<headlight::Index> a0, Type<headlight::SamplingOptions> a1,
                                          Type<std::uint64_t> a2, Type<std::vector<Token>> a3,
                                          Type<bool> a4) {
  return {.max_tokens = std::move(a0),
          .sampling = std::move(a1),
          .seed = std::move(a2),
          .stop_tokens = std::move(a3),
          .use_cache = std::move(a4)};
}
Type<std::vector<Token>> use_1117(Type<headlight::Transformer&> a0, Type<const std::vector<Token>&> a1) {
  return headlight::generate(a0, a1);
}
Type<std::vector<Token>> use_1118(Type<headlight::Transformer&> a0, Type<const std::vector<Token>&> a1,
                                  Type<const headlight::GenerateOptions&> a2,
                                  Type<const std::function<void(Token)>&> a3) {
  return headlight::generate(a0, a1, a2, a3);
}
}  // namespace headlight::released_train_generate
