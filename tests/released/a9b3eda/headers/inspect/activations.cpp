#include <headlight/inspect/activations.h>

namespace headlight::released_inspect_activations {
template <class T>
using Type = T;
using headlight::Activation;
using headlight::DType;
using headlight::Error;
using headlight::Head;
using headlight::Index;
using headlight::LinearOptions;
using headlight::Module;
using headlight::Observer;
using headlight::Token;
using headlight::Transformer;
Type<std::vector<std::string>> use_415(Type<const headlight::Module&> a0,
                                       Type<const std::vector<std::string>&> a1) {
  return headlight::select_hooks(a0, a1);
}
Type<std::vector<NamedTensor>> use_416(Type<headlight::Transformer&> a0, Type<const headlight::Tensor&> a1,
                                       Type<const std::vector<std::string>&> a2) {
  return headlight::record_activations(a0, a1, a2);
}
static_assert(sizeof(headlight::HeadPattern) > 0);
Type<headlight::Head&> use_417(headlight::HeadPattern& self) { return self.head; }
Type<headlight::Tensor&> use_418(headlight::HeadPattern& self) { return self.pattern; }
Type<headlight::HeadPattern> use_419(Type<headlight::Head> a0, Type<headlight::Tensor> a1) {
  return {std::move(a0), std::move(a1)};
}
Type<headlight::HeadPattern> use_420(Type<headlight::Head> a0, Type<headlight::Tensor> a1) {
  return {.head = std::move(a0), .pattern = std::move(a1)};
}
Type<std::vector<HeadPattern>> use_421(Type<headlight::Transformer&> a0, Type<const std::vector<Token>&> a1) {
  return headlight::attention_patterns(a0, a1);
}
Type<std::vector<HeadPattern>> use_422(Type<headlight::Transformer&> a0, Type<const std::vector<Token>&> a1,
                                       Type<const std::vector<Head>&> a2) {
  return headlight::attention_patterns(a0, a1, a2);
}
Type<void> use_423(Type<headlight::Transformer&> a0, Type<const headlight::Tensor&> a1,
                   Type<const std::filesystem::path&> a2) {
  return headlight::dump_activations(a0, a1, a2);
}
Type<void> use_424(Type<headlight::Transformer&> a0, Type<const headlight::Tensor&> a1,
                   Type<const std::filesystem::path&> a2, Type<const std::vector<std::string>&> a3) {
  return headlight::dump_activations(a0, a1, a2, a3);
}
}  // namespace headlight::released_inspect_activations
