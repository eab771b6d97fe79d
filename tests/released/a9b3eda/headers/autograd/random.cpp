#include <headlight/autograd/random.h>

namespace headlight::released_autograd_random {
template <class T>
using Type = T;
using headlight::DType;
using headlight::Error;
using headlight::Index;
static_assert(sizeof(headlight::Random) > 0);
Type<headlight::Random> use_135() { return headlight::Random(); }
Type<headlight::Random> use_136(Type<std::uint64_t> a0) { return headlight::Random(std::move(a0)); }
Type<headlight::Random> use_137(const headlight::Random& self, Type<std::uint64_t> a0) {
  return self.fork(std::move(a0));
}
Type<std::uint64_t> use_138(headlight::Random& self) { return self.bits(); }
Type<double> use_139(headlight::Random& self) { return self.uniform(); }
Type<headlight::Index> use_140(headlight::Random& self, Type<headlight::Index> a0) {
  return self.below(std::move(a0));
}
Type<double> use_141(headlight::Random& self) { return self.normal(); }
static_assert(sizeof(headlight::RandomScope) > 0);
Type<headlight::RandomScope> use_142(Type<std::uint64_t> a0) { return headlight::RandomScope(std::move(a0)); }
Type<headlight::RandomScope> use_143(Type<headlight::Random> a0) {
  return headlight::RandomScope(std::move(a0));
}
Type<headlight::RandomScope> use_144(Type<headlight::Random> a0, Type<headlight::Index> a1) {
  return headlight::RandomScope(std::move(a0), std::move(a1));
}
Type<headlight::Tensor> use_145(Type<const headlight::Shape&> a0) { return headlight::randn(a0); }
Type<headlight::Tensor> use_146(Type<const headlight::Shape&> a0, Type<headlight::DType> a1) {
  return headlight::randn(a0, std::move(a1));
}
Type<headlight::Tensor> use_147(Type<const headlight::Shape&> a0) { return headlight::rand(a0); }
Type<headlight::Tensor> use_148(Type<const headlight::Shape&> a0, Type<headlight::DType> a1) {
  return headlight::rand(a0, std::move(a1));
}
Type<headlight::Tensor> use_149(Type<const headlight::Shape&> a0, Type<headlight::Index> a1) {
  return headlight::randint(a0, std::move(a1));
}
}  // namespace headlight::released_autograd_random
