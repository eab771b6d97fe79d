#include <headlight/inspect/head.h>

namespace headlight::released_inspect_head {
template <class T>
using Type = T;
using headlight::Activation;
using headlight::DType;
using headlight::Error;
using headlight::Index;
using headlight::LinearOptions;
using headlight::Module;
using headlight::Observer;
using headlight::Transformer;
static_assert(sizeof(headlight::Head) > 0);
Type<headlight::Index&> use_568(headlight::Head& self) { return self.layer; }
Type<headlight::Index&> use_569(headlight::Head& self) { return self.head; }
Type<std::strong_ordering> use_570(const headlight::Head& self, Type<const headlight::Head&> a0) {
  return self.operator<=>(a0);
}
Type<headlight::Head> use_571(Type<headlight::Index> a0, Type<headlight::Index> a1) {
  return {std::move(a0), std::move(a1)};
}
Type<headlight::Head> use_572(Type<headlight::Index> a0, Type<headlight::Index> a1) {
  return {.layer = std::move(a0), .head = std::move(a1)};
}
Type<std::string> use_573(Type<headlight::Head> a0) { return headlight::to_string(std::move(a0)); }
Type<std::string> use_574(Type<const std::vector<Head>&> a0) { return headlight::to_string(a0); }
Type<std::vector<Head>> use_575(Type<const headlight::Transformer&> a0) { return headlight::all_heads(a0); }
Type<std::vector<Head>> use_576(Type<const headlight::Transformer&> a0, Type<std::string_view> a1) {
  return headlight::parse_heads(a0, std::move(a1));
}
}  // namespace headlight::released_inspect_head
