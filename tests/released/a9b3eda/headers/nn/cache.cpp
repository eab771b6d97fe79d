#include <headlight/nn/cache.h>

namespace headlight::released_nn_cache {
template <class T>
using Type = T;
using headlight::DType;
using headlight::Error;
using headlight::Index;
using headlight::Module;
using headlight::Observer;
static_assert(sizeof(headlight::KeyValueCache) > 0);
Type<headlight::Index> use_779(const headlight::KeyValueCache& self) { return self.length(); }
Type<headlight::Index> use_780(const headlight::KeyValueCache& self, Type<const headlight::Module&> a0) {
  return self.length(a0);
}
Type<headlight::Index> use_781(const headlight::KeyValueCache& self) { return self.stored_values(); }
Type<void> use_782(headlight::KeyValueCache& self) { return self.clear(); }
Type<std::pair<Tensor, Tensor>> use_783(headlight::KeyValueCache& self, Type<const headlight::Module&> a0,
                                        Type<const headlight::Tensor&> a1,
                                        Type<const headlight::Tensor&> a2) {
  return self.append(a0, a1, a2);
}
}  // namespace headlight::released_nn_cache
